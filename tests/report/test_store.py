"""The schema, and what is derived within it."""

import re
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from kcdwatch.store import labels, schema, search
from kcdwatch.types import TENSES

NODE = {"text": "Ohio voted.", "entities": ["Ann"], "walks": [("Ann → Ohio", 0.5)], "pull": 0.25}


def test_migrations_match_declared_schema(report_database):
    def is_declared(name, kind, _):
        return kind != "table" or "_search" not in name

    with report_database.database.begin_read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": is_declared})
        assert compare_metadata(context, schema.metadata) == []


def test_every_table_view_and_column_is_documented(report_database):
    manual = (Path(__file__).parents[2] / "docs" / "database.md").read_text("utf-8")
    views = [
        name
        for (name,) in report_database.execute_sql(
            "SELECT name FROM sqlite_master WHERE type = 'view'"
        )
    ]
    for name in (*schema.metadata.tables, *views):
        [line] = re.findall(rf"^\| `{name}` \|.*", manual, re.MULTILINE)
        columns = [row[1] for row in report_database.execute_sql(f"PRAGMA table_info({name})")]
        assert [column for column in columns if column != "id" and f"`{column}`" not in line] == []


def test_new_label_replaces_old_label_and_dependent_rows(report_database):
    article = report_database.add_article("Alpha", 0.5, nodes=[NODE])
    report_database.save_label(article, -0.9, model="other")
    report_database.save_label(article, -0.2, knowledge="k2")
    alpha = report_database.get_outlet("alpha")
    assert (alpha["classified"], alpha["lean"]) == (1, pytest.approx(-0.2))
    assert alpha["top_entities"] == alpha["top_walks"] == alpha["top_topics"] == []
    for table in ("cues", "mentions", "attended_walks"):
        assert report_database.execute_sql(f"SELECT * FROM {table}") == []
    report_database.save_label(article, "not_political")
    assert report_database.get_outlet("alpha")["statuses"] == {"not_political": 1}
    assert report_database.get_outlet("alpha", model="other")["lean"] == pytest.approx(-0.9)


def test_new_articles_are_classified_before_relabels(report_database):
    stale, other_model_article = (
        report_database.add_article("Alpha", 0.1, day=1),
        report_database.add_article("Alpha", 0.1, day=0, model="other"),
    )
    report_database.add_article("Alpha", 0.1, knowledge="k2")
    old, new = (
        report_database.add_article("Alpha", day=9),
        report_database.add_article("Alpha", day=8),
    )
    with report_database.database.begin_read() as connection:
        expected = [(new, False), (old, False), (other_model_article, True)]
        assert [
            row[:2] for row in labels.get_unlabelled_articles(connection, "test", None)
        ] == expected
        assert [
            row[:2] for row in labels.get_unlabelled_articles(connection, "test", None, "k2")
        ] == [
            *expected,
            (stale, True),
        ]
        assert [
            row[:2] for row in labels.get_unlabelled_articles(connection, "test", 1, "k2")
        ] == expected[:1]


def test_digest_is_updated_when_outlet_or_day_changes(report_database):
    report_database.add_article("Alpha", 0.2)
    report_database.add_article("Beta", 0.6)
    report_database.execute_sql("UPDATE articles SET outlet_id = 2 WHERE id = 1")
    assert [(o["outlet"], o["classified"]) for o in report_database.get_report()["outlets"]] == [
        ("Beta", 2)
    ]
    report_database.execute_sql(
        "UPDATE articles SET published = '1969-12-31 23:00:00.000000' WHERE id = 1"
    )
    assert (
        report_database.get_outlet("beta", "--until=1969-12-31")["trend"][0]["start"]
        == "1969-12-31"
    )
    assert report_database.get_outlet("beta", "--since=1970-01-01")["lean"] == pytest.approx(0.6)


def test_search_indexes_are_updated_with_text(report_database):
    report_database.add_article("Alpha", title="Before", nodes=[NODE, {"text": "Iowa did not."}])
    report_database.execute_sql("UPDATE articles SET title = 'After'")
    report_database.execute_sql("DELETE FROM paragraphs WHERE position = 2")
    match_counts = [
        len(report_database.export_rows("--words", word))
        for word in ("before", "after", "ohio", "iowa")
    ]
    assert match_counts == [0, 1, 1, 0]
    with report_database.database.begin_write() as connection:
        search.optimize_indexes(connection)
    assert b"owa" not in b"".join(
        block for (block,) in report_database.execute_sql("SELECT block FROM paragraph_search_data")
    )
    for index in ("title_search", "paragraph_search"):
        report_database.execute_sql(
            f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)"
        )


def test_views_return_expected_rows(report_database):
    report_database.add_article(
        "Alpha", 0.5, nodes=[NODE | {"tenses": ["past simple", "going-to future"]}]
    )
    report_database.add_article("Alpha", "not_political")
    assert report_database.execute_sql(
        "SELECT outlet, model, p_right, lean, topic FROM article_labels"
    ) == [("Alpha", "test", 0.625, 0.5, "tax budget")]
    assert report_database.execute_sql("SELECT text, pull, tenses FROM paragraph_cues") == [
        ("Ohio voted.", 0.25, "past simple; going-to future")
    ]
    assert report_database.execute_sql("SELECT article_id, entity FROM paragraph_entities") == [
        (1, "Ann")
    ]
    assert report_database.execute_sql("SELECT walk, weight FROM paragraph_walks") == [
        ("Ann → Ohio", 0.5)
    ]
    assert report_database.execute_sql("SELECT * FROM tenses") == [
        (1 << index, name) for index, name in enumerate(TENSES)
    ]


def test_documented_queries_run(report_database):
    report_database.add_article(
        "Alpha", 0.5, nodes=[NODE | {"text": "Tariffs rose.", "entities": ["Donald Trump"]}]
    )
    manual = (Path(__file__).parents[2] / "docs" / "database.md").read_text("utf-8")
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(queries) >= 2 and all(map(report_database.execute_sql, queries))
