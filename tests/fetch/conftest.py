import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from importlib import import_module
from pathlib import Path

import anyio.to_process
import pytest
from huggingface_hub.constants import HF_HUB_CACHE

from kcdwatch import types
from tests.fetch.server import Site

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No name but localhost is looked up, and no proxy of the user's is used."""
    getaddrinfo = socket.getaddrinfo

    def resolve_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1", "localhost", b"localhost"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return getaddrinfo("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_loopback)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    # Fetching sets it for its workers, and this puts it back afterwards.
    monkeypatch.setenv("PYTHONSAFEPATH", "")


@pytest.fixture(autouse=True)
def parse_in_process(monkeypatch):
    """A worker takes a second to start, so only commands run by `spawn` have real ones."""

    # Imported now, or the time that this takes would count against the requests under way.
    for module in ("feeds", "pages"):
        import_module(f"kcdwatch.ingest.{module}")

    async def call(function, *arguments, cancellable):
        return function(*arguments)

    monkeypatch.setattr(anyio.to_process, "run_sync", call)


@pytest.fixture
def create_site():
    sites = []

    def start(tls=None):
        sites.append(Site(tls))
        return sites[-1]

    yield start
    for started in sites:
        started.close()


@pytest.fixture
def site(create_site):
    return create_site()


@pytest.fixture
def proxy(create_site, monkeypatch):
    """Stands in for every plain HTTP host, so that tests can use publishers' names."""
    server = create_site()
    monkeypatch.setenv("http_proxy", server.url)
    return server


@pytest.fixture
def write_config():
    """Writes the feed list, if lines are given, and the [fetch] settings."""

    def write(*lines, **settings):
        if lines:
            Path("feeds.txt").write_text("\n".join(lines))
        values = {"host_delay_seconds": 0} | settings
        table = "".join(f"{name} = {value}\n" for name, value in values.items())
        Path("kcdwatch.toml").write_text(f"[fetch]\n{table}")

    return write


@pytest.fixture
def run_fetch(run_cli, write_config):
    def run(*lines, status=0, **settings):
        write_config(*lines, **settings)
        result = run_cli("fetch")
        assert result.exit_code == status, result.stderr
        return result

    return run


@pytest.fixture
def execute_query(tmp_path):
    def rows(sql, database="test.db"):
        with closing(sqlite3.connect(tmp_path / database)) as connection:
            connection.row_factory = lambda cursor, row: dict(sqlite3.Row(cursor, row))
            return connection.execute(sql).fetchall()

    return rows


@pytest.fixture
def get_stored_items(execute_query):
    """Every item as a dict, in the order seen; or just the named column of each."""

    def articles(column=None, database="test.db"):
        rows = execute_query(
            "SELECT articles.*, name AS outlet FROM articles "
            "JOIN outlets ON outlets.id = outlet_id ORDER BY articles.id",
            database,
        )
        text = execute_query("SELECT * FROM paragraphs ORDER BY position", database)
        for row in rows:
            row["paragraphs"] = [line["text"] for line in text if line["article_id"] == row["id"]]
        return [row[column] for row in rows] if column else rows

    return articles


@pytest.fixture
def assert_integrity(execute_query):
    def check():
        assert execute_query("PRAGMA integrity_check") == [{"integrity_check": "ok"}]
        assert execute_query("PRAGMA foreign_key_check") == []

    return check


@pytest.fixture
def advance_clock(monkeypatch):
    """Advance the program's clock: advance_clock(hours=2)."""

    class Clock(datetime):
        offset = timedelta()

        @classmethod
        def now(cls, zone=UTC):
            return datetime.now(zone) + cls.offset

    def advance(**duration):
        Clock.offset += timedelta(**duration)

    monkeypatch.setattr(types, "datetime", Clock)
    return advance


@pytest.fixture
def spawn_cli(tmp_path):
    """Starts the program as cron would: no terminal, no locale, a bare environment."""
    processes = []
    environment = {
        "HOME": str(tmp_path),
        "PATH": "/usr/bin:/bin",
        "PYTHONPATH": str(ROOT),
        "HF_HUB_CACHE": HF_HUB_CACHE,
        "OMP_NUM_THREADS": "1",
    }

    def start(*arguments, file_bytes=None):
        """With `file_bytes`, no file can grow past that size, as on a full disk."""
        limit = f"resource.setrlimit(resource.RLIMIT_FSIZE, ({file_bytes},) * 2)"
        script = f"import resource, kcdwatch.cli.app as app; {limit * bool(file_bytes)}\napp.main()"
        command = [sys.executable, "-c", script, "--db", "test.db", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        processes.append(subprocess.Popen(command, env=environment, **pipes))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
