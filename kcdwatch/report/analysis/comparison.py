"""Compare pairs of outlets, and rank their differences."""

from collections.abc import Mapping, Sequence
from itertools import combinations, pairwise
from math import hypot

import numpy as np

from kcdwatch.bundle.manifest import HeldOutMetrics
from kcdwatch.report.analysis.aggregates import OutletAggregate
from kcdwatch.report.analysis.outlet_metrics import (
    TopKSelector,
    compute_entity_stats,
    compute_topic_stats,
)
from kcdwatch.report.analysis.statistics import MIN_ARTICLES_FOR_INTERVAL, compute_wilson_interval
from kcdwatch.report.analysis.verdicts import determine_difference_verdict
from kcdwatch.report.types import Comparison, Difference, LeanEstimate, OutletStats

MAX_DIFFERENCES = 5
# A difference in coverage is listed only if the larger share is from this many articles.
MIN_MENTIONING_ARTICLES = 3
# With more outlets than this, each is compared with its neighbour only.
MAX_OUTLETS_FOR_ALL_PAIRS = 4

# A value and the bounds of its interval.
Estimate = tuple[float, float | None, float | None]
Estimates = dict[str, Estimate]


def compare_outlets(
    outlets: Sequence[tuple[OutletStats, OutletAggregate]],
    topics: Mapping[int, str],
    entities: Mapping[int, str],
    metrics: HeldOutMetrics | None,
    all_rows: bool = False,
) -> list[Comparison]:
    """`outlets` are in order from left to right."""
    profiles = [
        (
            outlet,
            _estimate_topic_leans(aggregate, topics),
            *_estimate_entity_shares(aggregate, entities),
        )
        for outlet, aggregate in outlets
        if outlet.lean is not None
    ]
    pairs = (
        combinations(profiles, 2)
        if len(profiles) <= MAX_OUTLETS_FOR_ALL_PAIRS
        else pairwise(profiles)
    )
    comparisons = []
    limit = None if all_rows else MAX_DIFFERENCES
    for (first, first_topics, first_tone, first_coverage), (
        second,
        second_topics,
        second_tone,
        second_coverage,
    ) in pairs:
        lean = _estimate_difference("lean", _get_estimate(first), _get_estimate(second))
        coverage_differences = [
            difference
            for difference in _rank_differences(first_coverage, second_coverage)
            if all_rows
            or _count_mentioning_articles(difference, first, second) >= MIN_MENTIONING_ARTICLES
        ]
        comparisons.append(
            Comparison(
                first.outlet,
                second.outlet,
                lean,
                determine_difference_verdict(lean, metrics),
                topics=_rank_differences(first_topics, second_topics)[:limit],
                entity_tone=_rank_differences(first_tone, second_tone)[:limit],
                entity_coverage=coverage_differences[:limit],
            )
        )
    return comparisons


def _count_mentioning_articles(
    coverage: Difference, first: OutletStats, second: OutletStats
) -> int:
    """Return the article count behind the larger of the two shares in `coverage`."""
    share, outlet = (
        (coverage.second, second) if coverage.difference > 0 else (coverage.first, first)
    )
    return round(share * outlet.classified)


def _get_estimate(estimate: LeanEstimate) -> Estimate:
    return estimate.lean or 0, estimate.lean_low, estimate.lean_high


def _estimate_topic_leans(aggregate: OutletAggregate, names: Mapping[int, str]) -> Estimates:
    stats = compute_topic_stats(aggregate, TopKSelector(names, len(names)))
    return {topic.topic: _get_estimate(topic) for topic in stats if topic.lean_low is not None}


def _estimate_entity_shares(
    aggregate: OutletAggregate, names: Mapping[int, str]
) -> tuple[Estimates, Estimates]:
    """Return each entity's negative share minus the outlet's, and its share of the articles."""
    stats = compute_entity_stats(aggregate, TopKSelector(names, len(names)))
    tone: Estimates = {}
    for entity_stats in stats:
        if entity_stats.articles >= MIN_ARTICLES_FOR_INTERVAL:
            outlet_share = entity_stats.negative_share - entity_stats.above_own
            tone[entity_stats.entity] = (
                entity_stats.above_own,
                entity_stats.negative_low - outlet_share,
                entity_stats.negative_high - outlet_share,
            )
    articles = dict.fromkeys(names.values(), 0) | {
        entity_stats.entity: entity_stats.articles for entity_stats in stats
    }
    shares = np.array([*articles.values()]) / len(aggregate.sample)
    low, high = compute_wilson_interval(shares, np.full_like(shares, len(aggregate.sample)))
    rows = zip(shares.tolist(), low.tolist(), high.tolist(), strict=True)
    return tone, dict(zip(articles, rows, strict=True))


def _estimate_difference(name: str, first: Estimate, second: Estimate) -> Difference:
    """Return `second` minus `first`, with Newcombe's interval from their own intervals."""
    (first_value, first_low, first_high), (second_value, second_low, second_high) = first, second
    if first_low is None or first_high is None or second_low is None or second_high is None:
        return Difference(name, first_value, second_value, second_value - first_value, None, None)
    lower_margin, upper_margin = (
        hypot(second_value - second_low, first_high - first_value),
        hypot(second_high - second_value, first_value - first_low),
    )
    return Difference(
        name,
        first_value,
        second_value,
        second_value - first_value,
        second_value - first_value - lower_margin,
        second_value - first_value + upper_margin,
    )


def _rank_differences(first: Estimates, second: Estimates) -> list[Difference]:
    differences = [
        _estimate_difference(name, first[name], second[name]) for name in first if name in second
    ]
    return sorted(
        (difference for difference in differences if difference.difference), key=_get_sort_key
    )


def _get_sort_key(difference: Difference) -> tuple[float, float, str]:
    """Sort by the interval's distance from zero, so that a few outliers cannot rank first.

    Intervals that contain zero are sorted by the ratio of margin to difference, since a rare
    entity's narrow interval is always close to zero.
    """
    distance_from_zero, magnitude = (
        max(difference.low or 0, -(difference.high or 0)),
        abs(difference.difference),
    )
    return (
        -max(distance_from_zero, 0),
        (magnitude - distance_from_zero) / magnitude,
        difference.name,
    )
