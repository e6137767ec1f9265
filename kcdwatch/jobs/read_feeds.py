"""Read each feed, and queue its new items."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Any

from kcdwatch.errors import HostBackoffError, PermanentFetchError, TransientFetchError
from kcdwatch.ingest.crawler import Crawler
from kcdwatch.ingest.parser_pool import ParserPool
from kcdwatch.jobs.backoff import MAX_FEED_BACKOFF, compute_backoff
from kcdwatch.store import feeds
from kcdwatch.store.database import Database
from kcdwatch.store.fetch_types import StoredFeed
from kcdwatch.types import AdvertisedFeed, FeedItem, get_utc_now, is_within
from kcdwatch.urls import strip_credentials

logger = logging.getLogger(__name__)

# Some servers never change their ETag, so validators are omitted at this interval.
FULL_READ_INTERVAL = timedelta(hours=3)
# A feed that has failed for this long is reported even under --quiet.
FAILURE_WARNING_AGE = timedelta(days=1)


@dataclass
class FeedCounts:
    read: int = 0
    failed: int = 0
    new_items: int = 0


@dataclass(frozen=True)
class _FeedResult:
    # None if the feed has not changed.
    items: list[FeedItem] | None
    feed_columns: dict[str, Any]
    server_time: datetime | None = None


@dataclass
class FeedReader:
    database: Database
    crawler: Crawler
    parser_pool: ParserPool
    counts: FeedCounts = field(default_factory=FeedCounts)
    # The unrecorded feeds, in the list's order.
    tasks: dict[asyncio.Task[_FeedResult | Exception], StoredFeed] = field(default_factory=dict)

    def start(self, stored_feeds: Sequence[StoredFeed], task_group: asyncio.TaskGroup) -> None:
        # A host's feeds are requested in this order, so its dead ones delay no healthy one.
        tasks_by_id = {
            feed.id: task_group.create_task(self._try_read_feed(feed))
            for feed in sorted(stored_feeds, key=lambda feed: feed.failures)
        }
        self.tasks = {tasks_by_id[feed.id]: feed for feed in stored_feeds}

    async def record_finished(self, timeout: float) -> bool:
        """Wait up to `timeout` seconds for all feeds. Return whether any has finished."""
        finished, _ = await asyncio.wait(self.tasks, timeout=timeout)
        for task in [task for task in self.tasks if task in finished]:
            self._record_result(self.tasks.pop(task), task.result())
        return bool(finished)

    def record_unfinished(self) -> None:
        for task, feed in self.tasks.items():
            error = TransientFetchError("not read within max_minutes")
            self._record_result(feed, error if task.cancelled() else task.result())

    def _record_result(self, feed: StoredFeed, result: _FeedResult | Exception) -> None:
        url = strip_credentials(feed.url)
        if isinstance(result, _FeedResult):
            with self.database.begin_write() as connection:
                self.counts.new_items += feeds.record_success(
                    connection, feed, result.items, result.server_time, result.feed_columns
                )
            self.counts.read += 1
        elif isinstance(result, HostBackoffError):
            logger.info("Not reading %s now: %s", url, result)
            self.counts.failed += is_within(get_utc_now(), feed.retry_at, MAX_FEED_BACKOFF)
        else:
            backoff = compute_backoff(feed.failures + 1, MAX_FEED_BACKOFF)
            retry_at = get_utc_now() + backoff if backoff else None
            is_permanent = isinstance(result, PermanentFetchError)
            with self.database.begin_write() as connection:
                feeds.record_failure(connection, feed, str(result), is_permanent, retry_at)
            if feed.failing_since and get_utc_now() - feed.failing_since > FAILURE_WARNING_AGE:
                day = feed.failing_since.date()
                logger.warning("Feed %s has failed since %s: %s", url, day, result)
            else:
                logger.info("Feed %s failed: %s", url, result)
            self.counts.failed += 1

    async def _try_read_feed(self, feed: StoredFeed) -> _FeedResult | Exception:
        if is_within(get_utc_now(), feed.retry_at, MAX_FEED_BACKOFF):
            return HostBackoffError(
                f"it failed {feed.failures} times; next try at {feed.retry_at:%H:%M} UTC"
            )
        try:
            async with self.crawler.acquire_slot(feed.url, "feed"):
                return await self._read_feed(feed)
        except (PermanentFetchError, TransientFetchError) as error:
            return error

    async def _read_feed(self, feed: StoredFeed) -> _FeedResult:
        if feed.failures or not is_within(feed.last_full_read, get_utc_now(), FULL_READ_INTERVAL):
            # Start from the listed URL: a home page may advertise another feed by now.
            result = await self._download_feed(feed, feed.url, {})
            columns = result.feed_columns | {"last_full_read": get_utc_now()}
            return replace(result, feed_columns=columns)
        validators = {"If-None-Match": feed.etag, "If-Modified-Since": feed.last_modified}
        headers = {name: value for name, value in validators.items() if value}
        return await self._download_feed(feed, feed.resolved_url or feed.url, headers)

    async def _download_feed(
        self, feed: StoredFeed, url: str, headers: dict[str, str]
    ) -> _FeedResult:
        response = await self.crawler.fetch_feed(url, feed.url, headers)
        columns = {"final_url": strip_credentials(response.url), "moved_to": response.moved_to}
        if response.status == 304 and headers:
            return _FeedResult(None, columns)
        response.raise_for_status()
        if isinstance(response.truncation_error, PermanentFetchError):
            raise response.truncation_error
        columns |= {"resolved_url": url, "body_hash": sha256(response.body).hexdigest()}
        for column, header in (("etag", "etag"), ("last_modified", "last-modified")):
            # With validators, the request for the rest of a truncated feed would get a 304.
            columns[column] = None if response.truncation_error else response.headers.get(header)
        if columns["body_hash"] == feed.body_hash:
            return _FeedResult(None, columns)
        content_type = response.headers.get("content-type", "")
        try:
            parsed: list[FeedItem] | AdvertisedFeed = await self.parser_pool.run(
                "feeds", "read_feed", response.body, response.url, content_type
            )
        except PermanentFetchError as error:
            raise response.truncation_error or error from None
        if isinstance(parsed, list):
            return _FeedResult(parsed, columns, response.parse_server_time())
        if url != feed.url or parsed.url == url:
            raise PermanentFetchError(f"{strip_credentials(url)} is a web page, not a feed")
        return await self._download_feed(feed, parsed.url, {})
