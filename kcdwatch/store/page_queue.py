"""The queue of pages to fetch. A page stays in it while a retry may give more."""

import re
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, select, update
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.store.fetch_types import QueuedItem
from kcdwatch.store.schema import articles, feeds, queue
from kcdwatch.types import ArticleState, get_utc_now

# A feed's text with fewer words is taken for an excerpt.
MIN_FEED_TEXT_WORDS = 150
# A feed's text replaces a page's that was stored as whole only if it is this much longer.
MIN_FEED_TEXT_RATIO = 1.5
# The `detail` of an article whose text is its feed's.
FEED_TEXT_DETAIL = "text from the feed"

_TAG = re.compile(r"<[^<>]*>")
_SELECT_ITEM = (
    select(
        *articles.c["id", "outlet_id", "feed_id", "url", "site", "title", "state", "text_hash"],
        *articles.c["published", "published_source", "first_seen", "source_url", "detail"],
        *queue.c["attempts", "predecessor_id", "prefers_page_date", "superseded", "feed_html"],
        feeds.c.url.label("feed_url"),
        feeds.c.final_url.label("feed_final_url"),
        feeds.c.home_url.label("feed_home_url"),
        feeds.c.outlet_id.label("feed_outlet_id"),
        feeds.c.excerpt_word_count.label("feed_excerpt_word_count"),
    )
    .select_from(queue.join(articles).join(feeds, articles.c.feed_id == feeds.c.id))
    .where(queue.c.article_id == bindparam("article_id"))
)


def count_html_words(html: str | None) -> int:
    return len(_TAG.sub(" ", html or "").split())


def is_likely_excerpt(item: QueuedItem) -> bool:
    """Return whether the item's feed text is not clearly longer than its feed's known excerpt."""
    excerpt_word_count = item.feed_excerpt_word_count or 0
    return count_html_words(item.feed_html) < MIN_FEED_TEXT_RATIO * excerpt_word_count


def record_excerpt_length(connection: Connection, item: QueuedItem, page_word_count: int) -> None:
    """Record whether the item's feed text proved to be an excerpt of its complete page."""
    word_count = count_html_words(item.feed_html)
    if word_count < MIN_FEED_TEXT_WORDS:
        return
    update_feed = update(feeds).where(feeds.c.id == item.feed_id)
    if page_word_count >= MIN_FEED_TEXT_RATIO * word_count:
        connection.execute(update_feed.values(excerpt_word_count=word_count))
    # A feed of excerpts has its short articles whole, so only a longer text is counterevidence.
    elif item.feed_excerpt_word_count and not is_likely_excerpt(item):
        connection.execute(update_feed.values(excerpt_word_count=None))


def get_due_pages(connection: Connection, max_delay: timedelta) -> list[tuple[int, str]]:
    """Return the id and URL of each due item, untried ones first.

    A retry time more than `max_delay` ahead was set by a wrong clock, and is ignored.
    """
    now = get_utc_now()
    is_waiting = queue.c.retry_at.between(now, now + max_delay)
    query = select(*articles.c["id", "url"]).join_from(queue, articles)
    query = query.where(queue.c.retry_at.is_(None) | ~is_waiting)
    rows = connection.execute(query.order_by(queue.c.attempts, articles.c.id))
    return [(article_id, url) for article_id, url in rows]


def get_queued_item(connection: Connection, article_id: int) -> QueuedItem | None:
    row = connection.execute(_SELECT_ITEM, {"article_id": article_id}).first()
    return QueuedItem(**row._asdict()) if row else None


def requeue_page(connection: Connection, article_id: int, **queue_columns: Any) -> None:
    """Make the page due, with all its attempts. A stored text stays until a fuller one comes."""
    columns = {"attempts": 0, "retry_at": None} | queue_columns
    upsert = insert(queue).values(article_id=article_id, **columns)
    connection.execute(upsert.on_conflict_do_update(["article_id"], set_=columns))
    is_unstored = (articles.c.id == article_id) & (articles.c.state != ArticleState.STORED)
    connection.execute(update(articles).where(is_unstored).values(state=ArticleState.PENDING_RETRY))


def record_deferral(connection: Connection, article_id: int, reason: str) -> None:
    is_pending = (articles.c.id == article_id) & (articles.c.state == ArticleState.PENDING_RETRY)
    connection.execute(update(articles).where(is_pending).values(detail=reason))
