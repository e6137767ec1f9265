import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

QUERY = """
SELECT url, outlets.name AS outlet, title, datetime(published) AS published, state,
    (SELECT json_group_array(text) FROM
        (SELECT text FROM paragraphs WHERE article_id = articles.id ORDER BY position)) AS text
FROM articles JOIN outlets ON outlets.id = outlet_id ORDER BY articles.id
"""


@pytest.fixture
def get_stored_articles():
    """Read the articles in the test's database, with a line for each paragraph."""

    def read_articles():
        with closing(sqlite3.connect("test.db")) as connection:
            connection.row_factory = sqlite3.Row
            return [
                dict(row) | {"text": "\n".join(json.loads(row["text"]))}
                for row in connection.execute(QUERY)
            ]

    return read_articles


@pytest.fixture
def import_text(run_cli):
    def write_and_import(name, text, *options, encoding="utf-8"):
        Path(name).write_bytes(text.encode(encoding))
        return run_cli("import", name, *options)

    return write_and_import


@pytest.fixture
def export_rows(run_cli):
    def export(*options):
        return [json.loads(line) for line in run_cli("export", *options).stdout.splitlines()]

    return export
