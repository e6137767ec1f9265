"""The results of `validate`, `panel` and `coverage`, as tables and as CSV."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields
from itertools import groupby
from operator import attrgetter
from typing import TextIO

from rich.console import Group, RenderableType

from kcdwatch.io.csv_writer import write_rows
from kcdwatch.io.status_text import format_status_counts
from kcdwatch.report.render.console import (
    DefinitionList,
    build_table,
    make_plain_text,
    print_blocks,
)
from kcdwatch.report.render.formatting import format_count, format_percent, format_period_name
from kcdwatch.report.render.outlet_selection import MAX_OUTLETS_SHOWN
from kcdwatch.report.render.text_charts import SPARKLINE_CHARACTERS
from kcdwatch.report.research_types import Panel, PanelRow, Validation

MAX_PERIODS_SHOWN = 20
_PANEL_COLUMNS = [field.name for field in fields(PanelRow) if field.name != "label_counts"]


def write_validation_table(validation: Validation, stream: TextIO) -> None:
    print_blocks(_render_validation(validation), stream)


def _format_decimal(value: float | None) -> str:
    return "-" if value is None else f"{value:z.2f}"


def _format_estimate(
    result: object, name: str, format_value: Callable[[float | None], str]
) -> list[str]:
    value, low, high = (getattr(result, name + suffix) for suffix in ("", "_low", "_high"))
    interval = "-" if low is None else f"{format_value(low)} to {format_value(high)}"
    return [format_value(value), interval]


def _render_validation(validation: Validation) -> Iterator[RenderableType]:
    summary = {
        "Model": [validation.model],
        "Scored": [format_count(validation.articles, "article")],
        "Not scored": [format_status_counts(validation.unscored)],
    }
    yield Group(make_plain_text("The model against your labels", "bold"), DefinitionList(summary))
    yield build_table(
        ["Measure", "Score", "95% interval"],
        [
            ["Accuracy", *_format_estimate(validation, "accuracy", format_percent)],
            ["Macro-F1", *_format_estimate(validation, "macro_f1", _format_decimal)],
            ["Cohen's kappa", *_format_estimate(validation, "kappa", _format_decimal)],
            ["Always your most frequent label", format_percent(validation.majority_share), ""],
        ],
    )
    label_headings = [f"Model:\n{label}" for label in validation.confusion]
    yield build_table(
        ["Your label", *label_headings, "Recall", "95% interval", "Precision"],
        (
            [
                scores.label,
                *(f"{count:,}" for count in validation.confusion[scores.label].values()),
                *_format_estimate(scores, "recall", format_percent),
                format_percent(scores.precision),
            ]
            for scores in validation.labels
        ),
    )
    yield from map(make_plain_text, validation.notes)


def convert_panel_row(row: PanelRow) -> dict[str, object]:
    """Return the flat record of `row`, with an `n_LABEL` for each label."""
    label_counts = {f"n_{label}": count for label, count in row.label_counts.items()}
    return {name: getattr(row, name) for name in _PANEL_COLUMNS} | label_counts


def write_panel_csv(panel: Panel, stream: TextIO) -> None:
    source = {"model": panel.model, "filters": "; ".join(panel.filters)}
    header = [*_PANEL_COLUMNS, *(f"n_{label}" for label in panel.labels), *source]
    write_rows(header, (convert_panel_row(row) | source for row in panel.rows), stream)


def write_coverage_table(panel: Panel, stream: TextIO, show_all: bool) -> None:
    print_blocks(_render_coverage(panel, show_all), stream)


def _sum_coverage(rows: Sequence[PanelRow]) -> tuple[int, int]:
    return sum(row.matching or 0 for row in rows), sum(row.searched or 0 for row in rows)


def _compute_share(rows: Sequence[PanelRow]) -> float:
    matching, searched = _sum_coverage(rows)
    return matching / searched if searched else -1


def _format_coverage_cells(rows: Sequence[PanelRow]) -> list[str]:
    matching, searched = _sum_coverage(rows)
    return [f"{matching:,}", f"{searched:,}", f"{matching / searched:.1%}" if searched else "-"]


def _format_share_sparkline(rows: Sequence[PanelRow], max_share: float) -> str:
    top = len(SPARKLINE_CHARACTERS) - 1
    # The lowest character is reserved for a share of 0.
    return "".join(
        "·"
        if row.share is None
        else SPARKLINE_CHARACTERS[row.share > 0 and max(1, round(top * row.share / max_share))]
        for row in rows
    )


def _render_coverage(panel: Panel, show_all: bool) -> Iterator[RenderableType]:
    title = make_plain_text("Coverage as a share of each outlet's output", "bold")
    yield Group(title, DefinitionList({"Query": panel.filters}))
    if not panel.rows:
        yield from map(make_plain_text, ["No dated articles.", *panel.notes])
        return
    period_count = len(panel.periods)
    outlets = [list(rows) for _, rows in groupby(panel.rows, attrgetter("outlet"))]
    notes = [*panel.notes]
    if not show_all and len(outlets) > MAX_OUTLETS_SHOWN:
        notes.append(
            f"Showing the {MAX_OUTLETS_SHOWN} largest of {len(outlets):,} outlets. "
            "--min-articles, --group and --outlet select others."
        )
        outlets = sorted(outlets, key=lambda rows: -_sum_coverage(rows)[1])[:MAX_OUTLETS_SHOWN]
    outlets.sort(key=lambda rows: -_compute_share(rows))
    recent = slice(-MAX_PERIODS_SHOWN, None)
    max_share = max((row.share or 0 for rows in outlets for row in rows[recent]), default=0)
    headings = ["Matching", "Searched", "Share"]
    yield build_table(
        ["Outlet", *headings, f"By {panel.by}"],
        (
            [
                rows[0].outlet,
                *_format_coverage_cells(rows),
                _format_share_sparkline(rows[recent], max_share),
            ]
            for rows in outlets
        ),
    )
    yield build_table(
        [f"All outlets, by {panel.by}", *headings],
        (
            [
                format_period_name(panel.periods[index], panel.by),
                *_format_coverage_cells(panel.rows[index::period_count]),
            ]
            for index in range(period_count)[recent]
        ),
    )
    yield make_plain_text(
        f"Bars run from 0 to {max_share:.0%}, over the periods listed; · is a period without "
        "articles. --format csv has every outlet and period, with intervals."
    )
    yield from map(make_plain_text, notes)
