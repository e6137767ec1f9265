from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.report_intervals import (
    ALERTS,
    INTERVALS,
    count_false_alerts,
    measure_coverage,
    measure_power,
)
from kcdwatch.bundle.manifest import HeldOutMetrics
from kcdwatch.report.analysis.shifts import find_shift
from kcdwatch.report.analysis.statistics import (
    LeanSample,
    compute_t_quantile,
    compute_wilson_interval,
    estimate_mean_lean,
)
from kcdwatch.report.analysis.trend import compute_period_starts
from kcdwatch.report.analysis.verdicts import determine_verdict
from kcdwatch.report.types import LeanEstimate

ARTICLES = st.lists(
    st.tuples(st.floats(-1, 1), st.integers(0, 90), st.integers(0, 4), st.integers(0, 2)),
    min_size=1,
)


def make_sample(rows):
    lean, day, topic, group = map(np.array, zip(*rows, strict=True))
    return LeanSample(lean, day, topic, day % 3), group


@pytest.mark.parametrize("name", INTERVALS)
def test_intervals_have_nominal_coverage(name):
    trials = 1000 if INTERVALS[name].articles <= 300 else 400
    coverage, _, _ = measure_coverage(INTERVALS[name], trials, seed=1)
    assert coverage >= 0.95 - 2 * np.sqrt(0.95 * 0.05 / trials)


def test_interval_width_is_bounded():
    outlet = INTERVALS["300 articles in a month"]
    _, _, margin = measure_coverage(outlet, 200)
    assert margin < 1.45 * 1.96 * outlet.spread / np.sqrt(outlet.articles)


@pytest.mark.parametrize("name", ["1 a day, skewed", "3 a day, stories 50%"])
def test_false_alert_rate_is_under_one_per_year(name):
    alerts, _ = count_false_alerts(ALERTS[name], years=8, seed=1)
    assert alerts <= 1


def test_step_change_is_detected():
    assert measure_power(ALERTS["10 a day"], 0.2, trial_count=20) >= 0.9


def test_shift_requires_minimum_effect_size():
    day = 739_000 + np.arange(100_000) // 1000
    steady = LeanSample(
        0.01 * (-1.0) ** np.arange(len(day)), day, np.ones_like(day), np.zeros_like(day)
    )
    for change, status in ((0.04, "steady"), (0.06, "shifted")):
        shifted_sample = replace(steady, lean=steady.lean + change * (day > day[-1] - 14))
        assert find_shift(shifted_sample, date.fromordinal(day[-1])).status == status


@pytest.mark.parametrize(("probability", "min_degrees"), [(0.9825, 2), (0.9995, 2)])
def test_t_quantile_matches_scipy(probability, min_degrees):
    degrees_of_freedom = np.array([min_degrees, 5.5, 9, 30, 1e6])
    expected = stats.t.ppf(probability, degrees_of_freedom)
    assert compute_t_quantile(probability, degrees_of_freedom) == pytest.approx(expected, rel=1e-9)


def test_wilson_interval_matches_scipy():
    expected = stats.binomtest(3, 20).proportion_ci(method="wilson")
    assert np.ravel(compute_wilson_interval(np.array([0.15]), np.array([20.0]))) == pytest.approx(
        expected
    )


@given(ARTICLES)
def test_grouped_estimates_match_separate_estimates(rows):
    sample, group = make_sample(rows)
    for label, grouped_result in estimate_mean_lean(sample, group).get_rows().items():
        group_sample = sample.select_rows(group == label)
        count, mean, low, high = estimate_mean_lean(group_sample).get_rows()[0]
        assert grouped_result == pytest.approx((count, mean, low, high))
        assert mean == pytest.approx(group_sample.lean.mean())
        assert low is None if count < 5 else -1 <= low <= mean <= high <= 1 and low < high


def test_single_article_day_does_not_inflate_margin():
    rows = [(0.2 * (-1) ** n, 700, 1, 0) for n in range(99)]
    margin, margin_with_outlier = (
        estimate_mean_lean(make_sample(subset)[0]).margin[0]
        for subset in (rows, [*rows, (0.6, 701, 1, 0)])
    )
    assert margin_with_outlier < 1.5 * margin


@given(st.dates())
def test_periods_start_on_mondays_and_firsts(day):
    week, month = (
        date.fromordinal(compute_period_starts(np.array([day.toordinal()]), unit)[0])
        for unit in ("week", "month")
    )
    assert week.weekday() == 0 and 0 <= (day - week).days < 7
    assert month == day.replace(day=1)


@pytest.mark.parametrize(
    ("count", "lean", "margin", "expected"),
    [
        (400, -0.9, 0.03, "left"),
        (400, -0.22, 0.03, "left"),
        (400, -0.15, 0.03, "left or center"),
        (400, 0.0, 0.03, "center"),
        (400, 0.15, 0.03, "center or right"),
        (400, 0.25, 0.03, "right"),
        # Many articles, but of few days.
        (400, 0.25, 0.2, "center or right"),
        # A narrow interval, but the model error is larger for ten articles.
        (10, 0.25, 0.03, "center or right"),
        (20, 0.0, 0.3, "unclear"),
        (9, 0.9, 0.03, None),
    ],
)
def test_verdict_combines_sampling_and_model_error(count, lean, margin, expected):
    typical = {"right": 0.3, "left": -0.3, "center": 0}
    metrics = HeldOutMetrics(
        outlets=9, accuracy=0.5, typical=typical, outlet_spread=0.1, article_spread=0.3
    )
    estimate = LeanEstimate(count, lean, lean - margin, lean + margin)
    assert determine_verdict(estimate, metrics) == expected
    assert determine_verdict(estimate, None) is None


def test_interval_is_clustered_by_story():
    story = np.repeat([1, 2, 3, 4], 25)
    lean, zeros = 0.3 * (-1.0) ** story, np.zeros_like(story)
    independent_margin, clustered_margin = (
        estimate_mean_lean(LeanSample(lean, zeros, zeros, ids)).margin[0] for ids in (zeros, story)
    )
    assert independent_margin < 0.08
    assert clustered_margin == pytest.approx(stats.t.ppf(0.9825, 3) * 0.3 / np.sqrt(3))
