import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, inspect

from kcdwatch import migrations
from kcdwatch.store.database import Database
from kcdwatch.store.story_schema import metadata

COMMANDS = ["import samples.jsonl", "classify", "report", "export", "explain 1", "feeds", "prune"]


def execute_script(script):
    with closing(sqlite3.connect("test.db")) as connection:
        connection.executescript(script)


def describe_schema(engine):
    inspector = inspect(engine)
    getters = (inspector.get_indexes, inspector.get_foreign_keys, inspector.get_unique_constraints)
    return {
        table: {
            "columns": {column["name"]: repr(column) for column in inspector.get_columns(table)},
            "key": inspector.get_pk_constraint(table)["constrained_columns"],
            "options": inspector.get_table_options(table),
            **{getter.__name__: sorted(map(repr, getter(table))) for getter in getters},
        }
        for table in inspector.get_table_names()
        # SQLAlchemy cannot declare the full-text indexes.
        if table != "alembic_version" and "_search" not in table
    }


def test_migrations_match_declared_schema():
    declared_engine = create_engine("sqlite://")
    metadata.create_all(declared_engine)
    with Database(Path("test.db")) as database:
        assert describe_schema(database.engine) == describe_schema(declared_engine)
    assert describe_schema(declared_engine).keys() == metadata.tables.keys()


def test_file_name_order_matches_alembic_revision_order():
    scripts = ScriptDirectory(migrations.MIGRATIONS_DIRECTORY).walk_revisions()
    assert [script.revision for script in scripts] == migrations.REVISIONS[::-1]


@pytest.mark.parametrize("command_line", COMMANDS)
def test_newer_database_is_rejected_unmodified(run_cli, imported_database, command_line):
    execute_script("UPDATE alembic_version SET version_num = '9999'")
    original_bytes = Path("test.db").read_bytes()
    result = run_cli(*command_line.split())
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "newer release" in result.stderr
    assert Path("test.db").read_bytes() == original_bytes


def test_foreign_database_is_rejected_unmodified(run_cli):
    execute_script("CREATE TABLE recipes (name)")
    original_bytes = Path("test.db").read_bytes()
    result = run_cli("classify")
    assert result.exit_code == 1
    assert "not a kcdwatch database" in result.stderr
    assert Path("test.db").read_bytes() == original_bytes


@pytest.mark.parametrize("command", ["report", "export", "feeds"])
def test_reading_creates_no_database(run_cli, command):
    assert "There is no database at" in run_cli(command).stderr
    assert not list(Path().glob("test.db*"))
