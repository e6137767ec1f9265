"""Map a lean to the ratings that its sampling error and model error do not exclude."""

from itertools import pairwise
from math import hypot, inf, sqrt

from kcdwatch.bundle.manifest import HeldOutMetrics
from kcdwatch.report.types import Difference, LeanEstimate

MIN_ARTICLES_FOR_VERDICT = 10
UNCLEAR = "unclear"


def compute_outlet_error(metrics: HeldOutMetrics) -> float:
    """Return the model's error margin in the limit of infinitely many articles."""
    return metrics.compute_error_margin(inf)


def sort_ratings(metrics: HeldOutMetrics) -> list[str]:
    return sorted(metrics.typical, key=metrics.typical.__getitem__)


def find_indistinct_ratings(metrics: HeldOutMetrics) -> list[tuple[str, str]]:
    """Return the adjacent ratings whose means differ by less than `outlet_spread`."""
    return [
        (first, second)
        for first, second in pairwise(sort_ratings(metrics))
        if metrics.typical[second] - metrics.typical[first] < metrics.outlet_spread
    ]


def determine_verdict(estimate: LeanEstimate, metrics: HeldOutMetrics | None) -> str | None:
    """Return the ratings that are consistent with `estimate`, such as "left or center"."""
    lean, low, high = estimate.lean, estimate.lean_low, estimate.lean_high
    if metrics is None or lean is None or low is None or high is None:
        return None
    if estimate.classified < MIN_ARTICLES_FOR_VERDICT:
        return None
    sampling_margin = max(lean - low, high - lean)
    margin = max(
        metrics.compute_error_margin(estimate.classified),
        hypot(compute_outlet_error(metrics), sampling_margin),
    )
    ratings = sort_ratings(metrics)
    rating_means = [-inf, *sorted(metrics.typical.values()), inf]
    # A rating is excluded if the lean is both outside its margin and closer to another rating.
    possible_ratings = [
        rating
        for rating, previous_mean, mean, next_mean in zip(
            ratings, rating_means, rating_means[1:], rating_means[2:], strict=False
        )
        if min(mean - margin, (previous_mean + mean) / 2)
        <= lean
        <= max(mean + margin, (mean + next_mean) / 2)
    ]
    return UNCLEAR if len(possible_ratings) == len(ratings) else " or ".join(possible_ratings)


def determine_difference_verdict(difference: Difference, metrics: HeldOutMetrics | None) -> str:
    if difference.low is None:
        return "too few articles to compare"
    if difference.low <= 0:
        return "no clear difference"
    if metrics is None:
        return "a difference beyond chance, but the model's own error here is unknown"
    if difference.difference <= hypot(
        difference.difference - difference.low, sqrt(2) * compute_outlet_error(metrics)
    ):
        return "a difference beyond chance, but within the model's own error"
    return "a difference beyond both chance and the model's own error"
