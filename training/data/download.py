"""Download the public benchmark datasets and verify their checksums."""

import hashlib
import logging
import shutil
import tarfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

import httpx2

from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.data.corpora import (
    BALY_ARCHIVE,
    PAPER_GRAPH,
    SEMEVAL_FILE,
    SEMEVAL_FOLD,
    iter_baly_files,
    iter_baly_rows,
    require_data_file,
)

logger = logging.getLogger(__name__)

_KGAP = "https://raw.githubusercontent.com/BunsenFeng/news_stance_detection/844e847"
_ZENODO = "https://zenodo.org/record/1489920/files"
_BALY = "https://github.com/ramybaly/Article-Bias-Prediction/archive"

# Each dataset's file names and URLs. Zenodo's files are zipped.
SOURCES = {
    "semeval": {
        **{
            name: f"{_ZENODO}/{Path(name).stem}.zip"
            for name in map(SEMEVAL_FILE.format, ("articles", "ground-truth"))
        },
        **{SEMEVAL_FOLD.format(k): f"{_KGAP}/fold/fold_{k}.txt" for k in range(10)},
    },
    "knowledge": {PAPER_GRAPH: f"{_KGAP}/KG/USPoliticalKG.data"},
    "allsides": {BALY_ARCHIVE: f"{_BALY}/ced8111a720948e6a410e52031ace99c4e53f096.tar.gz"},
}
CHECKSUMS = {
    "semeval": "499c007ce80bf57a38cce17c",
    "knowledge": "1982f38080477f2fe5c3da7a",
    "allsides": "4627936b835cbea7ca45da1c",
}
TIMEOUT_SECONDS = 60


def ensure_public_data(data_directory: Path | None, cache: Cache, name: str) -> Path:
    """Return `data_directory` if set, else the cached dataset `name`, downloading it once."""
    if data_directory:
        return data_directory
    dataset_directory = cache.directory / "data" / name
    if dataset_directory.exists():
        return dataset_directory
    partial_directory = dataset_directory.with_suffix(".partial")
    for file_name, url in SOURCES[name].items():
        logger.info("Downloading %s", url)
        try:
            _download_file(url, partial_directory / file_name)
        except (httpx2.HTTPError, zipfile.BadZipFile, KeyError) as error:
            reason = str(error).partition("\n")[0]
            raise KcdwatchError(
                f"Could not download {url} ({reason}). Try again, or fetch the files that "
                "docs/training.md lists and pass their directory as --data."
            ) from error
    try:
        is_valid = compute_checksum(partial_directory, name) == CHECKSUMS[name]
    except (tarfile.TarError, ValueError, KeyError):
        is_valid = False
    if not is_valid:
        shutil.rmtree(partial_directory)
        raise UsageError(
            f"The download of the {name} data fails its checksum, so its source has changed. "
            "Pass a directory with the original files as --data."
        )
    return partial_directory.rename(dataset_directory)


def _download_file(url: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    request = httpx2.stream("GET", url, follow_redirects=True, timeout=TIMEOUT_SECONDS)
    with request as response, path.open("wb") as file:
        file.writelines(response.raise_for_status().iter_bytes())
    if url.endswith(".zip"):
        with zipfile.ZipFile(path) as archive:
            content = archive.read(path.name)
        path.write_bytes(content)


def compute_checksum(data_directory: Path, name: str) -> str:
    """Hash the content of dataset `name`, ignoring archive format and whitespace."""
    return compute_digest(
        sorted(hashlib.sha256(part).hexdigest() for part in _iter_content(data_directory, name))
    )


def _iter_content(data_directory: Path, name: str) -> Iterator[bytes]:
    if name == "allsides":
        for row in iter_baly_rows(data_directory):
            yield f"{row['ID']} {row['bias_text']} {row['content_original']}".encode()
        for path, content in iter_baly_files(data_directory, ".tsv"):
            yield b" ".join([f"{path.parent.name} {path.name}".encode(), *content.split()])
    else:
        for file_name in SOURCES[name]:
            yield b" ".join(
                [
                    file_name.encode(),
                    *require_data_file(data_directory, file_name).read_bytes().split(),
                ]
            )
