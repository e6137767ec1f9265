"""Count each outlet's articles by day."""

from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, and_, exists, func

from kcdwatch.store.labels import MODEL_ERROR
from kcdwatch.store.schema import articles, labels
from kcdwatch.store.selection import ArticleFilter
from kcdwatch.store.stories import ARTICLE_DAY
from kcdwatch.store.story_schema import story_articles
from kcdwatch.types import ArticleState

# The concatenation keeps SQLite from using the unselective index on `state`.
_STATE = articles.c.state + ""
_DAY_RANGE = date.max.toordinal() + 1


def _build_searchable_condition(article_filter: ArticleFilter) -> ColumnElement[bool]:
    """Match the articles that have what `article_filter`'s content filters are evaluated on."""
    conditions = [_STATE == ArticleState.STORED]
    if article_filter.terms:
        conditions.append(~articles.c.pruned)
    if article_filter.topics or article_filter.entities:
        conditions.append(labels.c.status != MODEL_ERROR)
    if article_filter.stories:
        conditions.append(exists().where(story_articles.c.article_id == articles.c.id))
    return and_(*conditions)


def count_output_by_day(connection: Connection, article_filter: ArticleFilter) -> NDArray[np.int64]:
    """Return rows of (outlet id, ARTICLE_DAY, items, searchable articles), ignoring the query."""
    unfiltered = replace(article_filter, topics=(), entities=(), terms=(), stories=())
    is_searchable = func.coalesce(_build_searchable_condition(article_filter), 0)
    return _count_by_day(connection, unfiltered, _STATE != ArticleState.DUPLICATE, is_searchable)


def count_matches_by_day(
    connection: Connection, article_filter: ArticleFilter
) -> NDArray[np.int64]:
    """Return rows of (outlet id, ARTICLE_DAY, searchable articles that pass `article_filter`)."""
    return _count_by_day(connection, article_filter, _build_searchable_condition(article_filter))


def _count_by_day(
    connection: Connection,
    article_filter: ArticleFilter,
    condition: ColumnElement[bool],
    *flags: ColumnElement[Any],
) -> NDArray[np.int64]:
    """Count the articles that meet `condition`, and those among them with each of `flags`."""
    # NumPy groups comma-separated integers faster than SQLite sorts rows for GROUP BY.
    key = articles.c.outlet_id * _DAY_RANGE + ARTICLE_DAY
    query = article_filter.build_query(*map(func.group_concat, (key, *flags))).where(condition)
    keys, *flag_columns = (
        np.fromstring(column or "", np.int64, sep=",") for column in connection.execute(query).one()
    )
    distinct_keys, indices, counts = np.unique(keys, return_inverse=True, return_counts=True)
    flag_counts = (np.bincount(indices, column).astype(np.int64) for column in flag_columns)
    return np.column_stack([*np.divmod(distinct_keys, _DAY_RANGE), counts, *flag_counts])
