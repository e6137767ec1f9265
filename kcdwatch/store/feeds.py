"""Feeds: which are listed, and the result of each read."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from hashlib import blake2b
from typing import Any
from zlib import crc32

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from kcdwatch.store.feed_items import ItemRecorder, estimate_current_time
from kcdwatch.store.fetch_types import StoredFeed
from kcdwatch.store.outlet_changes import follow_feed_rename, has_aliases
from kcdwatch.store.outlets import SITE_PREFIX, get_or_create_outlet
from kcdwatch.store.schema import articles, feeds, outlets
from kcdwatch.types import FeedItem, ListedFeed, get_utc_now


def register_feeds(
    connection: Connection, listed_feeds: Sequence[ListedFeed], list_path: str
) -> list[StoredFeed]:
    """Record the current content of the list at `list_path`, and return its feeds in order."""
    connection.execute(update(feeds).where(feeds.c.listed_in == list_path).values(listed_in=None))
    old_outlet_ids = dict(connection.execute(select(feeds.c.url, feeds.c.outlet_id)).all())
    new_ids_by_old_id: defaultdict[int, set[int | None]] = defaultdict(set)
    last_outlet_id = connection.scalar(select(outlets.c.id).order_by(outlets.c.id.desc())) or 0
    stored_feeds = []
    for feed in listed_feeds:
        outlet_id = get_or_create_outlet(connection, feed.outlet, "") if feed.outlet else None
        columns = {"outlet_id": outlet_id, "listed_in": list_path}
        upsert = insert(feeds).values(url=feed.url, **columns)
        upsert = upsert.on_conflict_do_update(["url"], set_=columns)
        row = connection.execute(upsert.returning(*feeds.c[StoredFeed._fields])).one()
        stored_feeds.append(StoredFeed(*row))
        if feed.outlet and outlet_id and not has_aliases(connection, outlet_id):
            # Only the spelling can differ here: "daily kos" to "Daily Kos".
            is_named = (outlets.c.id == outlet_id) & ~outlets.c.key.startswith(SITE_PREFIX)
            connection.execute(update(outlets).where(is_named).values(name=feed.outlet))
        if (old_id := old_outlet_ids.get(feed.url, outlet_id)) != outlet_id:
            _move_articles(connection, row.id, outlet_id)
            if old_id:
                new_ids_by_old_id[old_id].add(outlet_id)
    for old_id, new_ids in new_ids_by_old_id.items():
        if len(new_ids) == 1 and (new_id := new_ids.pop()):
            follow_feed_rename(connection, old_id, new_id, is_new=new_id > last_outlet_id)
    return stored_feeds


def _move_articles(connection: Connection, feed_id: int, outlet_id: int | None) -> None:
    """Move the feed's articles, except those attributed to the publisher in their <source>."""
    is_movable = (articles.c.feed_id == feed_id) & articles.c.source_url.is_(None)
    for site in connection.scalars(select(articles.c.site).where(is_movable).distinct()).all():
        new_id = outlet_id or get_or_create_outlet(connection, None, site)
        statement = update(articles).where(is_movable, articles.c.site == site)
        connection.execute(statement.values(outlet_id=new_id))


def record_success(
    connection: Connection,
    feed: StoredFeed,
    items: Sequence[FeedItem] | None,
    server_time: datetime | None,
    feed_columns: dict[str, Any],
) -> int:
    """Store the validators in `feed_columns`, and any `items`. Return the number of new items.

    One transaction holds both, so a crash cannot leave a 304 in place of items never stored.
    """
    columns = feed_columns | {"last_success": get_utc_now(), "failures": 0}
    columns |= {"error_is_lasting": False, "failing_since": None, "error": None, "retry_at": None}
    is_feed = feeds.c.id == feed.id
    if items:
        # Attribution reads it.
        connection.execute(update(feeds).where(is_feed).values(home_url=items[0].home_url))
    new_count = _record_items(connection, feed, items, server_time, columns) if items else 0
    connection.execute(update(feeds).where(is_feed).values(columns))
    return new_count


def _record_items(
    connection: Connection,
    feed: StoredFeed,
    items: Sequence[FeedItem],
    server_time: datetime | None,
    columns: dict[str, Any],
) -> int:
    """Record the entries that changed since the last read, and add the feed's new `columns`."""
    dates = [item.published for item in items if item.published]
    now = estimate_current_time(server_time, max(dates, default=feed.newest_published))
    recorder = ItemRecorder(
        connection, feed, now, max(now, server_time or feed.last_success or now)
    )
    entries = {_hash_entry(item): item for item in items}
    old_entries = set(feed.entry_hashes or ())
    new_count = sum(
        recorder.record_item(item) for h, item in entries.items() if h not in old_entries
    )
    keys, old_keys = {crc32(item.key.encode()) for item in items}, set(feed.item_hashes or ())
    if new_count or keys - old_keys:
        newest = max(min(item.published or now, recorder.max_date) for item in items)
        columns |= {"last_new_item": now, "newest_published": newest}
    if old_keys and keys.isdisjoint(old_keys):
        columns["turned_over"] = get_utc_now()
    columns |= {"item_hashes": sorted(keys), "entry_hashes": sorted(entries)}
    return new_count


def _hash_entry(item: FeedItem) -> str:
    fields = (item.key, item.guid, item.title, str(item.published), len(item.html or ""))
    return blake2b(repr(fields).encode(), digest_size=8).hexdigest()


def record_failure(
    connection: Connection,
    feed: StoredFeed,
    error: str,
    is_permanent: bool,
    retry_at: datetime | None,
) -> None:
    now = get_utc_now()
    columns = {
        "failures": feed.failures + 1,
        "failing_since": min(feed.failing_since or now, now),
        "error": error,
        "error_is_lasting": is_permanent,
        "retry_at": retry_at,
    }
    connection.execute(update(feeds).where(feeds.c.id == feed.id).values(columns))
