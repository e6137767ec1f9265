"""Filter articles, joined to the labels of one model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, Select, case, func, select

from kcdwatch.store.articles import get_texts
from kcdwatch.store.schema import (
    articles,
    digests,
    imported_rows,
    labels,
    mentions,
    outlets,
    topics,
)
from kcdwatch.store.search import SearchTerm, build_match_condition
from kcdwatch.store.story_schema import story_articles
from kcdwatch.types import ArticleState, ArticleText

PENDING = "pending"
PRUNED = "pruned"
SUMMARY_BATCH_SIZE = 5000

STATUS = case(
    (articles.c.state != ArticleState.STORED, articles.c.state),
    (labels.c.status.is_not(None), labels.c.status),
    (articles.c.pruned, PRUNED),
    else_=PENDING,
).label("status")
# A fetched item without a date is dated by the fetch. The time of an import is no date.
IS_DATED = (articles.c.published_source != "first_seen") | articles.c.feed_id.is_not(None)


class ArticleLabel(NamedTuple):
    id: int
    url: str | None
    outlet: str
    status: str
    label: str | None


class ArticleDetail(NamedTuple):
    """The fields from `label_id` to `topic` are None where the model has not stored them."""

    id: int
    url: str | None
    title: str
    published: datetime
    published_source: str
    detail: str
    dated: bool
    shared_copy: bool
    metadata: dict[str, Any] | None
    outlet: str
    status: str
    label_id: int | None
    label: str | None
    probabilities: dict[str, float] | None
    lean: float | None
    p_hyperpartisan: float | None
    knowledge: str | None
    gate_logit: float | None
    topic: str | None
    story: int | None


@dataclass(frozen=True)
class ArticleFilter:
    """An article must have one of the outlets, topics and stories, and every entity and term."""

    # None if the model has never run.
    model: int | None
    outlets: Sequence[int] = ()
    # Inclusive UTC days.
    since: date | None = None
    until: date | None = None
    topics: Sequence[int] = ()
    entities: Sequence[int] = ()
    terms: Sequence[SearchTerm] = ()
    shared: bool | None = None
    stories: Sequence[int] = ()

    @property
    def has_content_filter(self) -> bool:
        return bool(self.topics or self.entities or self.terms or self.stories)

    def build_query(self, *columns: Any) -> Select:
        """Select `columns` of the matching articles, outer-joined to this model's labels."""
        is_model_label = (labels.c.article_id == articles.c.id) & (
            labels.c.model_id == (self.model or 0)
        )
        query = select(*columns).select_from(articles.outerjoin(labels, is_model_label))
        if self.outlets:
            query = query.where(articles.c.outlet_id.in_(self.outlets))
        if self.since or self.until:
            query = query.where(IS_DATED)
        if self.since:
            query = query.where(articles.c.published >= datetime.combine(self.since, time.min, UTC))
        if self.until:
            query = query.where(articles.c.published <= datetime.combine(self.until, time.max, UTC))
        if self.topics:
            query = query.where(labels.c.topic_id.in_(self.topics))
        if self.shared is not None:
            query = query.where(articles.c.shared == self.shared)
        if self.stories:
            is_member = story_articles.c.story_id.in_(self.stories)
            query = query.where(
                articles.c.id.in_(select(story_articles.c.article_id).where(is_member))
            )
        for entity in self.entities:
            mentioning_labels = select(mentions.c.label_id).where(mentions.c.entity_id == entity)
            query = query.where(labels.c.id.in_(mentioning_labels))
        return query.where(*map(build_match_condition, self.terms))


def iter_summary_rows(
    connection: Connection, article_filter: ArticleFilter
) -> Iterator[Sequence[Row]]:
    """Yield batches of the classified articles' digests, ordered by outlet.

    A row is (outlet id, day or 0, story id or 0, label id, summary, mentions).
    """
    day = digests.c.day
    query = select(
        digests.c.outlet_id,
        day * digests.c.dated,
        func.coalesce(digests.c.story_id, 0),
        *digests.c["label_id", "summary", "mentions"],
    ).where(
        digests.c.model_id == (article_filter.model or 0),
        # An explicit outlet list lets SQLite seek the day range in the primary key.
        digests.c.outlet_id.in_(article_filter.outlets or select(outlets.c.id)),
        day.between(
            (article_filter.since or date.min).toordinal(),
            (article_filter.until or date.max).toordinal(),
        ),
    )
    if article_filter.since or article_filter.until:
        query = query.where(digests.c.dated)
    if article_filter.has_content_filter or article_filter.shared is not None:
        # "+ 0" keeps the scan in primary key order, which avoids a sort.
        query = query.where((digests.c.label_id + 0).in_(article_filter.build_query(labels.c.id)))
    return connection.execute(query.order_by(*digests.primary_key)).partitions(SUMMARY_BATCH_SIZE)


def get_label_rows(
    connection: Connection, article_filter: ArticleFilter, article_ids: Sequence[int]
) -> list[ArticleLabel]:
    query = article_filter.build_query(
        *articles.c["id", "url"], outlets.c.name.label("outlet"), STATUS, labels.c.label
    ).join(outlets, outlets.c.id == articles.c.outlet_id)
    rows = connection.execute(query.where(articles.c.id.in_(article_ids)))
    return [ArticleLabel(*row) for row in rows]


def iter_article_rows(
    connection: Connection, article_filter: ArticleFilter, only: int | None = None
) -> Iterator[tuple[ArticleDetail, ArticleText]]:
    """Yield the matching articles by id, except duplicates, or just the article with id `only`."""
    query = article_filter.build_query(
        *articles.c["id", "url", "title", "published", "published_source", "detail"],
        IS_DATED.label("dated"),
        articles.c.shared.label("shared_copy"),
        imported_rows.c.metadata,
        outlets.c.name.label("outlet"),
        STATUS,
        labels.c.id.label("label_id"),
        *labels.c["label", "probabilities", "lean", "p_hyperpartisan", "knowledge", "gate_logit"],
        topics.c.name.label("topic"),
        select(story_articles.c.story_id)
        .where(story_articles.c.article_id == articles.c.id)
        .scalar_subquery()
        .label("story"),
    )
    query = query.join(outlets, outlets.c.id == articles.c.outlet_id).order_by(articles.c.id)
    query = query.outerjoin(imported_rows, imported_rows.c.article_id == articles.c.id)
    query = query.outerjoin(topics, topics.c.id == labels.c.topic_id)
    is_requested = (
        articles.c.state != ArticleState.DUPLICATE if only is None else articles.c.id == only
    )
    for rows in connection.execute(query.where(is_requested)).partitions(200):
        texts = get_texts(connection, [row.id for row in rows])
        yield from ((ArticleDetail(*row), texts[row.id]) for row in rows)
