"""The stored feeds and queue items that the store returns."""

from datetime import datetime
from typing import NamedTuple


class StoredFeed(NamedTuple):
    """A row of `feeds`. docs/database.md describes the columns."""

    id: int
    url: str
    outlet_id: int | None
    resolved_url: str | None
    etag: str | None
    last_modified: str | None
    body_hash: str | None
    item_hashes: list[int] | None
    entry_hashes: list[str] | None
    last_full_read: datetime | None
    last_success: datetime | None
    last_new_item: datetime | None
    newest_published: datetime | None
    turned_over: datetime | None
    failures: int
    failing_since: datetime | None
    error: str | None
    error_is_lasting: bool
    retry_at: datetime | None
    moved_to: str | None


class QueuedItem(NamedTuple):
    """An item's columns of `articles` and `queue`, and its feed's as `feed_*`."""

    id: int
    outlet_id: int
    url: str
    site: str
    title: str
    published: datetime
    published_source: str
    first_seen: datetime
    state: str
    detail: str
    text_hash: str | None
    source_url: str | None
    attempts: int
    predecessor_id: int | None
    prefers_page_date: bool
    superseded: bool
    feed_html: str | None
    feed_id: int
    feed_url: str
    feed_final_url: str | None
    feed_home_url: str | None
    feed_outlet_id: int | None
    feed_excerpt_word_count: int | None
