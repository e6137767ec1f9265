"""Read, write and replace the text of an article."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy import text as sql

from kcdwatch.store.addresses import add_url_keys
from kcdwatch.store.deduplication import (
    compute_minhash,
    compute_text_hash,
    delete_minhash,
    mark_shared_copies,
)
from kcdwatch.store.schema import articles, labels, paragraphs
from kcdwatch.types import Article, ArticleState, ArticleText
from kcdwatch.urls import get_url_keys

# A smaller gain in words is a minor edit, and not worth new labels.
MIN_FULLER_RATIO = 1.1

# One statement for all paragraphs, since the search index is flushed after each statement.
_INSERT_PARAGRAPHS = sql(
    "INSERT INTO paragraphs (article_id, position, text) "
    "SELECT article.key, paragraph.key + 1, paragraph.value "
    "FROM json_each(:texts) AS article, json_each(article.value) AS paragraph"
)
_UPDATE_ARTICLE = update(articles).where(articles.c.id == bindparam("article_id"))


def get_texts(connection: Connection, article_ids: Sequence[int]) -> dict[int, ArticleText]:
    bodies: dict[int, list[str]] = {article_id: [] for article_id in article_ids}
    paragraph_query = (
        select(*paragraphs.c["article_id", "text"])
        .where(paragraphs.c.article_id.in_(article_ids))
        .order_by(paragraphs.c.article_id, paragraphs.c.position)
    )
    for article_id, text in connection.execute(paragraph_query):
        bodies[article_id].append(text)
    title_query = select(*articles.c["id", "title"]).where(articles.c.id.in_(article_ids))
    titles: dict[int, str] = dict(connection.execute(title_query).all())
    return {
        article_id: ArticleText(titles[article_id], body) for article_id, body in bodies.items()
    }


def update_article(connection: Connection, article_id: int, **columns: Any) -> None:
    connection.execute(_UPDATE_ARTICLE, columns | {"article_id": article_id})


def insert_paragraphs(connection: Connection, texts: Mapping[int, ArticleText]) -> None:
    bodies = {article_id: text.paragraphs for article_id, text in texts.items()}
    connection.execute(_INSERT_PARAGRAPHS, {"texts": json.dumps(bodies)})


def insert_text(connection: Connection, article_id: int, article: Article, **columns: Any) -> None:
    """Store the text and state of `article` in a row that has no paragraphs.

    `columns` are further values for the row, and must include `outlet_id`.
    """
    text = article.text
    if text.title:
        columns["title"] = text.title
    columns |= {"state": article.state, "detail": article.detail, "pruned": False}
    update_article(connection, article_id, **columns, text_hash=compute_text_hash(text))
    insert_paragraphs(connection, {article_id: text})
    if article.state is ArticleState.STORED:
        add_url_keys(connection, article_id, get_url_keys(article.url, article.canonical_url))
        mark_shared_copies(connection, {article_id: compute_minhash(text)})


def replace_text(connection: Connection, article_id: int, article: Article, **columns: Any) -> bool:
    """Replace the row's text and state with those of `article`, and update `columns`.

    If the title, paragraphs or state differ, every model's labels are deleted, so that the next
    `classify` reads the article again. Restoring pruned text with the same hash keeps them.
    Returns whether the labels were invalidated.
    """
    row = connection.execute(select(articles).where(articles.c.id == article_id)).one()
    old_text = get_texts(connection, [article_id])[article_id]
    has_same_body = (
        row.text_hash == compute_text_hash(article.text)
        if row.pruned
        else old_text.paragraphs == article.text.paragraphs
    )
    is_changed = not (
        has_same_body and article.text.title in ("", row.title) and article.state == row.state
    )
    if is_changed:
        connection.execute(delete(labels).where(labels.c.article_id == article_id))
    connection.execute(delete(paragraphs).where(paragraphs.c.article_id == article_id))
    delete_minhash(connection, article_id, old_text)
    defaults = {"outlet_id": row.outlet_id, "shared": row.shared and has_same_body}
    insert_text(connection, article_id, article, **defaults | columns)
    return is_changed


def is_fuller_text(connection: Connection, article_id: int, text: ArticleText) -> bool:
    """Return whether `text` has MIN_FULLER_RATIO times the words of the stored text.

    False if the stored text was pruned, since its length is unknown.
    """
    stored_count = len(get_texts(connection, [article_id])[article_id].text.split())
    return 0 < MIN_FULLER_RATIO * stored_count <= len(text.text.split())
