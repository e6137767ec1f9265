"""Count the articles that a model's digests do not cover."""

from dataclasses import replace
from typing import NamedTuple

from sqlalchemy import Connection, exists, func, select

from kcdwatch.store.labels import CLASSIFIED
from kcdwatch.store.schema import articles, labels, models
from kcdwatch.store.selection import IS_DATED, STATUS, ArticleFilter
from kcdwatch.types import ArticleState

_OTHER_LABELS = labels.alias("other")
_LABELLED_BY_OTHER = (_OTHER_LABELS.c.article_id == articles.c.id) & (
    _OTHER_LABELS.c.status == CLASSIFIED
)


class StatusCount(NamedTuple):
    outlet_id: int
    status: str
    articles: int
    shared: int
    other_model_only: int


class ModelUsage(NamedTuple):
    identity: str
    classified: int


def count_statuses(connection: Connection, article_filter: ArticleFilter) -> list[StatusCount]:
    """Count items, shared copies and items with only another model's label, by outlet and status.

    Classified articles that are not shared copies are excluded: the digests count them faster.
    """
    has_other_label_only = labels.c.id.is_(None) & exists().where(_LABELLED_BY_OTHER)
    query = article_filter.build_query(
        articles.c.outlet_id,
        STATUS,
        func.count().label("articles"),
        func.count().filter(articles.c.shared).label("shared"),
        func.count().filter(has_other_label_only).label("other_model_only"),
    )
    is_counted_here = articles.c.shared | labels.c.status.is_distinct_from(CLASSIFIED)
    # "+ 0" forces a sequential scan instead of random access through the outlet index.
    query = query.where(is_counted_here).group_by(articles.c.outlet_id + 0, STATUS)
    return [StatusCount(*row) for row in connection.execute(query)]


def has_other_models(connection: Connection, article_filter: ArticleFilter) -> bool:
    return bool(
        connection.scalar(select(exists().where(models.c.id != (article_filter.model or 0))))
    )


def find_most_used_other_model(
    connection: Connection, article_filter: ArticleFilter
) -> ModelUsage | None:
    """Return the other model with the most labels on these articles."""
    count = func.count().label("classified")
    query = (
        article_filter.build_query(models.c.identity, count)
        .join(
            _OTHER_LABELS,
            _LABELLED_BY_OTHER & (_OTHER_LABELS.c.model_id != (article_filter.model or 0)),
        )
        .join(models, models.c.id == _OTHER_LABELS.c.model_id)
    )
    row = connection.execute(query.group_by(models.c.id).order_by(count.desc())).first()
    return ModelUsage(*row) if row else None


def get_outlets_to_relabel(connection: Connection, article_filter: ArticleFilter) -> set[int]:
    """Return the outlets with unpruned articles that have only another model's label."""
    query = article_filter.build_query(articles.c.outlet_id + 0).where(
        labels.c.id.is_(None), ~articles.c.pruned, exists().where(_LABELLED_BY_OTHER)
    )
    return set(connection.scalars(query.distinct()))


def count_pruned_articles(connection: Connection, article_filter: ArticleFilter) -> int:
    query = article_filter.build_query(func.count()).where(
        articles.c.pruned, articles.c.state == ArticleState.STORED
    )
    return connection.execute(query).scalar_one()


def count_undated_articles(connection: Connection, article_filter: ArticleFilter) -> int:
    """Count the articles that `article_filter` excludes only because they have no date."""
    query = replace(article_filter, since=None, until=None).build_query(func.count())
    condition = ~IS_DATED & (articles.c.state != ArticleState.DUPLICATE)
    return connection.execute(query.where(condition)).scalar_one()
