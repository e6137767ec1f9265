"""Find the stories that one side covered far less than its output predicts.

Under the null hypothesis, a story's articles of one day are divided among the outlets in proportion
to their total output on that day. An outlet without output, as during an outage, is expected to
have none.
"""

from dataclasses import dataclass
from math import lgamma

import numpy as np

from kcdwatch.report.analysis.statistics import FloatArray, IntArray, factorize_labels
from kcdwatch.report.story_types import SIDES, BlindSpot

TESTED_SIDES = ("left", "right")
MAX_OBSERVED_TO_EXPECTED = 1 / 3
FALSE_DISCOVERY_RATE = 0.05
# The squared coefficient of variation of outlets' interest in one story, which is estimated from
# the differences within each side. This prior applies where a side has a single outlet.
PRIOR_DISPERSION = 0.5
PRIOR_DISPERSION_WEIGHT = 2.0

# SciPy's version would add a fifth of a second of import time to `stories`.
_log_gamma = np.vectorize(lgamma, otypes=[float])


class CoverageModel:
    """The expected number of each outlet's articles on each story, from a row per article."""

    def __init__(self, story: IntArray, outlet: IntArray, day: IntArray) -> None:
        """`story` is 0 for an article that is in no story."""
        self.story, self.outlet = story, outlet
        self.story_count = story.max(initial=0) + 1
        _, self.day = factorize_labels(day)
        self.daily_totals = np.bincount(self.day)
        day_count = max(len(self.daily_totals), 1)
        keys, self.cell_counts = np.unique_counts((story * day_count + self.day)[story > 0])
        self.cell_story, self.cell_day = np.divmod(keys, day_count)

    def count_articles(self, outlet_id: int) -> tuple[IntArray, FloatArray]:
        """Return the outlet's observed and expected counts, indexed by story."""
        rows = np.flatnonzero(self.outlet == outlet_id)
        daily_counts = np.bincount(self.day[rows], minlength=len(self.daily_totals))
        weights = self.cell_counts * (daily_counts / self.daily_totals)[self.cell_day]
        observed = np.bincount(self.story[rows], minlength=self.story_count)
        observed[0] = 0
        return observed, np.bincount(self.cell_story, weights, minlength=self.story_count)


@dataclass
class _Moments:
    """[sides, stories] sums over outlets of their observed (y) and expected (m) counts."""

    y: FloatArray
    m: FloatArray
    y_squared: FloatArray
    m_squared: FloatArray
    m_cubed: FloatArray
    y_times_m: FloatArray


def find_blind_spots(
    story: IntArray, outlet: IntArray, day: IntArray, side: IntArray
) -> dict[int, list[BlindSpot]]:
    """Return the blind spots by story id. `side` is each article's index into SIDES."""
    story_ids, story_indices = factorize_labels(np.concatenate([[0], story]))
    model = CoverageModel(story_indices[1:], outlet, day)
    sums = np.zeros((6, len(SIDES), model.story_count))
    for outlet_id, row in zip(*np.unique(outlet, return_index=True), strict=True):
        y, m = model.count_articles(int(outlet_id))
        sums[:, side[row]] += np.array([y, m, y * y, m * m, m * m * m, y * m])
    moments = _Moments(*sums)
    dispersion = _estimate_dispersion(moments)
    tests = [_test_side(moments, SIDES.index(name), dispersion) for name in TESTED_SIDES]
    p_values, lowest_p_values = np.array(tests).transpose(1, 0, 2)
    is_discovery = _select_discoveries(p_values, lowest_p_values)
    blind_spots: dict[int, list[BlindSpot]] = {}
    for test_index, story_index in np.argwhere(is_discovery).tolist():
        name = TESTED_SIDES[test_index]
        cell = (SIDES.index(name), story_index)
        blind_spot = BlindSpot(name, int(moments.y[cell]), float(moments.m[cell]))
        blind_spots.setdefault(int(story_ids[story_index]), []).append(blind_spot)
    return blind_spots


def _divide(numerator: FloatArray, denominator: FloatArray) -> FloatArray:
    return numerator / np.maximum(denominator, 1e-12)


def _estimate_dispersion(moments: _Moments) -> float:
    """Estimate by moments how far outlets of one side differ beyond multinomial variation."""
    total, scale = moments.y, _divide(moments.y, moments.m)
    squared_error = moments.y_squared - 2 * scale * moments.y_times_m + scale**2 * moments.m_squared
    squared_shares = _divide(moments.m_squared, moments.m**2)
    cubed_shares = _divide(moments.m_cubed, moments.m**3)
    excess = _divide(squared_error, total) - (1 - squared_shares)
    sensitivity = (total - 1) * (squared_shares - 2 * cubed_shares + squared_shares**2)
    is_informative = total > 1
    numerator = excess[is_informative].sum() + PRIOR_DISPERSION * PRIOR_DISPERSION_WEIGHT
    ratio = numerator / (sensitivity[is_informative].sum() + PRIOR_DISPERSION_WEIGHT)
    return max(float(ratio), 0)


def _test_side(moments: _Moments, side: int, dispersion: float) -> tuple[FloatArray, FloatArray]:
    """Return each story's one-sided p-value, and the p-value that no coverage at all would give.

    Given the story's total, the side's count is beta-binomial. The p-value is 1 for a count above
    MAX_OBSERVED_TO_EXPECTED.
    """
    total, observed, expected = moments.y.sum(0), moments.y[side], moments.m[side]
    share = np.clip(_divide(expected, total), 1e-9, 1 - 1e-9)
    side_concentration = _divide(moments.m_squared[side], expected**2)
    other_concentration = _divide(
        moments.m_squared.sum(0) - moments.m_squared[side], (total - expected) ** 2
    )
    concentration = (1 - share) * side_concentration + share * other_concentration
    precision = 1 / np.clip(dispersion * concentration, 1e-6, 0.99) - 1
    alpha, beta = share * precision, (1 - share) * precision
    log_zero_mass = (
        _log_gamma(beta + total)
        - _log_gamma(beta)
        + _log_gamma(precision)
        - _log_gamma(precision + total)
    )
    is_low = observed <= MAX_OBSERVED_TO_EXPECTED * expected
    log_mass, p_values = log_zero_mass.copy(), np.where(is_low, np.exp(log_zero_mass), 1)
    rows = np.flatnonzero(is_low)
    for count in range(int(observed[rows].max(initial=0))):
        rows = rows[observed[rows] > count]
        remaining = total[rows] - count
        ratio = remaining * (alpha[rows] + count) / ((count + 1) * (beta[rows] + remaining - 1))
        log_mass[rows] += np.log(ratio)
        p_values[rows] += np.exp(log_mass[rows])
    return p_values, np.exp(log_zero_mass)


def _select_discoveries(p_values: FloatArray, lowest_p_values: FloatArray) -> np.ndarray:
    """Apply Benjamini-Hochberg to the tests that any outcome could pass (Gilbert 2005)."""
    limits = FALSE_DISCOVERY_RATE / np.arange(1, p_values.size + 1)
    passable_counts = np.searchsorted(np.sort(lowest_p_values, axis=None), limits, side="right")
    test_count = 1 + np.argmax(passable_counts <= np.arange(1, p_values.size + 1))
    is_passable = lowest_p_values <= FALSE_DISCOVERY_RATE / test_count
    ordered = np.sort(p_values[is_passable])
    is_accepted = ordered <= FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1) / test_count
    return is_passable & (p_values <= ordered[is_accepted].max(initial=-1))
