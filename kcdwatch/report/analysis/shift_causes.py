"""Attribute a shift in lean to a change of framing, a change of subjects, or both."""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt
from typing import NamedTuple

import numpy as np

from kcdwatch.report.analysis.framing import StoryLeans, estimate_framing
from kcdwatch.report.analysis.statistics import (
    FloatArray,
    LeanSample,
    estimate_mean_lean,
    factorize_labels,
)
from kcdwatch.report.types import ShiftCause

MIN_EARLIER_STORIES = 5
MIN_RECENT_ARTICLES = 3
CONFIDENCE = 0.99
# A smaller part of a shift is not reported as a cause, however precisely it is measured.
MIN_COMPONENT = 0.05
MAX_STORIES_NAMED = 3


class ShiftAttribution(NamedTuple):
    cause: ShiftCause
    framing_change: float | None
    # The recent stories that contribute most to the shift.
    story_ids: list[int]


class ShiftAttributor:
    """`samples` holds every outlet's dated articles. The recent period starts on `first_day`."""

    def __init__(self, samples: Mapping[int, LeanSample], first_day: int) -> None:
        self.samples, self.first_day = samples, first_day
        # Subtracting each outlet's earlier effect keeps a change of peers from looking like one
        # of framing.
        earlier_estimates = estimate_framing(
            {key: sample.select_rows(sample.day < first_day) for key, sample in samples.items()}
        )
        self.adjusted_leans = StoryLeans.from_samples(
            {
                key: replace(samples[key], lean=samples[key].lean - estimate.effect)
                for key, estimate in earlier_estimates.items()
            }
        )

    def attribute_shift(self, outlet_id: int, change: float) -> ShiftAttribution:
        """`change` is the outlet's recent mean lean minus its earlier one."""
        sample, direction = self.samples[outlet_id], float(np.sign(change))
        gaps = replace(sample, lean=sample.lean - self._compute_peer_leans(outlet_id))
        gaps = gaps.select_rows(~np.isnan(gaps.lean))
        estimate = self._estimate_change(gaps)
        if estimate is None:
            return ShiftAttribution("unknown", None, self._rank_stories(sample, direction))
        framing_change, margin = estimate
        threshold = max(margin, MIN_COMPONENT)
        has_subject_change = direction * (change - framing_change) > threshold
        if direction * framing_change > threshold:
            story_ids = self._rank_stories(gaps, direction)
            cause: ShiftCause = "both" if has_subject_change else "framing"
        else:
            story_ids = self._rank_stories(sample, direction)
            cause = "subjects" if has_subject_change else "unknown"
        return ShiftAttribution(cause, framing_change, story_ids)

    def _compute_peer_leans(self, outlet_id: int) -> FloatArray:
        """Return the other outlets' mean lean on each article's story, or NaN without any."""
        stories = self.samples[outlet_id].story
        peers = self.adjusted_leans.select_rows(self.adjusted_leans.outlet != outlet_id)
        counts = np.bincount(peers.story, minlength=stories.max() + 1)
        sums = np.bincount(peers.story, peers.lean, minlength=len(counts))
        return (sums / np.where(counts, counts, np.nan))[stories]

    def _estimate_change(self, gaps: LeanSample) -> tuple[float, float] | None:
        """Return the change in the mean of `gaps` and its margin, or None with too few stories."""
        is_recent = gaps.day >= self.first_day
        earlier_stories, recent_stories = (
            np.unique_counts(gaps.story[mask]).counts for mask in (~is_recent, is_recent)
        )
        if len(earlier_stories) < MIN_EARLIER_STORIES or is_recent.sum() < MIN_RECENT_ARTICLES:
            return None
        means = estimate_mean_lean(gaps, is_recent.astype(int), CONFIDENCE)
        earlier_effective_count, recent_effective_count = (
            counts.sum() ** 2 / (counts**2).sum() for counts in (earlier_stories, recent_stories)
        )
        # The earlier variance is scaled to the recent sample, which may be a single story.
        size_ratio = max(
            means.count[0] / means.count[1], earlier_effective_count / recent_effective_count
        )
        return float(means.mean[1] - means.mean[0]), float(means.margin[0]) * sqrt(1 + size_ratio)

    def _rank_stories(self, sample: LeanSample, direction: float) -> list[int]:
        """Rank the recent stories by their summed deviation from the earlier mean."""
        is_recent = sample.day >= self.first_day
        recent = sample.select_rows(is_recent & (sample.story > 0))
        story_ids, indices = factorize_labels(recent.story)
        deviations = recent.lean - sample.lean[~is_recent].mean()
        contributions = direction * np.bincount(indices, deviations)
        ranking = np.argsort(-contributions, kind="stable")[:MAX_STORIES_NAMED]
        return story_ids[ranking[contributions[ranking] > 0]].tolist()
