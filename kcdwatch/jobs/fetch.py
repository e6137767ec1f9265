"""Fetch new articles from the listed feeds."""

import asyncio
import logging
from collections import Counter
from collections.abc import Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

from anyio.from_thread import start_blocking_portal

from kcdwatch.config import FetchSettings
from kcdwatch.errors import KcdwatchError
from kcdwatch.ingest.crawler import Crawler
from kcdwatch.ingest.feedlist import read_feed_list
from kcdwatch.ingest.parser_pool import ParserPool
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.io.terminal import show_progress
from kcdwatch.jobs.read_feeds import FeedCounts, FeedReader
from kcdwatch.jobs.read_pages import PageReader
from kcdwatch.jobs.results import FetchResult
from kcdwatch.store import feed_health, feeds, servers
from kcdwatch.store.database import Database
from kcdwatch.types import ArticleState, HostState, ListedFeed
from kcdwatch.urls import strip_credentials

logger = logging.getLogger(__name__)

# Slow feeds delay the pages of the others by this long at most.
FEED_BATCH_SECONDS = 2.0


class AllFeedsFailedError(KcdwatchError):
    pass


def fetch_articles(database_path: Path, feed_list: Path, settings: FetchSettings) -> FetchResult:
    listed_feeds, problems = read_feed_list(feed_list)
    with Database(database_path) as database, database.try_lock("fetch") as lock_acquired:
        if not lock_acquired:
            return FetchResult(skipped=True)
        if any(feed.url != strip_credentials(feed.url) for feed in listed_feeds):
            database.revoke_world_access()
        for problem in problems:
            logger.warning("%s", problem)
        feed_counts, state_counts = _run_coroutine(
            _fetch_feeds_and_pages(database, listed_feeds, str(feed_list.resolve()), settings)
        )
        _warn_of_refusals(database)
    logger.info(
        "Read %d of %d feeds: %d new items.%s",
        feed_counts.read,
        len(listed_feeds),
        feed_counts.new_items,
        f" Pages: {format_status_counts(state_counts)}." if state_counts else "",
    )
    if feed_counts.failed and not feed_counts.read:
        raise AllFeedsFailedError("Every feed failed. 'kcdwatch feeds' shows why.")
    status_counts = {state.value: count for state, count in state_counts.items()}
    return FetchResult(feed_counts.read, feed_counts.failed, feed_counts.new_items, status_counts)


def _run_coroutine[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run `coroutine` to its end, in another thread if this one has a loop, as in a notebook."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with start_blocking_portal() as portal:
            return portal.call(lambda: coroutine)
    return asyncio.run(coroutine)


async def _fetch_feeds_and_pages(
    database: Database, listed_feeds: list[ListedFeed], list_path: str, settings: FetchSettings
) -> tuple[FeedCounts, Counter[ArticleState]]:
    """What is unfinished after `settings.max_minutes` is left for the next run."""

    def save_host_state(host: str, state: HostState) -> None:
        with database.begin_write() as connection:
            servers.save_host_state(connection, host, state)

    with database.begin_write() as connection:
        stored_feeds = feeds.register_feeds(connection, listed_feeds, list_path)
        crawler = Crawler(settings, servers.load_host_states(connection), save_host_state)
    parser_pool = ParserPool()
    timeout = settings.max_minutes * 60
    batch_seconds = min(FEED_BATCH_SECONDS, timeout / 4)
    with show_progress("Fetching pages", None) as advance:
        feed_reader = FeedReader(database, crawler, parser_pool)
        page_reader = PageReader(database, crawler, parser_pool, advance)
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout), asyncio.TaskGroup() as task_group:
                    feed_reader.start(stored_feeds, task_group)
                    while feed_reader.tasks:
                        has_new_results = await feed_reader.record_finished(batch_seconds)
                        if has_new_results or not page_reader.started_ids:
                            page_reader.start_due_pages(task_group)
        except ExceptionGroup as group:
            # A full disk or an unusable proxy fails every task alike.
            raise group.exceptions[0] from None
    feed_reader.record_unfinished()
    return feed_reader.counts, page_reader.count_states()


def _warn_of_refusals(database: Database) -> None:
    with database.begin_write() as connection:
        new_refusals = feed_health.claim_refusal_warnings(connection)
    for feed_url, recent_items in new_refusals:
        logger.warning("Feed %s: %s.", strip_credentials(feed_url), recent_items.format_refusals())
