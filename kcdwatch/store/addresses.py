"""The normalized URLs under which each article is known."""

from collections.abc import Sequence

from sqlalchemy import Connection, Row, bindparam, select
from sqlalchemy import text as sql

from kcdwatch.store.schema import addresses, articles
from kcdwatch.types import ArticleState

_SELECT_BY_URL_KEY = (
    select(articles).join_from(addresses, articles).where(addresses.c.key == bindparam("key"))
)
# A key stays with the first article whose text is stored, so that later ones are its duplicates.
_UPSERT_URL_KEY = sql(
    "INSERT INTO addresses (key, article_id) VALUES (:key, :article_id) ON CONFLICT (key) "
    "DO UPDATE SET article_id = excluded.article_id "
    f"WHERE (SELECT state FROM articles WHERE id = addresses.article_id) != '{ArticleState.STORED}'"
)


def find_by_url_key(connection: Connection, key: str) -> Row | None:
    """Return the row of `articles` that has the normalized URL `key`."""
    return connection.execute(_SELECT_BY_URL_KEY, {"key": key}).first()


def add_url_keys(connection: Connection, article_id: int, keys: Sequence[str]) -> None:
    add_url_key_rows(connection, [(key, article_id) for key in keys])


def add_url_key_rows(connection: Connection, rows: Sequence[tuple[str, int]]) -> None:
    if rows:
        connection.execute(_UPSERT_URL_KEY, [{"key": key, "article_id": id} for key, id in rows])
