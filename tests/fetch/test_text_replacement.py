"""A fuller or corrected text replaces the stored one, and invalidates its labels."""

import pytest
from sqlalchemy import delete, update

from kcdwatch.store import labels, schema
from kcdwatch.store.articles import add_imported_article
from kcdwatch.store.database import Database
from kcdwatch.store.texts import get_texts, replace_text
from kcdwatch.types import Article, ArticleState, ArticleText, NotPolitical
from tests.fetch.server import generate_paragraphs


def make_article(paragraph_count, title="A story"):
    text = ArticleText(title, generate_paragraphs(1, paragraph_count))
    return Article(ArticleState.STORED, text, url="https://gazette.example/a")


def get_pending_ids(connection):
    return [row.id for row in labels.get_unlabelled_articles(connection, "model", None)]


@pytest.fixture
def connection(tmp_path):
    """A database with one labelled article of three paragraphs."""
    with Database(tmp_path / "test.db") as database, database.begin_write() as connection:
        add_imported_article(connection, make_article(3))
        model_id = labels.register_model(connection, "model", ["left", "right"], {})
        labels.save_predictions(connection, model_id, {1: NotPolitical(-1.0)}, "")
        yield connection


@pytest.mark.parametrize(("paragraph_count", "expected_count"), [(2, 3), (3, 3), (9, 9)])
def test_only_a_fuller_import_replaces_the_text(connection, paragraph_count, expected_count):
    add_imported_article(connection, make_article(paragraph_count))
    assert get_texts(connection, [1])[1] == make_article(expected_count).text
    assert get_pending_ids(connection) == ([1] if expected_count == 9 else [])


def test_corrected_title_invalidates_labels(connection):
    assert replace_text(connection, 1, make_article(3, "Corrected"))
    assert get_pending_ids(connection) == [1]


def test_restoring_pruned_text_keeps_labels(connection):
    connection.execute(delete(schema.paragraphs))
    connection.execute(update(schema.articles).values(pruned=True))
    assert not replace_text(connection, 1, make_article(3))
    assert get_texts(connection, [1])[1] == make_article(3).text
    assert get_pending_ids(connection) == []


def test_result_for_a_replaced_text_is_dropped(connection):
    [row] = labels.get_unlabelled_articles(connection, "other model", None)
    results, text_hashes = {1: NotPolitical(-1.0)}, {1: row.text_hash}
    assert labels.drop_outdated(connection, results, text_hashes) == results
    replace_text(connection, 1, make_article(9))
    assert labels.drop_outdated(connection, results, text_hashes) == {}
