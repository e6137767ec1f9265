"""The health of each feed: whether it is failing, stale, or gives no articles."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TextIO

from sqlalchemy import Connection

from kcdwatch.io.status_text import format_status_counts
from kcdwatch.report.render.console import DefinitionList, create_console, make_plain_text
from kcdwatch.store.feed_health import (
    MIN_ITEM_COUNT,
    RecentItems,
    get_listed_feeds,
    get_recent_items,
)
from kcdwatch.store.fetch_types import StoredFeed
from kcdwatch.types import ArticleState, get_utc_now, is_within
from kcdwatch.urls import strip_credentials

MAX_TOLERATED_FAILURES = 2
STALE_AFTER = timedelta(days=30)
TURNOVER_WARNING_DURATION = timedelta(days=1)
MAX_FETCH_AGE = timedelta(days=3)

_ARTICLE_STATES = {ArticleState.STORED, ArticleState.DUPLICATE}


@dataclass(frozen=True)
class FeedHealth:
    feed: StoredFeed
    outlet: str | None
    state_counts: dict[str, int]
    problems: list[str]


def get_feed_health(connection: Connection) -> list[FeedHealth]:
    return [
        FeedHealth(
            feed, outlet, state_counts, _find_problems(feed, get_recent_items(connection, feed.id))
        )
        for feed, outlet, state_counts in get_listed_feeds(connection)
    ]


def _find_problems(feed: StoredFeed, recent_items: RecentItems) -> list[str]:
    problems = []
    is_permanent = feed.error_is_lasting or not feed.last_success
    if feed.error and (is_permanent or feed.failures > MAX_TOLERATED_FAILURES):
        problems.append(f"failing since {_format_time(feed.failing_since)}")
    elif feed.last_success and get_utc_now() - feed.last_success > MAX_FETCH_AGE:
        problems.append(
            f"not read since {_format_time(feed.last_success)}: is fetch still being run?"
        )
    if feed.last_success and not feed.last_new_item:
        problems.append("it has never had an item")
    elif (
        feed.last_success
        and feed.newest_published
        and feed.last_success - feed.newest_published > STALE_AFTER
    ):
        problems.append(f"stale: its newest item is from {feed.newest_published:%Y-%m-%d}")
    if is_within(feed.turned_over, get_utc_now(), TURNOVER_WARNING_DURATION):
        problems.append(
            f"it turned over completely between two runs ({_format_time(feed.turned_over)}), "
            "so items were probably missed: fetch more often"
        )
    states = recent_items.states
    if len(states) >= MIN_ITEM_COUNT and _ARTICLE_STATES.isdisjoint(states):
        problems.append(f"none of its latest {len(states)} items gave an article")
    if recent_items.is_mostly_refused:
        problems.append(recent_items.format_refusals())
    return problems


def _format_time(time: datetime | None) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC" if time else "never"


def write_health(feeds: list[FeedHealth], stream: TextIO) -> None:
    console = create_console(stream)
    for health in feeds:
        feed = health.feed
        item_count = sum(health.state_counts.values())
        article_count = sum(health.state_counts.get(state, 0) for state in _ARTICLE_STATES)
        coverage = f"{article_count} of {item_count} items gave an article"
        heading = f"{health.outlet or ''} {strip_credentials(feed.url)}".strip()
        console.print(make_plain_text(heading, "bold"), soft_wrap=True)
        lines = {
            "Status": health.problems or ["ok" if feed.last_success else "not read yet"],
            "Moved": [f"permanently (301) to {feed.moved_to}"] if feed.moved_to else [],
            "Last success": [_format_time(feed.last_success)],
            "Last new item": [_format_time(feed.last_new_item)],
            "Error": [f"{feed.error} ({feed.failures} in a row)"] if feed.error else [],
            "Coverage": [coverage if item_count else "no items"],
            "Items": [format_status_counts(health.state_counts)] if item_count else [],
        }
        console.print(DefinitionList(lines))
