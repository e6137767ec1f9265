"""Databases and model directories that released commits wrote open with their results intact."""

import json
import sqlite3
from contextlib import closing

import pytest

from kcdwatch.store.database import Database

ROW_TYPES = ["articles", "paragraphs", "walks"]


def read_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def assert_export_matches(run_cli, fixture_directory, options, tolerances, undated_ids=()):
    """Compare each key that the released commit exported. `tolerances` is by key."""
    for row_type in ROW_TYPES:
        result = run_cli("export", "--rows", row_type, *options)
        assert result.exit_code == 0, result.stderr
        expected_text = (fixture_directory / f"export-{row_type}.jsonl").read_text("utf-8")
        expected_rows, actual_rows = read_json_lines(expected_text), read_json_lines(result.stdout)
        assert len(actual_rows) == len(expected_rows) > 0
        for actual, expected in zip(actual_rows, expected_rows, strict=True):
            if expected["id"] in undated_ids:
                expected["published"] = None  # The released commit exported the import's time.
            for key, value in expected.items():
                if isinstance(value, float):
                    value = pytest.approx(value, abs=tolerances.get(key, 1e-9))
                assert actual[key] == value, f"{row_type}, id {expected['id']}: {key}"


@pytest.fixture
def database_directory(extract_fixture, monkeypatch):
    directory = extract_fixture("database-0001")
    monkeypatch.setenv("KCDWATCH_DB", str(directory / "kcdwatch.db"))
    return directory


def test_database_0001_keeps_articles_and_labels(run_cli, database_directory):
    options = ["--model", "format1-2c01fcde"]
    assert_export_matches(run_cli, database_directory, options, {}, undated_ids=[21])
    with closing(sqlite3.connect(database_directory / "kcdwatch.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert connection.execute("PRAGMA foreign_key_check").fetchall() == []
        assert connection.execute("SELECT count(*) FROM feeds").fetchone() == (3,)
        assert connection.execute("SELECT count(*) FROM article_labels").fetchone() == (17,)


@pytest.mark.parametrize(
    "view", ["article_labels", "paragraph_cues", "paragraph_entities", "paragraph_walks"]
)
def test_views_give_null_date_only_for_undated_import(database_directory, view):
    with Database(database_directory / "kcdwatch.db") as database, database.begin_write() as writer:
        execute = writer.exec_driver_sql
        assert execute(f"SELECT * FROM {view} WHERE published IS NULL").all() == []
        # A fetched item is dated by its fetch, unlike an import.
        execute("UPDATE articles SET published_source = 'first_seen'")
        # The fixture's imports have no labels, so half of its fetched items become imports.
        execute("UPDATE articles SET feed_id = NULL WHERE id % 2 = 0")
        query = f"SELECT feed_id IS NULL, {view}.published IS NULL FROM {view}"
        rows = execute(f"{query} JOIN articles ON articles.id = article_id")
        assert set(map(tuple, rows)) == {(False, False), (True, True)}


def test_database_0001_keeps_report_and_search_index(run_cli, database_directory):
    def summarize_report(report_text):
        keys = ("articles", "classified", "lean", "hyperpartisan_share")
        outlets = json.loads(report_text)["outlets"]
        return {(outlet["outlet"], key): outlet[key] for outlet in outlets for key in keys}

    options = ["--model", "format1-2c01fcde"]
    expected = summarize_report((database_directory / "report.json").read_text("utf-8"))
    actual = summarize_report(run_cli("report", "--format=json", *options).stdout)
    assert actual == pytest.approx(expected)
    matches = read_json_lines(run_cli("export", "--words", "lopsided", *options).stdout)
    assert [row["title"] for row in matches] == ["The Senate's tax plan is a gift to billionaires"]


@pytest.mark.parametrize("name", ["model-1", "model-2"])
def test_model_directory_gives_released_results(run_cli, extract_fixture, name):
    directory = extract_fixture(name)
    options = ["--model", directory / "model"]
    assert run_cli("import", directory / "articles.jsonl").exit_code == 0
    result = run_cli("classify", "--device=cpu", *options)
    assert result.exit_code == 0, result.stderr
    # The encoder runs in float32, bfloat16 or int8, depending on the CPU.
    keys = ("p_left", "p_center", "p_right", "lean", "p_hyperpartisan", "weight", "pull")
    assert_export_matches(run_cli, directory, options, dict.fromkeys(keys, 0.05))
