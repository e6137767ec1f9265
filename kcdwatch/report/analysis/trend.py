"""Lean by day, week or month."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from kcdwatch.report.analysis.statistics import IntArray, LeanSample, estimate_mean_lean
from kcdwatch.report.types import PeriodUnit, TrendPoint

MAX_PERIODS = 120
# The longest spans that are shown by day and by week.
MAX_DAILY_SPAN_DAYS = 21
MAX_WEEKLY_SPAN_DAYS = 280
# The fraction of oldest articles that the axis ignores, since a feed can list very old items.
OUTLIER_FRACTION = 0.01

_EPOCH = date(1970, 1, 1).toordinal()


def compute_period_starts(days: IntArray, unit: PeriodUnit) -> IntArray:
    """Weeks start on Monday, as does the ordinal 1."""
    if unit == "month":
        months = (days - _EPOCH).astype("datetime64[D]").astype("datetime64[M]")
        return months.astype("datetime64[D]").astype(np.int64) + _EPOCH
    return days - (days - 1) % 7 if unit == "week" else days


def get_sorted_days(samples: Iterable[LeanSample]) -> IntArray:
    """Return the day of each dated article, in ascending order."""
    return np.sort(
        np.concatenate([np.zeros(0, np.int64), *(sample.day[sample.day > 0] for sample in samples)])
    )


def choose_time_axis(days: IntArray, unit: PeriodUnit | None) -> tuple[PeriodUnit, list[date]]:
    """Return the unit, and the first day of each period on the trends' common axis."""
    if not len(days):
        return unit or "week", []
    span = np.arange(days[int(len(days) * OUTLIER_FRACTION)], days[-1] + 1)
    if unit is None:
        unit = (
            "day"
            if len(span) <= MAX_DAILY_SPAN_DAYS
            else "week"
            if len(span) <= MAX_WEEKLY_SPAN_DAYS
            else "month"
        )
    starts = sorted(set(compute_period_starts(span, unit).tolist()))
    return unit, [date.fromordinal(day) for day in starts[-MAX_PERIODS:]]


def compute_trend(sample: LeanSample, unit: PeriodUnit) -> list[TrendPoint]:
    dated = sample.select_rows(sample.day > 0)
    means = estimate_mean_lean(dated, compute_period_starts(dated.day, unit))
    return [TrendPoint(*values, date.fromordinal(day)) for day, values in means.get_rows().items()]
