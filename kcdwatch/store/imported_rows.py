"""Insert imported articles in bulk, and store the metadata of their rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, insert, select
from sqlalchemy.dialects import sqlite

from kcdwatch.store.addresses import add_url_key_rows
from kcdwatch.store.deduplication import compute_minhash, compute_text_hash, mark_shared_copies
from kcdwatch.store.schema import articles, imported_rows
from kcdwatch.store.texts import insert_paragraphs
from kcdwatch.types import ArticleState, ImportedArticle, get_utc_now
from kcdwatch.urls import UNKNOWN_SITE, get_site, get_url_keys


@dataclass(frozen=True, slots=True)
class PreparedImport:
    """An imported article, with the values that a worker can compute without the database."""

    location: str
    imported: ImportedArticle
    site: str
    url_keys: list[str]
    text_hash: str
    minhash: list[int]


def prepare_import(location: str, imported: ImportedArticle) -> PreparedImport:
    article = imported.article
    return PreparedImport(
        location,
        imported,
        site=get_site(article.url) if article.url else UNKNOWN_SITE,
        url_keys=get_url_keys(article.url, article.canonical_url),
        text_hash=compute_text_hash(article.text),
        minhash=compute_minhash(article.text) if article.state is ArticleState.STORED else [],
    )


def get_last_article_id(connection: Connection) -> int:
    return connection.scalar(select(func.max(articles.c.id))) or 0


def insert_imports(
    connection: Connection, items: Sequence[tuple[PreparedImport, int]], file: str
) -> None:
    """Insert each (article, outlet id) as a new row. The caller has ruled out duplicates."""
    if not items:
        return
    # The transaction holds the write lock, so these ids are free.
    numbered = list(enumerate(items, start=get_last_article_id(connection) + 1))
    now = get_utc_now()
    article_rows, url_keys, import_rows = [], [], []
    for article_id, (item, outlet_id) in numbered:
        imported, article = item.imported, item.imported.article
        is_stored = article.state is ArticleState.STORED
        article_rows.append(
            {
                "id": article_id,
                "outlet_id": outlet_id,
                "url": article.url,
                "site": item.site,
                "title": article.text.title,
                "published": article.published or now,
                "published_source": imported.published_source
                if article.published
                else "first_seen",
                "first_seen": now,
                "state": article.state,
                "detail": article.detail,
                "text_hash": item.text_hash,
                "pruned": is_stored and not article.text.paragraphs,
            }
        )
        url_keys += [(key, article_id) for key in item.url_keys]
        import_rows.append({"article_id": article_id, "file": file, "metadata": imported.metadata})
    connection.execute(insert(articles), article_rows)
    connection.execute(insert(imported_rows), import_rows)
    add_url_key_rows(connection, url_keys)
    insert_paragraphs(connection, {id: item.imported.article.text for id, (item, _) in numbered})
    mark_shared_copies(connection, {id: item.minhash for id, (item, _) in numbered})


def get_import_file(connection: Connection, article_id: int) -> str | None:
    query = select(imported_rows.c.file).where(imported_rows.c.article_id == article_id)
    return connection.scalar(query)


def update_metadata(
    connection: Connection, article_id: int, metadata: dict[str, Any], file: str
) -> bool:
    """Merge `metadata` into the article's. Return True if that changed it."""
    if not metadata:
        return False
    query = select(imported_rows.c.metadata).where(imported_rows.c.article_id == article_id)
    stored = connection.scalar(query) or {}
    if stored | metadata == stored:
        return False
    values = {"file": file, "metadata": stored | metadata}
    statement = sqlite.insert(imported_rows).values(article_id=article_id, **values)
    connection.execute(statement.on_conflict_do_update(["article_id"], set_=values))
    return True
