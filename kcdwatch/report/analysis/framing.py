"""Separate how an outlet covers stories from which stories it covers.

The model is `lean = story effect + outlet effect + noise`, with one observation per outlet and
story. The outlet effects are shrunk toward zero. The story effects are not: shrinking them would
leave part of an outlet's choice of stories in its effect.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcdwatch.report.analysis.statistics import (
    PRIOR_SUM_OF_SQUARES,
    FloatArray,
    IntArray,
    LeanSample,
    compute_t_quantile,
    factorize_labels,
)

MIN_SHARED_STORIES = 3
# The standard deviation of the prior on outlet effects.
PRIOR_EFFECT_STD = 0.25
# Bounds the dense [outlets, outlets] matrices. The outlets with the most shared stories are kept.
MAX_OUTLETS = 1500
CONFIDENCE = 0.95


@dataclass(frozen=True)
class StoryLeans:
    """An outlet's mean lean on a story, in parallel columns."""

    outlet: IntArray
    story: IntArray
    lean: FloatArray

    @classmethod
    def from_samples(cls, samples: Mapping[int, LeanSample]) -> "StoryLeans":
        columns = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for outlet_id, sample in samples.items():
            has_story = sample.story > 0
            stories, indices = factorize_labels(sample.story[has_story])
            means = np.bincount(indices, sample.lean[has_story]) / np.bincount(indices)
            columns.append((np.full_like(stories, outlet_id), stories, means))
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def select_rows(self, mask: np.ndarray) -> "StoryLeans":
        return StoryLeans(self.outlet[mask], self.story[mask], self.lean[mask])

    def select_shared(self) -> "StoryLeans":
        """Keep the stories that two or more outlets covered."""
        return self.select_rows(np.bincount(self.story)[self.story] > 1)


class FramingEstimate(NamedTuple):
    story_count: int
    # Relative to the mean of all outlets.
    effect: float
    # Relative to the weighted mean of the other outlets, with the half-width of its interval.
    lean: float
    margin: float


def estimate_framing(samples: Mapping[int, LeanSample]) -> dict[int, FramingEstimate]:
    """Return an estimate for each outlet that shares a story with another."""
    rows = StoryLeans.from_samples(samples).select_shared()
    largest_outlets = np.argsort(-np.bincount(rows.outlet), kind="stable")[:MAX_OUTLETS]
    rows = rows.select_rows(np.isin(rows.outlet, largest_outlets)).select_shared()
    if not len(rows.lean):
        return {}
    from scipy.sparse import csr_array

    outlet_ids, outlet = factorize_labels(rows.outlet)
    _, story = factorize_labels(rows.story)
    story_sizes, story_counts = np.bincount(story), np.bincount(outlet)

    def subtract_story_means(values: FloatArray) -> FloatArray:
        return values - (np.bincount(story, values) / story_sizes)[story]

    def compute_gram_matrix(values: np.ndarray) -> FloatArray:
        matrix = csr_array((values, (story, outlet)))
        return (matrix.T @ matrix).toarray()

    # Eliminating the story effects leaves the normal equations `laplacian @ effects = totals`.
    laplacian = np.diag(story_counts) - compute_gram_matrix(story_sizes[story] ** -0.5)
    totals = np.bincount(outlet, subtract_story_means(rows.lean))
    eigenvalues, eigenvectors = np.linalg.eigh(laplacian)
    is_identified = eigenvalues > 1e-9 * eigenvalues[-1]
    unshrunk_effects = eigenvectors @ (
        eigenvectors.T @ totals / np.where(is_identified, eigenvalues, np.inf)
    )
    residuals = subtract_story_means(rows.lean - unshrunk_effects[outlet])
    degrees_of_freedom = max(len(residuals) - len(story_sizes) - is_identified.sum(), 2)
    noise_variance = (residuals @ residuals + PRIOR_SUM_OF_SQUARES) / degrees_of_freedom

    penalty = noise_variance / PRIOR_EFFECT_STD**2
    inverse = eigenvectors / (eigenvalues + penalty) @ eigenvectors.T
    contrasts = _build_contrasts(np.diag(laplacian))
    influence = contrasts @ inverse
    posterior_variance = noise_variance * (influence * contrasts).sum(1)
    # The sandwich variance, clustered by story, is the larger for an outlet with noisier leans.
    sandwich_variance = (influence @ compute_gram_matrix(residuals) * influence).sum(1)
    story_degrees = np.maximum(story_counts - 1.0, 1)
    variance = np.maximum(posterior_variance, sandwich_variance * story_counts / story_degrees)
    margins = compute_t_quantile((1 + CONFIDENCE) / 2, story_degrees) * np.sqrt(variance)
    columns = (story_counts, inverse @ totals, influence @ totals, margins)
    estimates = map(FramingEstimate, *(column.tolist() for column in columns))
    return dict(zip(outlet_ids.tolist(), estimates, strict=True))


def _build_contrasts(weights: FloatArray) -> FloatArray:
    """Row i is outlet i minus the mean of the other outlets, weighted by `weights`."""
    contrasts = -weights / (weights.sum() - weights)[:, None]
    np.fill_diagonal(contrasts, 1)
    return contrasts
