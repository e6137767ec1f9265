"""The released tables, views, columns and triggers, which users query directly."""

import sqlite3
from contextlib import closing

from kcdwatch.store.database import Database


def test_released_columns_exist(tmp_path, assert_golden):
    with Database(tmp_path / "test.db"):
        pass
    schema = {"table": {}, "view": {}, "trigger": {}}
    with closing(sqlite3.connect(tmp_path / "test.db")) as connection:
        query = "SELECT type, name FROM sqlite_schema WHERE type != 'index' ORDER BY name"
        for object_type, name in connection.execute(query).fetchall():
            columns = connection.execute("SELECT name, type FROM pragma_table_info(?)", [name])
            # SQLite versions infer different types for a view's computed columns.
            schema[object_type][name] = {
                column: declared_type if object_type == "table" else None
                for column, declared_type in columns
            }
    assert_golden("sql_schema", schema)
