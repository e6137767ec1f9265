"""Aggregate the digests by outlet."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

import numpy as np
from sqlalchemy import Connection

from kcdwatch.report.analysis.statistics import FloatArray, IntArray, LeanSample
from kcdwatch.store.label_summaries import MENTION_LAYOUT, SUMMARY_LAYOUT
from kcdwatch.store.selection import ArticleFilter, iter_summary_rows
from kcdwatch.types import TENSES

_SUMMARY_DTYPE, _MENTION_DTYPE = (
    np.dtype([(name, f"<{code}", (length,) * (length > 1)) for name, code, length in layout])
    for layout in (SUMMARY_LAYOUT, MENTION_LAYOUT)
)

# The outlet id, then its articles' days, story ids, label ids, summaries and mentions.
SummaryChunk = tuple[int, IntArray, IntArray, IntArray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class GroupedSums:
    """Sums by id: `sums` has a column for each of the sorted `ids`."""

    ids: IntArray
    sums: FloatArray

    @classmethod
    def from_weights(cls, ids: IntArray, *weights: np.ndarray) -> "GroupedSums":
        """Sum each array of `weights` by id. Ids whose first sum is zero are dropped."""
        sums = np.array([np.bincount(ids, weight) for weight in weights], np.float64)
        present_ids = np.flatnonzero(sums[0])
        return cls(present_ids, sums[:, present_ids])

    @classmethod
    def merge_sums(cls, chunks: Iterable["GroupedSums"]) -> "GroupedSums":
        ids, sums = zip(*((chunk.ids, chunk.sums) for chunk in chunks), strict=True)
        return cls.from_weights(np.concatenate(ids), *np.hstack(sums))

    def select_largest(self, count: int) -> "GroupedSums":
        """Return the `count` ids with the largest first sum, in descending order."""
        indices = np.argsort(-self.sums[0], kind="stable")[:count]
        return GroupedSums(self.ids[indices], self.sums[:, indices])


@dataclass(frozen=True)
class OutletAggregate:
    """One outlet's classified articles."""

    sample: LeanSample
    label_ids: IntArray
    # The article count of each label.
    labels: GroupedSums
    # The sums of the SUMMARY_LAYOUT fields with these names.
    hyperpartisan: IntArray
    cues: IntArray
    # Sums of articles, paragraphs, negative paragraphs, and squared paragraph counts.
    entities: GroupedSums
    walks: GroupedSums


def aggregate_outlets(
    connection: Connection, article_filter: ArticleFilter
) -> dict[int, OutletAggregate]:
    return {
        outlet: aggregate_rows(chunks)
        for outlet, chunks in groupby(
            iter_summary_chunks(connection, article_filter), itemgetter(0)
        )
    }


def iter_summary_chunks(
    connection: Connection, article_filter: ArticleFilter
) -> Iterator[SummaryChunk]:
    """Yield at most one batch of one outlet's articles at a time, which bounds the memory."""
    for rows in iter_summary_rows(connection, article_filter):
        outlets, days, stories, labels, summaries, mentions = zip(*rows, strict=True)
        start = 0
        for outlet, outlet_group in groupby(outlets):
            outlet_rows = slice(start, start := start + len(list(outlet_group)))
            yield (
                outlet,
                np.array(days[outlet_rows]),
                np.array(stories[outlet_rows]),
                np.array(labels[outlet_rows]),
                np.frombuffer(b"".join(summaries[outlet_rows]), _SUMMARY_DTYPE),
                np.frombuffer(b"".join(mentions[outlet_rows]), _MENTION_DTYPE),
            )


def aggregate_rows(chunks: Iterable[SummaryChunk] = ()) -> OutletAggregate:
    empty = np.zeros(0, np.int64)
    columns = [(empty.astype(float), empty, empty, empty, empty)]
    hyperpartisan, cues = np.zeros(2, np.int64), np.zeros(3 + len(TENSES), np.int64)
    labels, entities, walks = ([GroupedSums(empty, np.zeros((rows, 0)))] for rows in (1, 4, 1))
    for _, days, stories, label_ids, summaries, mentions in chunks:
        columns.append(
            (summaries["lean"].copy(), days, summaries["topic"].copy(), stories, label_ids)
        )
        hyperpartisan += summaries["hyperpartisan"].sum(0, dtype=np.int64)
        cues += summaries["cues"].sum(0, dtype=np.int64)
        walk_ids, paragraphs = summaries["walks"].ravel(), mentions["paragraphs"].astype(float)
        labels.append(GroupedSums.from_weights(summaries["label"], np.ones(len(summaries))))
        walks.append(GroupedSums.from_weights(walk_ids, walk_ids > 0))
        sums = (paragraphs > 0, paragraphs, mentions["negative"], paragraphs**2)
        entities.append(GroupedSums.from_weights(mentions["entity"].astype(np.int64), *sums))
    lean, day, topic, story, label_ids = map(np.concatenate, zip(*columns, strict=True))
    return OutletAggregate(
        LeanSample(lean, day, topic, story),
        label_ids,
        GroupedSums.merge_sums(labels),
        hyperpartisan,
        cues,
        GroupedSums.merge_sums(entities),
        GroupedSums.merge_sums(walks),
    )
