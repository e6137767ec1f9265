"""Open and migrate the database, and begin transactions."""

import logging
import os
import shutil
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from filelock import FileLock, Timeout
from sqlalchemy import Connection, StaticPool, create_engine, event, inspect
from sqlalchemy.engine import ExceptionContext

from kcdwatch import migrations
from kcdwatch.errors import KcdwatchError

logger = logging.getLogger(__name__)

# Every write is short, except the rewriting of the whole file by `prune`.
BUSY_TIMEOUT_SECONDS = 3600
# The first version with RETURNING.
MIN_SQLITE_VERSION = (3, 35)


class Database:
    """One connection. In WAL mode, readers never wait for a writer."""

    def __init__(self, path: Path, create: bool = True) -> None:
        """Without `create`, a missing file reads as an empty database."""
        if sqlite3.sqlite_version_info < MIN_SQLITE_VERSION:
            raise KcdwatchError(
                f"kcdwatch needs SQLite {'.'.join(map(str, MIN_SQLITE_VERSION))} or later. This "
                f"Python uses {sqlite3.sqlite_version}. Upgrade SQLite or Python."
            )
        self.path = path.resolve()
        self._resources = ExitStack()
        if create and not self.path.exists():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            # Feed URLs may contain passwords. SQLite gives its -wal and -shm files the same mode.
            self.path.touch(mode=0o600)
        if not self.path.exists():
            logger.info("There is no database at %s yet.", self.path)
            self._connect(":memory:")
            self._run_migrations()
        elif not all(os.access(target, os.W_OK) for target in (self.path, self.path.parent)):
            self._connect_read_only()
        else:
            self._connect(self.path.as_uri())
            if self._get_revision() != migrations.REVISIONS[-1]:
                with FileLock(self._get_sidecar_path("migrate.lock")):
                    self._run_migrations()
        self.execute_pragma("foreign_keys = ON")
        # A power failure can lose only the last commits, whose work the next run repeats.
        self.execute_pragma("synchronous = NORMAL")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._resources.close()

    def begin_read(self) -> AbstractContextManager[Connection]:
        """Begin a transaction that reads one snapshot, regardless of concurrent writes."""
        return self._begin_transaction("BEGIN")

    def begin_write(self) -> AbstractContextManager[Connection]:
        # A transaction that reads first cannot wait to write: it would fail at once.
        return self._begin_transaction("BEGIN IMMEDIATE")

    def execute_pragma(self, setting: str) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA {setting}")

    def vacuum(self) -> None:
        with self.engine.connect() as connection:
            connection.exec_driver_sql("VACUUM")
        self.execute_pragma("wal_checkpoint(TRUNCATE)")

    @contextmanager
    def try_lock(self, job: str) -> Iterator[bool]:
        """Yield True if the lock for `job` was acquired. It is released if the process dies."""
        lock = FileLock(self._get_sidecar_path(f"{job}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.info(
                "Another kcdwatch is running %s on this database; leaving it to that one.", job
            )
        try:
            yield lock.is_locked
        finally:
            lock.release()

    def revoke_world_access(self) -> None:
        """Remove the permissions of "others". Earlier releases created world-readable files."""
        for suffix in ("", "-wal", "-shm"):
            with suppress(OSError):  # The file is absent, or another user owns it.
                path = Path(f"{self.path}{suffix}")
                path.chmod(path.stat().st_mode & ~stat.S_IRWXO)

    def _connect(self, uri: str) -> None:
        def create_connection() -> sqlite3.Connection:
            # The driver must start no transaction by itself: `_begin_transaction` does.
            return sqlite3.connect(
                uri,
                timeout=BUSY_TIMEOUT_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                uri=True,
            )

        self.engine = create_engine("sqlite://", creator=create_connection, poolclass=StaticPool)
        self._resources.callback(self.engine.dispose)
        event.listen(self.engine, "handle_error", self._translate_error)

    def _connect_read_only(self) -> None:
        """Open a database without creating or changing any file in its directory."""
        wal_path, shm_path = Path(f"{self.path}-wal"), Path(f"{self.path}-shm")
        if not wal_path.exists() or shm_path.exists():
            # SQLite needs the -wal and -shm files, unless it is told that there is no writer.
            self._connect(f"{self.path.as_uri()}?mode=ro&immutable={int(not wal_path.exists())}")
            if self._get_revision() == migrations.REVISIONS[-1]:
                return
        # Recovering the log and migrating both write, so they are done on a temporary copy.
        copy_directory = Path(self._resources.enter_context(TemporaryDirectory()))
        for path in filter(Path.exists, (self.path, wal_path)):
            shutil.copyfile(path, copy_directory / path.name)
        self._connect((copy_directory / self.path.name).as_uri())
        if self._get_revision() != migrations.REVISIONS[-1]:
            self._run_migrations()
        self.execute_pragma("query_only = ON")

    def _translate_error(self, context: ExceptionContext) -> None:
        """Report a full disk, or a read-only or corrupt file, as a KcdwatchError."""
        error = context.original_exception
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise KcdwatchError(f"Cannot use the database {self.path}: {error}.") from error

    def _get_sidecar_path(self, suffix: str) -> Path:
        return self.path.with_name(f"{self.path.name}.{suffix}")

    @contextmanager
    def _begin_transaction(self, begin: str) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    def _get_revision(self) -> str | None:
        """Return None for a new file. Reject a foreign or newer database before any write."""
        with self.begin_read() as connection:
            tables = inspect(connection).get_table_names()
            if not tables:
                return None
            query = "SELECT version_num FROM alembic_version"
            revision = (
                connection.exec_driver_sql(query).scalar() if "alembic_version" in tables else None
            )
        if revision is None or "outlets" not in tables:
            raise KcdwatchError(f"{self.path} is not a kcdwatch database. It was left untouched.")
        if revision not in migrations.REVISIONS:
            raise KcdwatchError(
                f"{self.path} is from a newer release of kcdwatch (format {revision}). "
                "It was left untouched: upgrade kcdwatch to open it."
            )
        return revision

    def _run_migrations(self) -> None:
        """Foreign keys must be off, or rebuilding a table would delete its child rows."""
        self.execute_pragma("journal_mode = WAL")
        with self.begin_write() as connection:
            migrations.upgrade_database(connection)
