"""The rows from which each feed's health is judged."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, bindparam, func, select, update

from kcdwatch.store.fetch_types import StoredFeed
from kcdwatch.store.schema import articles, feeds, outlets
from kcdwatch.types import ArticleState, get_utc_now

RECENT_ITEM_COUNT = 30
# Fewer items are too few to judge a feed by.
MIN_ITEM_COUNT = 5
# An item that has been pending for this long counts as giving no article.
MAX_PENDING_AGE = timedelta(days=1)

_SELECT_RECENT = (
    select(*articles.c["state", "refused", "detail"])
    .where(
        articles.c.feed_id == bindparam("feed_id"),
        (articles.c.state != ArticleState.PENDING_RETRY)
        | articles.c.refused
        | (articles.c.first_seen < bindparam("cutoff")),
    )
    .order_by(articles.c.id.desc())
    .limit(RECENT_ITEM_COUNT)
)


@dataclass(frozen=True)
class RecentItems:
    states: list[str]
    # The reason for each item whose page was refused.
    refusals: list[str]

    @property
    def is_mostly_refused(self) -> bool:
        return len(self.states) >= MIN_ITEM_COUNT and 2 * len(self.refusals) > len(self.states)

    def format_refusals(self) -> str:
        [(reason, _)] = Counter(self.refusals).most_common(1)
        return f"{len(self.refusals)} of its latest {len(self.states)} pages were refused: {reason}"


def get_recent_items(connection: Connection, feed_id: int) -> RecentItems:
    parameters = {"feed_id": feed_id, "cutoff": get_utc_now() - MAX_PENDING_AGE}
    rows = connection.execute(_SELECT_RECENT, parameters).all()
    refusals = [row.detail for row in rows if row.refused and row.state != ArticleState.STORED]
    return RecentItems([row.state for row in rows], refusals)


def get_listed_feeds(connection: Connection) -> list[tuple[StoredFeed, str | None, dict[str, int]]]:
    """Return each listed feed, with its outlet's name, and its number of items by state."""
    state_counts: defaultdict[int, dict[str, int]] = defaultdict(dict)
    columns = (articles.c.feed_id, articles.c.state)
    for feed_id, state, count in connection.execute(
        select(*columns, func.count()).group_by(*columns)
    ):
        state_counts[feed_id][state] = count
    query = select(outlets.c.name, *feeds.c[StoredFeed._fields]).outerjoin_from(feeds, outlets)
    rows = connection.execute(query.where(feeds.c.listed_in.is_not(None)).order_by(feeds.c.id))
    return [(StoredFeed(*row[1:]), row.name, state_counts[row.id]) for row in rows]


def claim_refusal_warnings(connection: Connection) -> list[tuple[str, RecentItems]]:
    """Return the URL and items of each feed that has become mostly refused since the last call."""
    warnings = []
    query = select(*feeds.c["id", "url", "refusal_warned"]).where(feeds.c.listed_in.is_not(None))
    for feed in connection.execute(query).all():
        recent_items = get_recent_items(connection, feed.id)
        is_refused = recent_items.is_mostly_refused
        if is_refused != feed.refusal_warned:
            is_feed = feeds.c.id == feed.id
            connection.execute(update(feeds).where(is_feed).values(refusal_warned=is_refused))
            if is_refused:
                warnings.append((feed.url, recent_items))
    return warnings
