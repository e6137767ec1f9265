"""Confidence intervals for means and shares over clustered articles.

Articles of one day, story or topic are correlated. The variance of the mean is estimated under each
clustering, and the widest interval is reported.
"""

from dataclasses import dataclass
from math import isnan
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]

# The clusters are approximate, so this nominal level is needed for an actual coverage of 95%.
NOMINAL_CONFIDENCE = 0.965
# With fewer articles, the variance estimate is unusable.
MIN_ARTICLES_FOR_INTERVAL = 5
# Added to the sum of squares, since a small sample often misses the rare, strongly leaning article.
PRIOR_SUM_OF_SQUARES = 0.3
# Days are grouped into about this many blocks, to cover correlation between consecutive days.
TIME_BLOCK_COUNT = 6
MAX_TIME_BLOCK_DAYS = 28
# The between-day variance cannot be estimated from one day, so it is assumed to be this fraction
# of the within-day variance. The term decays with the square of the day count.
ASSUMED_DAY_VARIANCE = 1 / 3
MIN_TOPIC_CLUSTERS = 3


@dataclass(frozen=True)
class LeanSample:
    """Articles as columns. `day` is a date's ordinal, or 0 for an article without a date."""

    lean: FloatArray
    day: IntArray
    topic: IntArray
    # 0 for an article that is in no story.
    story: IntArray

    def __len__(self) -> int:
        return len(self.lean)

    def select_rows(self, mask: NDArray[np.bool_]) -> Self:
        return type(self)(self.lean[mask], self.day[mask], self.topic[mask], self.story[mask])


@dataclass(frozen=True)
class GroupMeans:
    """One row per non-empty group. `margin` is NaN below MIN_ARTICLES_FOR_INTERVAL."""

    group: IntArray
    count: IntArray
    mean: FloatArray
    margin: FloatArray
    # The effective number of days (Kish), which is lower if their article counts are unequal.
    days: FloatArray

    def get_rows(self) -> dict[int, tuple[int, float | None, float | None, float | None]]:
        """Return (count, mean, low, high) by group, with None in place of NaN."""
        bounds = (np.clip(self.mean + sign * self.margin, -1, 1) for sign in (-1, 1))
        columns = (self.group, self.count, self.mean, *bounds)
        return {
            group: (count, _replace_nan(mean), _replace_nan(low), _replace_nan(high))
            for group, count, mean, low, high in zip(
                *(column.tolist() for column in columns), strict=True
            )
        }


def _replace_nan(value: float) -> float | None:
    return None if isnan(value) else value


def compute_t_quantile(probability: float, degrees_of_freedom: FloatArray) -> FloatArray:
    # Imported here, since the commands that compute no interval would start 0.2 s later.
    from scipy.special import stdtrit

    return stdtrit(degrees_of_freedom, probability)


def estimate_mean_lean(
    sample: LeanSample,
    group_labels: IntArray | None = None,
    confidence: float = NOMINAL_CONFIDENCE,
    block_count: int = TIME_BLOCK_COUNT,
) -> GroupMeans:
    """Return the unweighted mean of each group, and the half-width of its interval."""
    groups, group = factorize_labels(
        np.zeros_like(sample.day) if group_labels is None else group_labels
    )
    count = np.bincount(group)
    mean = np.bincount(group, sample.lean) / count
    residual = sample.lean - mean[group]
    probability = (1 + confidence) / 2
    # Each undated article gets a day and a time block of its own.
    day = np.where(sample.day > 0, sample.day, -MAX_TIME_BLOCK_DAYS * np.arange(1, len(sample) + 1))

    def compute_cluster_margin(label: IntArray) -> tuple[FloatArray, FloatArray]:
        """Return the cluster-robust margin and the effective cluster count of each group."""
        keys, cluster = factorize_labels(label * len(groups) + group)
        cluster_group = keys % len(groups)
        cluster_count = count**2 / np.bincount(cluster_group, np.bincount(cluster) ** 2)
        squared_sums = np.bincount(cluster_group, np.bincount(cluster, residual) ** 2)
        variance = squared_sums / count**2 * cluster_count / np.maximum(cluster_count - 1, 1e-9)
        return compute_t_quantile(probability, np.maximum(cluster_count - 1, 2)) * np.sqrt(
            variance
        ), cluster_count

    day_margin, days = compute_cluster_margin(day)
    block_margin, _ = compute_cluster_margin(
        day // np.clip(days / block_count + 0.5, 1, MAX_TIME_BLOCK_DAYS).astype(int)[group]
    )
    topic_count = sample.topic.max(initial=0) + 1
    topic_margin, topic_cluster_count = compute_cluster_margin(
        day // MAX_TIME_BLOCK_DAYS * topic_count + sample.topic
    )
    story_margin, _ = compute_cluster_margin(
        np.where(sample.story > 0, sample.story, -np.arange(len(sample)))
    )
    degrees_of_freedom = np.maximum(count - 1.0, 2.0)
    article_variance = (np.bincount(group, residual**2) + PRIOR_SUM_OF_SQUARES) / degrees_of_freedom
    variance = article_variance * (1 / count + ASSUMED_DAY_VARIANCE / days**2)
    article_margin = compute_t_quantile(probability, degrees_of_freedom) * np.sqrt(variance)
    topic_margin[topic_cluster_count < MIN_TOPIC_CLUSTERS] = 0
    margin = np.max([article_margin, day_margin, block_margin, story_margin, topic_margin], axis=0)
    return GroupMeans(
        groups, count, mean, np.where(count < MIN_ARTICLES_FOR_INTERVAL, np.nan, margin), days
    )


def factorize_labels(labels: IntArray) -> tuple[IntArray, IntArray]:
    """Return the sorted distinct labels, and each element's index among them."""
    return np.unique(labels, return_inverse=True)


def compute_wilson_interval(share: FloatArray, trials: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the bounds of Wilson's 95% interval."""
    z = NormalDist().inv_cdf(0.975)
    center = share + z**2 / (2 * trials)
    margin = z * np.sqrt(share * (1 - share) / trials + (z / (2 * trials)) ** 2)
    low, high = ((center + sign * margin) / (1 + z**2 / trials) for sign in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)
