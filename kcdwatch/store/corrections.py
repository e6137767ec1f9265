"""Apply an imported row to the article that it matches.

A row overwrites what an earlier import stored. For a fetched article, it only supplies what is
missing, unless it is an edited row of `export`. An empty value never erases a stored one.
"""

from typing import Any

from sqlalchemy import Connection, Row, delete

from kcdwatch.store.addresses import add_url_keys, find_by_url_key
from kcdwatch.store.imported_rows import PreparedImport, update_metadata
from kcdwatch.store.outlets import SITE_PREFIX, find_outlet_by_key
from kcdwatch.store.schema import former_outlets, queue
from kcdwatch.store.texts import (
    MIN_FULLER_RATIO,
    get_texts,
    is_fuller_text,
    replace_text,
    update_article,
)
from kcdwatch.types import Article, ArticleState, ImportedArticle

CORRECTED = "corrected"
RESTORED = "restored"


def apply_correction(
    connection: Connection, row: Row, item: PreparedImport, outlet_id: int, file: str
) -> str:
    """Update the article `row` from `item`. Return the status to count it under."""
    imported, article = item.imported, item.imported.article
    may_overwrite = row.feed_id is None or imported.is_exported
    columns = _get_date_columns(row, imported, may_overwrite)
    if row.feed_id is None and item.url_keys and not find_by_url_key(connection, item.url_keys[0]):
        columns |= {"url": article.url, "site": item.site}
        add_url_keys(connection, row.id, item.url_keys)
    has_outlet = article.outlet or ("url" in columns and _is_site_outlet(connection, row))
    if may_overwrite and has_outlet and outlet_id != row.outlet_id:
        columns["outlet_id"] = outlet_id
        connection.execute(delete(former_outlets).where(former_outlets.c.article_id == row.id))
    has_new_metadata = update_metadata(connection, row.id, imported.metadata, file)
    if replacement := _choose_replacement(connection, row, item, may_overwrite):
        connection.execute(delete(queue).where(queue.c.article_id == row.id))
        replace_text(connection, row.id, replacement, **columns)
        if replacement.state != row.state:
            return replacement.state.value
        return RESTORED if row.pruned else CORRECTED
    if columns:
        update_article(connection, row.id, **columns)
    return CORRECTED if columns or has_new_metadata else ArticleState.DUPLICATE.value


def _is_site_outlet(connection: Connection, row: Row) -> bool:
    return row.outlet_id == find_outlet_by_key(connection, SITE_PREFIX + row.site)


def _get_date_columns(row: Row, imported: ImportedArticle, may_overwrite: bool) -> dict[str, Any]:
    published, source = imported.article.published, imported.published_source
    if published is None or published == row.published.replace(microsecond=published.microsecond):
        return {}
    if source == "first_seen":  # An earlier release exported the time of the import.
        return {}
    has_stated_date = row.published_source not in ("first_seen", "url")
    if has_stated_date and (not may_overwrite or source == "url"):
        return {}
    return {
        "published": published,
        "published_source": "import" if imported.is_exported else source,
    }


def _choose_replacement(
    connection: Connection, row: Row, item: PreparedImport, may_overwrite: bool
) -> Article | None:
    """Return the article whose text replaces that of `row`, or None to keep the stored text."""
    article = item.imported.article
    if not article.text.paragraphs:
        return None
    stored_text = get_texts(connection, [row.id])[row.id]
    has_same_body = stored_text.paragraphs == article.text.paragraphs
    if has_same_body and article.text.title in ("", row.title):
        is_upgrade = article.state is ArticleState.STORED and row.state != ArticleState.STORED
        return article if is_upgrade else None
    if item.text_hash != row.text_hash:
        article = item.imported.revalidated or article
    if article.state is not ArticleState.STORED:
        return article if may_overwrite and row.state != ArticleState.STORED else None
    if row.state != ArticleState.STORED or row.pruned or row.feed_id is None:
        return article
    if not may_overwrite:
        return article if is_fuller_text(connection, row.id, article.text) else None
    # An old export must not undo a later fetch of the full text.
    is_shorter = MIN_FULLER_RATIO * len(article.text.text) <= len(stored_text.text)
    return None if is_shorter else article
