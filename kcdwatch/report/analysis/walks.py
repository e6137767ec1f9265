"""Each outlet's most attended walks, and those that set it apart from the other outlets."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from kcdwatch.report.analysis.aggregates import GroupedSums, OutletAggregate
from kcdwatch.report.types import WalkStats
from kcdwatch.store import lookup, schema

WALK_CANDIDATE_COUNT = 100
# A distinctive walk is in this many articles, and in this multiple of the other outlets' share.
MIN_DISTINCTIVE_ARTICLES = 2
MIN_DISTINCTIVE_RATIO = 2


def select_distinctive_walks(aggregates: Mapping[int, OutletAggregate]) -> dict[int, GroupedSums]:
    """`aggregates` are those of all outlets. If there is only one, all its walks are kept."""
    if len(aggregates) < 2:
        return {outlet_id: aggregate.walks for outlet_id, aggregate in aggregates.items()}
    totals = GroupedSums.merge_sums(aggregate.walks for aggregate in aggregates.values())
    total_articles = sum(len(aggregate.sample) for aggregate in aggregates.values())
    distinctive_walks = {}
    for outlet_id, aggregate in aggregates.items():
        walks, article_count = aggregate.walks, len(aggregate.sample)
        counts = walks.sums[0]
        other_counts = totals.sums[0][np.searchsorted(totals.ids, walks.ids)] - counts
        other_shares = other_counts / (total_articles - article_count)
        is_distinctive = (counts >= MIN_DISTINCTIVE_ARTICLES) & (
            counts / article_count >= MIN_DISTINCTIVE_RATIO * other_shares
        )
        distinctive_walks[outlet_id] = GroupedSums(
            walks.ids[is_distinctive], walks.sums[:, is_distinctive]
        )
    return distinctive_walks


def find_top_walks(
    connection: Connection, walks_by_outlet: Mapping[int, GroupedSums], count: int | None
) -> dict[int, list[WalkStats]]:
    """With a `count`, at most one per entity, or the most mentioned one would fill the list."""
    candidates = {
        outlet: walks.select_largest(WALK_CANDIDATE_COUNT if count else len(walks.ids))
        for outlet, walks in walks_by_outlet.items()
    }
    ids = {name_id for walks in candidates.values() for name_id in walks.ids.tolist()}
    chains = lookup.get_names_by_id(connection, schema.walks, ids)
    top_walks = {}
    for outlet, walks in candidates.items():
        walks_by_key: dict[str, WalkStats] = {}
        for name_id, articles in zip(walks.ids.tolist(), walks.sums[0].tolist(), strict=True):
            if not count or len(walks_by_key) < count:
                key = chains[name_id].partition(" → ")[0] if count else chains[name_id]
                walks_by_key.setdefault(key, WalkStats(chains[name_id], int(articles)))
        top_walks[outlet] = [*walks_by_key.values()]
    return top_walks
