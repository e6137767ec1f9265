import os
import shutil
import stat
from pathlib import Path

import pytest

from kcdwatch.store.database import Database

COMMANDS = ["report", "export", "explain 1", "feeds", "prune --dry-run"]


@pytest.fixture
def make_read_only(monkeypatch):
    """Permissions do not apply to root, so `os.access` is patched too."""
    directories = []

    def remove_write_access(directory):
        directories.append(directory)
        for path in directory.iterdir():
            path.chmod(0o444)
        directory.chmod(0o555)
        monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)

    yield remove_write_access
    for directory in directories:
        directory.chmod(0o755)


def read_directory(directory):
    return directory.stat().st_mtime_ns, {path: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize("is_migrated", [False, True])
def test_reading_commands_write_nothing(run_cli, extract_fixture, make_read_only, is_migrated):
    directory = extract_fixture("database-0001")
    path = directory / "kcdwatch.db"
    shutil.copy(path, "test.db")
    expected = [run_cli(*line.split()).stdout for line in COMMANDS]
    if is_migrated:
        shutil.copy("test.db", path)
    make_read_only(directory)
    before = read_directory(directory)
    results = [run_cli("--db", path, *line.split()) for line in COMMANDS]
    assert [result.exit_code for result in results] == [0] * len(COMMANDS)
    assert [result.stdout for result in results[:-1]] == expected[:-1]
    result = run_cli("--db", path, "prune")
    assert (result.exit_code, "readonly" in result.stderr) == (1, True)
    assert read_directory(directory) == before


def test_commits_in_write_ahead_log_are_read(tmp_path, make_read_only):
    (directory := tmp_path / "backup").mkdir()
    with Database(Path("test.db")) as database:
        with database.begin_write() as connection:
            connection.exec_driver_sql("INSERT INTO outlets (key, name) VALUES ('a', 'A')")
        for name in ("test.db", "test.db-wal"):
            shutil.copy(name, directory)
    make_read_only(directory)
    with Database(directory / "test.db") as database, database.begin_read() as connection:
        assert connection.exec_driver_sql("SELECT name FROM outlets").scalar() == "A"


def test_new_database_is_private():
    with Database(Path("test.db")):
        paths = map(Path, ("test.db", "test.db-wal", "test.db-shm"))
        assert {stat.S_IMODE(path.stat().st_mode) for path in paths} == {0o600}
