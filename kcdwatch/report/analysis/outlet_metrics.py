"""The topics, entities, cues, walks and extreme articles of one outlet."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from kcdwatch.report.analysis.aggregates import OutletAggregate
from kcdwatch.report.analysis.statistics import (
    IntArray,
    compute_wilson_interval,
    estimate_mean_lean,
)
from kcdwatch.report.types import (
    CueStats,
    EntityStats,
    ExtremeArticle,
    Passage,
    TopicStats,
)
from kcdwatch.store import lookup
from kcdwatch.types import TENSES

PASSAGE_COUNT = 3


@dataclass(frozen=True)
class TopKSelector:
    """Selects an outlet's `count` most frequent topics or entities, plus the `common` ids."""

    names: Mapping[int, str]
    count: int | None
    common: Collection[int] = ()

    def select_indices(self, ids: IntArray, counts: np.ndarray) -> list[int]:
        """Return the selected indices into `ids`, in descending order of `counts`."""
        order = np.argsort(-counts, kind="stable")
        order = order[ids[order] > 0]
        is_selected = (ids[order, None] == [*self.common]).any(1)
        is_selected[: self.count] = True
        return order[is_selected].tolist()


def compute_share(numerator: float | np.number, denominator: float | np.number) -> float | None:
    return float(numerator / denominator) if denominator else None


def compute_cue_stats(counts: IntArray) -> CueStats:
    nodes, negative, article_passages, *tenses = counts.tolist()
    shares = {tense: count / nodes for tense, count in zip(TENSES, tenses, strict=True) if nodes}
    return CueStats(
        nodes, compute_share(negative, nodes), compute_share(article_passages, nodes), shares
    )


def compute_topic_stats(aggregate: OutletAggregate, selector: TopKSelector) -> list[TopicStats]:
    sample = aggregate.sample
    counts = np.bincount(sample.topic)
    topic_ids = np.flatnonzero(counts)
    ids = topic_ids[selector.select_indices(topic_ids, counts[topic_ids])]
    sample = sample.select_rows(np.isin(sample.topic, ids, kind="table"))
    rows = estimate_mean_lean(sample, sample.topic).get_rows()
    return [TopicStats(*rows[name_id], selector.names[name_id]) for name_id in ids.tolist()]


def compute_entity_stats(aggregate: OutletAggregate, selector: TopKSelector) -> list[EntityStats]:
    indices = selector.select_indices(aggregate.entities.ids, aggregate.entities.sums[0])
    articles, paragraphs, negative, squared_counts = aggregate.entities.sums[:, indices]
    shares = negative / paragraphs
    # An article's paragraphs are correlated, so the trials are the effective article count (Kish).
    low, high = compute_wilson_interval(shares, paragraphs**2 / squared_counts)
    excess_shares = shares - (compute_share(aggregate.cues[1], aggregate.cues[0]) or 0)
    names = [selector.names[name_id] for name_id in aggregate.entities.ids[indices].tolist()]
    columns = (articles.astype(int), paragraphs.astype(int), shares, low, high, excess_shares)
    return list(map(EntityStats, names, *(column.tolist() for column in columns)))


def find_extreme_articles(
    connection: Connection, aggregates: Mapping[int, OutletAggregate], direction: int, count: int
) -> dict[int, list[ExtremeArticle]]:
    """Return each outlet's `count` largest leans in `direction`: -1 for left, 1 for right."""
    days_by_label = {}
    for outlet, aggregate in aggregates.items():
        strength = direction * aggregate.sample.lean
        indices = np.flatnonzero(strength > 0)
        if len(indices) > count:
            indices = indices[np.argpartition(-strength[indices], count)[:count]]
        indices = indices[np.argsort(-strength[indices])]
        ids, days = aggregate.label_ids[indices].tolist(), aggregate.sample.day[indices].tolist()
        days_by_label[outlet] = dict(zip(ids, days, strict=True))
    label_ids = [label_id for label_days in days_by_label.values() for label_id in label_days]
    rows = lookup.get_headlines(connection, label_ids)
    passages = lookup.get_top_passages(connection, label_ids, direction, PASSAGE_COUNT)

    def build_article(label_id: int, day: int) -> ExtremeArticle:
        row = rows[label_id]
        article_passages = [
            Passage(passage.paragraph, passage.pull, passage.text) for passage in passages[label_id]
        ]
        published = row.published.date() if day else None
        return ExtremeArticle(row.id, row.title, row.url, published, row.lean, article_passages)

    return {
        outlet: [build_article(*pair) for pair in label_days.items()]
        for outlet, label_days in days_by_label.items()
    }
