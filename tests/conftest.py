"""Every test runs in a temporary directory, isolated from the user's settings, data and proxies."""

import gc
import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from kcdwatch.cli.app import invoke_cli

ROOT = Path(__file__).parents[1]
PUBLIC_DATA = ROOT.parent / "shared" / "data"

# The CLI sets this too. Spin-waiting threads slow the tests on a loaded machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_unconfigure():
    """`report` freezes the heap, and Triton would print its frozen objects as leaks at exit."""
    gc.unfreeze()


@dataclass
class CliResult:
    exit_code: int
    stdout: str
    stderr: str


@pytest.fixture(autouse=True)
def isolated_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("KCDWATCH_DB", str(tmp_path / "test.db"))
    monkeypatch.delenv("KCDWATCH_CONFIG", raising=False)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("no_proxy", ",".join(["127.0.0.1", os.environ.get("no_proxy", "")]))


@pytest.fixture
def run_cli(capsys):
    """Run a command line in this process: run_cli("report", "--format", "json")."""

    def run_command(*arguments):
        capsys.readouterr()
        exit_code = invoke_cli([str(argument) for argument in arguments])
        return CliResult(exit_code, *capsys.readouterr())

    return run_command


@pytest.fixture
def extract_fixture(tmp_path):
    """Extract tests/fixtures/`name`.tar.xz, and return its directory."""

    def extract_archive(name):
        with tarfile.open(ROOT / "tests" / "fixtures" / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path / name, filter="data")
        return tmp_path / name

    return extract_archive


@pytest.fixture(scope="session")
def public_data():
    if not PUBLIC_DATA.is_dir():
        pytest.skip("needs the public data in ../shared/data")
    return PUBLIC_DATA
