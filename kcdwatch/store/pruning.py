"""Select and delete what `prune` removes, which never includes labels, cues or walks."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from sqlalchemy import (
    ColumnElement,
    Connection,
    LargeBinary,
    delete,
    exists,
    false,
    func,
    select,
    update,
)

from kcdwatch.store import search
from kcdwatch.store.labels import MODEL_ERROR
from kcdwatch.store.schema import articles, labels, models, paragraphs, servers
from kcdwatch.types import ArticleState, get_utc_now


@dataclass(frozen=True)
class PruneEstimate:
    article_count: int
    # Old articles whose text is kept, because the model has not processed them.
    unclassified_count: int
    text_bytes: int
    # Expired robots.txt files, and free pages.
    other_bytes: int


def _build_old_text_condition(before: date | None) -> ColumnElement[bool]:
    if before is None:
        return false()
    has_text = exists().where(paragraphs.c.article_id == articles.c.id).correlate(articles)
    return (articles.c.published < datetime.combine(before, time.min, UTC)) & has_text


def _build_processed_condition(model_identity: str) -> ColumnElement[bool]:
    """Another model's label does not count: without its text, the article would leave reports."""
    has_label = exists().where(
        labels.c.article_id == articles.c.id,
        labels.c.model_id == models.c.id,
        models.c.identity == model_identity,
        labels.c.status != MODEL_ERROR,
    )
    return has_label | (articles.c.state != ArticleState.STORED)


def _build_expired_host_condition() -> ColumnElement[bool]:
    now = get_utc_now()
    return (servers.c.robots_read.is_(None) | (servers.c.robots_read < now - timedelta(days=1))) & (
        servers.c.wait_until.is_(None) | (servers.c.wait_until < now)
    )


def estimate_prunable(
    connection: Connection, model_identity: str, text_before: date | None
) -> PruneEstimate:
    def count_bytes(column: ColumnElement[str], condition: ColumnElement[bool]) -> int:
        query = select(func.sum(func.length(column.cast(LargeBinary)))).where(condition)
        return connection.scalar(query) or 0

    def count_articles(condition: ColumnElement[bool]) -> int:
        return connection.execute(select(func.count(articles.c.id)).where(condition)).scalar_one()

    is_old = _build_old_text_condition(text_before)
    is_prunable = is_old & _build_processed_condition(model_identity)
    prunable_ids = select(articles.c.id).where(is_prunable)
    article_count = count_articles(is_prunable)
    free_query = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
    return PruneEstimate(
        article_count=article_count,
        unclassified_count=count_articles(is_old) - article_count,
        text_bytes=count_bytes(paragraphs.c.text, paragraphs.c.article_id.in_(prunable_ids)),
        other_bytes=count_bytes(servers.c.robots, _build_expired_host_condition())
        + connection.exec_driver_sql(free_query).scalar_one(),
    )


def delete_prunable(connection: Connection, model_identity: str, text_before: date | None) -> None:
    is_prunable = _build_old_text_condition(text_before) & _build_processed_condition(
        model_identity
    )
    connection.execute(update(articles).where(is_prunable).values(pruned=True))
    pruned_ids = select(articles.c.id).where(articles.c.pruned)
    connection.execute(delete(paragraphs).where(paragraphs.c.article_id.in_(pruned_ids)))
    search.optimize_indexes(connection)
    connection.execute(delete(servers).where(_build_expired_host_condition()))
