"""Read which outlet covered which story, and when."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Integer, Select, exists, func, select

from kcdwatch.store.labels import CLASSIFIED
from kcdwatch.store.schema import articles, feeds, labels
from kcdwatch.store.selection import STATUS, ArticleFilter
from kcdwatch.store.stories import ARTICLE_DAY
from kcdwatch.store.story_schema import story_articles
from kcdwatch.types import ArticleState

# Leans are read as integers, which SQLite formats several times faster than floats.
LEAN_SCALE = 10**9
NO_LEAN = 2 * LEAN_SCALE


class AssignedArticle(NamedTuple):
    id: int
    outlet_id: int
    title: str
    url: str | None
    published: datetime
    # 0 if the article is undated.
    day: int
    status: str
    label_id: int | None
    lean: float | None


def _select_assigned(article_filter: ArticleFilter, *columns: Any) -> Select:
    return (
        article_filter.build_query(*columns)
        .join(story_articles, story_articles.c.article_id == articles.c.id)
        # The concatenation keeps SQLite from using the unselective index on `state`.
        .where(articles.c.state + "" == ArticleState.STORED)
    )


def get_coverage_columns(connection: Connection, article_filter: ArticleFilter) -> list[str]:
    """Return five comma-separated integer columns, with an element per assigned article.

    They are the story id or 0, the outlet id, ARTICLE_DAY, the scaled lean or NO_LEAN, and whether
    the model declined to label it. This is much faster than creating a Python row per article.
    """
    columns = (
        func.coalesce(story_articles.c.story_id, 0),
        articles.c.outlet_id,
        ARTICLE_DAY,
        func.coalesce((labels.c.lean * LEAN_SCALE).cast(Integer), NO_LEAN),
        func.coalesce(labels.c.status != CLASSIFIED, 0),
    )
    query = _select_assigned(article_filter, *map(func.group_concat, columns))
    return [column or "" for column in connection.execute(query).one()]


def get_matching_stories(connection: Connection, article_filter: ArticleFilter) -> Sequence[int]:
    query = _select_assigned(article_filter, story_articles.c.story_id).distinct()
    return connection.scalars(query.where(story_articles.c.story_id.is_not(None))).all()


def get_story_articles(
    connection: Connection, article_filter: ArticleFilter
) -> list[AssignedArticle]:
    query = _select_assigned(
        article_filter,
        *articles.c["id", "outlet_id", "title", "url", "published"],
        ARTICLE_DAY.label("day"),
        STATUS,
        labels.c.id.label("label_id"),
        labels.c.lean,
    )
    rows = connection.execute(query.order_by(labels.c.lean.nulls_last(), articles.c.id))
    return [AssignedArticle(**row._asdict()) for row in rows]


def count_unassigned_articles(connection: Connection, article_filter: ArticleFilter) -> int:
    query = article_filter.build_query(func.count()).where(
        ~exists().where(story_articles.c.article_id == articles.c.id),
        articles.c.state + "" == ArticleState.STORED,
    )
    return connection.execute(query).scalar_one()


def get_outage_starts(connection: Connection) -> dict[int, date]:
    """Return the day of a failing, listed feed's last success, by outlet id."""
    latest_outlet = (
        select(articles.c.outlet_id)
        .where(articles.c.feed_id == feeds.c.id)
        .order_by(articles.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    query = select(func.coalesce(feeds.c.outlet_id, latest_outlet), feeds.c.last_success).where(
        feeds.c.listed_in.is_not(None), feeds.c.failures > 0, feeds.c.last_success.is_not(None)
    )
    rows = connection.execute(query.order_by(feeds.c.last_success.desc()))
    return {outlet_id: last_success.date() for outlet_id, last_success in rows if outlet_id}
