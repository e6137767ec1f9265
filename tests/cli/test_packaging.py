import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.conftest import ROOT

build = pytest.importorskip("hatchling.build", reason="needs the dev extra")

SOURCES = ["kcdwatch", "training", "migrations", "feeds.txt", "kcdwatch.toml"]
METADATA = ["pyproject.toml", "README.md", "LICENSE", ".gitignore"]


def read_package_files(directory):
    """Return the content of each file under `directory`, following symbolic links."""
    files = {}
    for path in directory.iterdir():
        if path.is_file():
            files[path.relative_to(ROOT).as_posix()] = path.read_bytes()
        elif path.name != "__pycache__":
            files |= read_package_files(path)
    return files


@pytest.mark.parametrize("source", ["links", "links as plain files", "sdist"])
def test_wheel_contains_every_package_file(source, monkeypatch, tmp_path):
    Path("clone").mkdir()
    for name in SOURCES + METADATA:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, Path("clone", name), symlinks=True)
        else:
            shutil.copy(ROOT / name, "clone")
    monkeypatch.chdir("clone")
    if source == "links as plain files":
        for link in [path for path in Path().rglob("*") if path.is_symlink()]:
            target = link.readlink()
            link.unlink()
            link.write_text(str(target))
    if source == "sdist":
        with tarfile.open(tmp_path / build.build_sdist(str(tmp_path))) as sdist:
            sdist.extractall("unpacked", filter="data")
        monkeypatch.chdir(next(Path("unpacked").iterdir()))

    with zipfile.ZipFile(tmp_path / build.build_wheel(str(tmp_path))) as wheel:
        wheel_files = {
            name: wheel.read(name) for name in wheel.namelist() if ".dist-info/" not in name
        }
    expected = read_package_files(ROOT / "kcdwatch")
    assert wheel_files.keys() == expected.keys()
    assert [name for name in expected if wheel_files[name] != expected[name]] == []
    required = "data/default/manifest.json data/feeds.txt migrations/env.py training/__init__.py"
    assert {f"kcdwatch/{name}" for name in required.split()} <= wheel_files.keys()
