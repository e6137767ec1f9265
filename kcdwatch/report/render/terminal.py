"""Render the report as plain text, for a terminal or cron's mail."""

from collections.abc import Iterator, Sequence
from typing import TextIO

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table

from kcdwatch.report.render import formatting
from kcdwatch.report.render.console import (
    INDENT,
    DefinitionList,
    build_table,
    make_plain_text,
    print_blocks,
)
from kcdwatch.report.render.outlet_selection import OutletSelection, select_outlets
from kcdwatch.report.render.outlet_terminal import (
    render_detail_tables,
    render_estimate_table,
    render_examples,
    render_summary,
)
from kcdwatch.report.render.text_charts import (
    SCALE_HALF_WIDTH,
    compute_axis_limit,
    format_scale,
    format_scale_heading,
    format_sparkline,
)
from kcdwatch.report.types import Comparison, OutletStats, Report

# With more outlets than this, their summaries are shown only on request.
MAX_OUTLETS_SUMMARIZED = 6
# At 80 columns, a longer name needs a shorter scale.
LONG_NAME_CHARACTERS, NARROW_SCALE_HALF_WIDTH = 17, 7

Blocks = Iterator[RenderableType]


def write_table(
    report: Report, stream: TextIO, all_outlets: bool = False, all_summaries: bool = False
) -> None:
    print_blocks(_render_report(report, select_outlets(report, all_outlets), all_summaries), stream)


def _render_report(report: Report, selection: OutletSelection, all_summaries: bool) -> Blocks:
    outlets = selection.outlets
    summary = {
        "Period": [formatting.format_period(report)],
        "Only": report.filters,
        "Model": [report.model],
        "Items": [formatting.format_total_coverage(report)],
        "Outlets": [selection.note],
        "Shift": [
            f"{outlet.outlet} {formatting.format_shift(outlet)}"
            for outlet in formatting.get_shifted_outlets(report)
        ],
    }
    yield Group(make_plain_text("Political lean by outlet", "bold"), DefinitionList(summary))
    if not outlets:
        is_filtered = report.since or report.until or report.filters or report.notes
        advice = "'kcdwatch fetch' or 'kcdwatch import' brings some in."
        yield make_plain_text("No articles match." if is_filtered else f"No articles. {advice}")
        yield from map(make_plain_text, report.notes)
        return
    # This note is needed to interpret the scale, so it directly follows it.
    rating_means = report.trust and formatting.format_rating_means(report.trust)
    if any(outlet.lean is not None for outlet in outlets):
        yield _render_lean_table(outlets)
        if rating_means:
            yield make_plain_text(rating_means)
    if framed_outlets := formatting.select_framed_outlets(outlets):
        estimates = [
            (formatting.format_outlet_name(outlet), formatting.get_framing_estimate(outlet))
            for outlet in framed_outlets
        ]
        axis_limit = compute_axis_limit(estimate for _, estimate in estimates)
        yield render_estimate_table(
            "Framing of\nthe same stories", estimates, axis_limit, "Stories"
        )
    yield _render_share_table(report, outlets)
    for comparison in report.comparisons:
        yield from _render_comparison(comparison)
    has_summaries = report.detailed or all_summaries or len(outlets) <= MAX_OUTLETS_SUMMARIZED
    if not has_summaries:
        yield make_plain_text("--outlet NAME or --all adds an outlet's topics, entities and cues.")
    for outlet in outlets if has_summaries else ():
        yield Group(
            make_plain_text(formatting.format_outlet_name(outlet), "bold"),
            render_summary(outlet, report.detailed),
        )
        if report.detailed and outlet.classified:
            yield from (
                Padding(block, (0, 0, 0, INDENT), expand=False)
                for block in render_detail_tables(outlet, report)
            )
            yield render_examples(outlet)
    yield from (make_plain_text(note) for note in report.notes if note != rating_means)


def _render_lean_table(outlets: Sequence[OutletStats]) -> Table:
    axis_limit = compute_axis_limit(outlets)
    half_width = (
        NARROW_SCALE_HALF_WIDTH
        if any(
            len(formatting.format_outlet_name(outlet)) > LONG_NAME_CHARACTERS for outlet in outlets
        )
        else SCALE_HALF_WIDTH
    )
    headings = [
        "Outlet",
        format_scale_heading(axis_limit, half_width),
        "Lean",
        "95% interval",
        "Model\nerror",
        "Articles",
    ]
    rows = (
        [
            formatting.format_outlet_name(outlet),
            format_scale(outlet, axis_limit, half_width),
            formatting.format_signed(outlet.lean),
            formatting.format_interval(outlet),
            formatting.format_margin(outlet.model_error),
            f"{outlet.classified:,}",
        ]
        for outlet in outlets
    )
    return build_table(headings, rows)


def _render_share_table(report: Report, outlets: Sequence[OutletStats]) -> Table:
    columns = {"Outlet": [formatting.format_outlet_name(outlet) for outlet in outlets]}
    if any(outlet.verdict for outlet in outlets):
        columns["Verdict"] = [formatting.format_verdict(outlet) for outlet in outlets]
    text_column_count = len(columns)
    for label in report.labels:
        columns[f"\n{label.title()}"] = [
            formatting.format_percent(outlet.shares[label]) for outlet in outlets
        ]
    if any(outlet.hyperpartisan_share is not None for outlet in outlets):
        columns["Hyper-\npartisan"] = [
            formatting.format_percent(outlet.hyperpartisan_share) for outlet in outlets
        ]
    sparklines = [format_sparkline(outlet, report) for outlet in outlets]
    if any(len(sparkline.replace("·", "")) > 1 for sparkline in sparklines):
        columns[f"By {report.trend_by}\n(up: right)"] = sparklines
    return build_table([*columns], zip(*columns.values(), strict=True), text_column_count)


def _render_comparison(comparison: Comparison) -> Blocks:
    *_, difference, interval = formatting.format_difference_cells(comparison.lean, "lean")
    lines = {
        "A": [comparison.first],
        "B": [comparison.second],
        "B - A": [f"{difference} in lean ({interval}): {comparison.verdict}"],
    }
    yield Group(
        make_plain_text(f"{comparison.first} against {comparison.second}", "bold"),
        DefinitionList(lines),
    )
    for heading, kind, differences in formatting.get_difference_tables(comparison):
        rows = (
            [name, *formatting.format_difference_cells(row_difference, kind)]
            for name, row_difference in differences
        )
        table = build_table([heading, "A", "B", "B - A", "95% interval"], rows)
        yield Padding(table, (0, 0, 0, INDENT), expand=False)
