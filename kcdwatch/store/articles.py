"""Insert and look up rows of `articles`: one for every item seen, whatever its state."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, delete, func, insert, select

from kcdwatch.store.addresses import add_url_keys, find_by_url_key
from kcdwatch.store.duplicates import find_duplicate
from kcdwatch.store.outlets import get_or_create_outlet
from kcdwatch.store.schema import articles, queue
from kcdwatch.store.texts import get_texts as get_texts
from kcdwatch.store.texts import insert_text, is_fuller_text, replace_text
from kcdwatch.types import Article, ArticleState, get_utc_now
from kcdwatch.urls import UNKNOWN_SITE, get_site, get_url_keys, is_web_url, normalize_url

# A publisher's clock may run this far ahead.
MAX_CLOCK_SKEW = timedelta(minutes=10)


def build_date_columns(
    published: datetime | None, source: str, first_seen: datetime | None = None
) -> dict[str, Any]:
    """Use `first_seen`, by default the current time, if `published` is missing or after it."""
    first_seen = first_seen or get_utc_now()
    if published is None or published > first_seen + MAX_CLOCK_SKEW:
        published, source = first_seen, "first_seen"
    return {"published": published, "published_source": source, "first_seen": first_seen}


def insert_article(connection: Connection, url_keys: Sequence[str], **columns: Any) -> int:
    article_id = connection.execute(insert(articles).returning(articles.c.id), columns).scalar_one()
    add_url_keys(connection, article_id, url_keys)
    return article_id


def add_imported_article(connection: Connection, article: Article) -> ArticleState:
    """Store `article`. It replaces a missing or partial text at its URL."""
    site = get_site(article.url) if article.url else UNKNOWN_SITE
    outlet_id = get_or_create_outlet(connection, article.outlet, site)
    url_keys = get_url_keys(article.url, article.canonical_url)
    existing = find_by_url_key(connection, url_keys[0]) if url_keys else None
    is_complete = article.state is ArticleState.STORED
    if target_id := find_duplicate(connection, article, outlet_id):
        if not (is_complete and is_fuller_text(connection, target_id, article.text)):
            return ArticleState.DUPLICATE
    elif existing:
        if not is_complete or existing.state == ArticleState.DUPLICATE:
            return ArticleState.DUPLICATE
        target_id = existing.id
    if target_id:
        connection.execute(delete(queue).where(queue.c.article_id == target_id))
        replace_text(connection, target_id, article)
    else:
        columns = {"url": article.url, "site": site, "title": "", "state": article.state}
        columns |= build_date_columns(article.published, "import")
        article_id = insert_article(connection, url_keys, outlet_id=outlet_id, **columns)
        insert_text(connection, article_id, article, outlet_id=outlet_id)
    return article.state


def find_article(connection: Connection, id_or_url: str) -> int | None:
    """Return the id of the article, or of its original if it is a duplicate."""
    if re.fullmatch(r"[0-9]{1,18}", id_or_url):
        article_id = int(id_or_url)
    else:
        url = id_or_url if "://" in id_or_url else f"https://{id_or_url}"
        match = find_by_url_key(connection, normalize_url(url)) if is_web_url(url) else None
        article_id = match.id if match else 0
    original_id = func.coalesce(articles.c.duplicate_of, articles.c.id)
    return connection.scalar(select(original_id).where(articles.c.id == article_id))
