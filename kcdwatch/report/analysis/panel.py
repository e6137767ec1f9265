"""The balanced outlet-by-period panel: counts, a query's share of the output, and lean."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import groupby
from operator import itemgetter

import numpy as np
from sqlalchemy import Connection

from kcdwatch.errors import UsageError
from kcdwatch.report.analysis.aggregates import iter_summary_chunks
from kcdwatch.report.analysis.phrases import format_count, format_omitted_outlets
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.analysis.statistics import (
    IntArray,
    LeanSample,
    compute_wilson_interval,
    estimate_mean_lean,
)
from kcdwatch.report.analysis.trend import choose_time_axis, compute_period_starts
from kcdwatch.report.research_types import Panel, PanelRow
from kcdwatch.report.types import PeriodUnit
from kcdwatch.store import period_counts, schema
from kcdwatch.store.lookup import get_names_by_id

MAX_PANEL_ROWS = 1_000_000
_MAX_PERIOD_DAYS = 31
_NO_LEAN = (None, None, None)

# By the period's first day: the mean lean with its bounds, and the count of each label.
PeriodLabels = dict[int, tuple[tuple[float | None, ...], list[int]]]


def compute_panel(
    connection: Connection, query: ReportQuery, by: PeriodUnit | None, min_articles: int
) -> Panel:
    """Omit the outlets with under `min_articles` dated items, before the content filters."""
    article_filter = query.article_filter
    has_query = article_filter.has_content_filter
    output = period_counts.count_output_by_day(connection, article_filter)
    undated_count = int(output[output[:, 1] == 0, 2].sum())
    output = output[output[:, 1] > 0]
    totals = Counter(dict.fromkeys(article_filter.outlets, 0))
    for outlet_id, _, count, _ in output.tolist():
        totals[outlet_id] += count
    outlet_ids = [outlet_id for outlet_id, total in totals.items() if total >= min_articles]
    output = output[np.isin(output[:, 0], outlet_ids)]
    first_day = _get_ordinal(article_filter.since) or output[:, 1].min(initial=date.max.toordinal())
    last_day = _get_ordinal(article_filter.until) or output[:, 1].max(initial=0)
    days = np.arange(first_day, last_day + 1)
    unit = by or choose_time_axis(days, None)[0]
    starts, day_counts = np.unique(compute_period_starts(days, unit), return_counts=True)
    if len(starts) * len(outlet_ids) > MAX_PANEL_ROWS:
        raise UsageError(
            f"{len(outlet_ids):,} outlets in {len(starts):,} periods are over the limit of "
            f"{MAX_PANEL_ROWS:,} rows. Narrow it with --since, --by or --min-articles."
        )
    periods = [
        (start, date.fromordinal(start), _find_period_end(start, unit), day_count)
        for start, day_count in zip(starts.tolist(), day_counts.tolist(), strict=True)
    ]
    matches = (
        period_counts.count_matches_by_day(connection, article_filter) if has_query else output[:0]
    )
    items, searched = _sum_by_period(output, 2, unit), _sum_by_period(output, 3, unit)
    matching = _sum_by_period(matches, 2, unit)
    shares = _estimate_shares(matching, searched) if has_query else {}
    labels_by_outlet = dict(_iter_period_labels(connection, query, unit))
    names = get_names_by_id(connection, schema.outlets)
    no_labels = (_NO_LEAN, [0] * len(query.labels))
    rows = []
    for outlet_id in sorted(outlet_ids, key=lambda outlet_id: names[outlet_id].casefold()):
        for start, start_date, end_date, day_count in periods:
            key = (outlet_id, start)
            lean, label_counts = labels_by_outlet.get(outlet_id, {}).get(start, no_labels)
            share = shares.get(key, _NO_LEAN)
            rows.append(
                PanelRow(
                    outlet=names[outlet_id],
                    start=start_date,
                    end=end_date,
                    days=day_count,
                    articles=items[key],
                    searched=searched[key] if has_query else None,
                    matching=matching[key] if has_query else None,
                    share=share[0],
                    share_low=share[1],
                    share_high=share[2],
                    classified=sum(label_counts),
                    lean=lean[0],
                    lean_low=lean[1],
                    lean_high=lean[2],
                    label_counts=dict(zip(query.labels, label_counts, strict=True)),
                )
            )
    notes = []
    if undated_count:
        notes.append(f"Without a date, and so in no period: {format_count(undated_count, 'item')}.")
    if omitted_count := len(totals) - len(outlet_ids):
        notes.append(format_omitted_outlets(omitted_count, min_articles, "item"))
    if has_query and (unsearched_count := items.total() - searched.total()):
        notes.append(
            f"Not searched, and so in no share: {format_count(unsearched_count, 'item')} without "
            "a full text, or not yet processed by 'kcdwatch classify'."
        )
    period_starts = [start_date for _, start_date, _, _ in periods]
    return Panel(query.model, query.labels, query.filters, unit, period_starts, rows, notes)


def _get_ordinal(day: date | None) -> int:
    return day.toordinal() if day else 0


def _find_period_end(start: int, unit: PeriodUnit) -> date:
    starts = compute_period_starts(np.arange(start, start + _MAX_PERIOD_DAYS), unit)
    return date.fromordinal(min(start + int((starts == start).sum()) - 1, date.max.toordinal()))


def _sum_by_period(rows: IntArray, column: int, unit: PeriodUnit) -> Counter[tuple[int, int]]:
    """Sum `column` by outlet id and period start. `rows` begin with the outlet id and the day."""
    rows = rows[rows[:, 1] > 0]
    keys = zip(rows[:, 0].tolist(), compute_period_starts(rows[:, 1], unit).tolist(), strict=True)
    sums = Counter[tuple[int, int]]()
    for key, count in zip(keys, rows[:, column].tolist(), strict=True):
        sums[key] += count
    return sums


def _estimate_shares(
    matching: Counter[tuple[int, int]], searched: Mapping[tuple[int, int], int]
) -> dict[tuple[int, int], tuple[float | None, ...]]:
    keys = [key for key, count in searched.items() if count]
    trials = np.array([searched[key] for key in keys], float)
    shares = np.array([matching[key] for key in keys]) / trials
    columns = (shares, *compute_wilson_interval(shares, trials))
    estimates = zip(*(column.tolist() for column in columns), strict=True)
    return dict(zip(keys, estimates, strict=True))


def _iter_period_labels(
    connection: Connection, query: ReportQuery, unit: PeriodUnit
) -> Iterator[tuple[int, PeriodLabels]]:
    chunks = iter_summary_chunks(connection, query.article_filter)
    for outlet_id, outlet_chunks in groupby(chunks, itemgetter(0)):
        columns = [
            (days, stories, summaries) for _, days, stories, _, summaries, _ in outlet_chunks
        ]
        days, stories, summaries = map(np.concatenate, zip(*columns, strict=True))
        is_dated = days > 0
        sample = LeanSample(summaries["lean"], days, summaries["topic"].astype(np.int64), stories)
        sample = sample.select_rows(is_dated)
        starts = compute_period_starts(sample.day, unit)
        label_counts: dict[int, list[int]] = defaultdict(lambda: [0] * len(query.labels))
        keys = zip(starts.tolist(), summaries["label"][is_dated].tolist(), strict=True)
        for (start, label_index), count in Counter(keys).items():
            label_counts[start][label_index] = count
        leans = estimate_mean_lean(sample, starts).get_rows()
        yield outlet_id, {start: (row[1:], label_counts[start]) for start, row in leans.items()}
