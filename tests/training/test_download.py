import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest

from kcdwatch.errors import KcdwatchError
from kcdwatch.training.cache import Cache
from kcdwatch.training.data import download
from kcdwatch.training.data.corpora import read_semeval
from kcdwatch.training.data.download import CHECKSUMS, SOURCES, compute_checksum, ensure_public_data


@pytest.fixture
def served_directory(semeval_directory, tmp_path, monkeypatch):
    """A directory that a loopback server serves instead of the real sources."""
    (directory := tmp_path / "served_directory").mkdir()
    handler = partial(SimpleHTTPRequestHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        urls = {}
        for file, url in SOURCES["semeval"].items():
            name = url.rpartition("/")[2]
            urls[file] = f"http://127.0.0.1:{server.server_port}/{name}"
            if name.endswith(".zip"):
                with zipfile.ZipFile(directory / name, "w") as archive:
                    archive.write(semeval_directory / file, (semeval_directory / file).name)
            else:
                # The checksum must ignore line endings.
                (directory / name).write_bytes(
                    (semeval_directory / file).read_bytes().replace(b"\n", b"\r\n")
                )
        monkeypatch.setattr(download, "SOURCES", {"semeval": urls})
        monkeypatch.setitem(CHECKSUMS, "semeval", compute_checksum(semeval_directory, "semeval"))
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield directory
        server.shutdown()


def test_dataset_is_downloaded_and_extracted_once(served_directory, semeval_directory, tmp_path):
    directory = ensure_public_data(None, Cache(tmp_path / "cache"), "semeval")
    assert read_semeval(directory) == read_semeval(semeval_directory)
    (served_directory / "fold_3.txt").unlink()
    assert ensure_public_data(None, Cache(tmp_path / "cache"), "semeval") == directory


def test_checksum_mismatch_deletes_download(served_directory, tmp_path):
    (served_directory / "fold_3.txt").write_text("1")
    with pytest.raises(KcdwatchError, match=r"fails its checksum.*--data"):
        ensure_public_data(None, Cache(tmp_path / "cache"), "semeval")
    assert not list((tmp_path / "cache/data").iterdir())


def test_missing_file_is_reported_and_retry_succeeds(served_directory, tmp_path):
    (served_directory / "fold_3.txt").rename(served_directory / "away")
    with pytest.raises(KcdwatchError, match=r"Could not download .*fold_3.*404.*--data"):
        ensure_public_data(None, Cache(tmp_path / "cache"), "semeval")
    (served_directory / "away").rename(served_directory / "fold_3.txt")
    assert ensure_public_data(None, Cache(tmp_path / "cache"), "semeval").is_dir()


@pytest.mark.parametrize("name", ["semeval", "knowledge"])
def test_checksums_match_public_data(name, request):
    assert compute_checksum(request.getfixturevalue("public_data"), name) == CHECKSUMS[name]
