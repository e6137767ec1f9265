"""Test whether an outlet's recent mean lean differs from its earlier one."""

from dataclasses import replace
from datetime import date, timedelta
from math import sqrt

from sqlalchemy import Connection

from kcdwatch.report.analysis.aggregates import OutletAggregate, aggregate_outlets
from kcdwatch.report.analysis.shift_causes import ShiftAttributor
from kcdwatch.report.analysis.statistics import LeanSample, estimate_mean_lean
from kcdwatch.report.types import Shift, StoryReference
from kcdwatch.store import coverage
from kcdwatch.store.lookup import get_story_titles
from kcdwatch.store.selection import ArticleFilter
from kcdwatch.types import get_utc_now

RECENT_DAYS = 14
EARLIER_DAYS = 182
MIN_RECENT_ARTICLES = 10
MIN_EARLIER_ARTICLES = 20
MIN_EARLIER_DAYS = 10
# Per test. benchmarks/report_intervals.py measures the false alerts of a year of daily tests.
CONFIDENCE = 0.999
# This confidence level needs more degrees of freedom, and so more blocks, than a 95% interval.
TIME_BLOCK_COUNT = 13
# The minimum effect size. A large outlet would otherwise be flagged for a negligible change.
MIN_LEAN_CHANGE = 0.05


def subtract_days(day: date, day_count: int) -> date:
    return day - min(timedelta(day_count), day - date.min)


def select_window(sample: LeanSample, until: date) -> LeanSample:
    """Keep the dated articles of the earlier and the recent period that end on `until`."""
    age = until.toordinal() - sample.day
    return sample.select_rows((sample.day > 0) & (age >= 0) & (age < RECENT_DAYS + EARLIER_DAYS))


def find_shift(sample: LeanSample, until: date) -> Shift:
    """Compare the RECENT_DAYS that end on `until` with the EARLIER_DAYS before them."""
    since = subtract_days(until, RECENT_DAYS - 1)
    sample = select_window(sample, until)
    is_recent = sample.day >= since.toordinal()
    if is_recent.sum() < MIN_RECENT_ARTICLES or (~is_recent).sum() < MIN_EARLIER_ARTICLES:
        return Shift("too_few", since, until)
    means = estimate_mean_lean(sample, is_recent.astype(int), CONFIDENCE, TIME_BLOCK_COUNT)
    if means.days[0] < MIN_EARLIER_DAYS:
        return Shift("too_few", since, until)
    # The variance of the recent mean is that of the earlier one, scaled by the sample sizes.
    size_ratio = max(means.count[0] / means.count[1], means.days[0] / means.days[1])
    threshold = max(float(means.margin[0]) * sqrt(1 + size_ratio), MIN_LEAN_CHANGE)
    earlier_lean, recent_lean = means.mean.tolist()
    change = recent_lean - earlier_lean
    has_shifted = abs(change) > threshold
    return Shift(
        "shifted" if has_shifted else "steady",
        since,
        until,
        recent_lean,
        earlier_lean,
        change,
        threshold,
    )


def detect_shifts(
    connection: Connection, article_filter: ArticleFilter, aggregates: dict[int, OutletAggregate]
) -> dict[int, Shift]:
    """Test each outlet in `aggregates` at the period's end, also reading days before its start."""
    until = min(article_filter.until or date.max, get_utc_now().date())
    start = subtract_days(until, RECENT_DAYS + EARLIER_DAYS - 1)
    window = replace(article_filter, since=start, until=until)
    history = aggregates
    if article_filter.since and article_filter.since > start:
        history = aggregates | aggregate_outlets(connection, window)
    shifts = {outlet: find_shift(history[outlet].sample, until) for outlet in aggregates}
    if coverage.has_other_models(connection, article_filter):
        unfiltered = ArticleFilter(article_filter.model, article_filter.outlets, start, until)
        for outlet in coverage.get_outlets_to_relabel(connection, unfiltered) & shifts.keys():
            shifts[outlet] = Shift("paused", shifts[outlet].since, until)
    shifted = {outlet: shift for outlet, shift in shifts.items() if shift.status == "shifted"}
    return shifts | _attribute_shifts(connection, window, shifted) if shifted else shifts


def _attribute_shifts(
    connection: Connection, window: ArticleFilter, shifts: dict[int, Shift]
) -> dict[int, Shift]:
    """Return `shifts`, which all have the same period, with their causes and stories."""
    period = next(iter(shifts.values()))
    aggregates = aggregate_outlets(connection, replace(window, outlets=()))
    samples = {key: select_window(value.sample, period.until) for key, value in aggregates.items()}
    attributor = ShiftAttributor(samples, period.since.toordinal())
    attributed = {}
    for outlet, shift in shifts.items():
        cause, framing_change, story_ids = attributor.attribute_shift(outlet, shift.change or 0)
        titles = get_story_titles(connection, story_ids)
        stories = tuple(StoryReference(story_id, titles[story_id]) for story_id in story_ids)
        attributed[outlet] = replace(
            shift, cause=cause, framing_change=framing_change, stories=stories
        )
    return attributed
