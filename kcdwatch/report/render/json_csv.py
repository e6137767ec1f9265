"""The report as JSON, and as tidy CSV: one kind of row to a file."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from datetime import date
from typing import Any, TextIO

from kcdwatch.io.csv_writer import Record, write_rows
from kcdwatch.report import types
from kcdwatch.report.types import OutletStats, Report

_LEAN_COLUMNS = ("classified", "lean", "lean_low", "lean_high")
_OUTLET_COLUMNS = (
    "outlet",
    "articles",
    *_LEAN_COLUMNS,
    "model_error",
    "verdict",
    "training_articles",
)
_CUE_COLUMNS = ("paragraphs", "negative_share", "quotation_share")
_COVERAGE_COLUMNS = ("shared_copy", "mostly_paywalled", "other_model_only")


def write_json(report: object, stream: TextIO) -> None:
    def convert_value(value: Any) -> Any:
        return str(value) if isinstance(value, date) else vars(value)

    stream.write(json.dumps(report, indent=2, default=convert_value, allow_nan=False) + "\n")


def write_csv(report: Report, stream: TextIO, rows: str = "outlets") -> None:
    header, records = (
        _build_outlet_rows(report) if rows == "outlets" else _build_detail_rows(report, rows)
    )
    source = {"model": report.model, "since": report.since, "until": report.until}
    source["filters"] = "; ".join(report.filters)
    write_rows([*header, *source], ({**record, **source} for record in records), stream)


def _get_field_names(dataclass_type: type) -> list[str]:
    return [field.name for field in fields(dataclass_type)]


def _build_outlet_rows(report: Report) -> tuple[list[str], Iterator[Record]]:
    shares = [f"share_{label}" for label in report.labels]
    records = (
        vars(outlet)
        | vars(outlet.cues)
        | dict(zip(shares, outlet.shares.values(), strict=True))
        | {"seen": sum(outlet.statuses.values())}
        | {
            "shift": outlet.shift and outlet.shift.status,
            "change": outlet.shift and outlet.shift.change,
            "shift_cause": outlet.shift and outlet.shift.cause,
        }
        for outlet in report.outlets
    )
    other_columns = [
        "hyperpartisan_share",
        *_CUE_COLUMNS,
        "seen",
        *_COVERAGE_COLUMNS,
        "shift",
        "change",
    ]
    other_columns += [
        "shift_cause",
        "framing_lean",
        "framing_low",
        "framing_high",
        "framing_stories",
    ]
    return [*_OUTLET_COLUMNS, *shares, *other_columns], records


def _build_detail_rows(report: Report, rows: str) -> tuple[list[str], Iterator[Record]]:
    if rows == "differences":
        header = ["first_outlet", "second_outlet", "measure", *_get_field_names(types.Difference)]
        return header, (
            vars(difference)
            | dict(zip(header, (comparison.first, comparison.second, measure), strict=False))
            for comparison in report.comparisons
            for measure in ("lean", "topics", "entity_tone", "entity_coverage")
            for difference in (
                [comparison.lean] if measure == "lean" else getattr(comparison, measure)
            )
        )
    header, get_records = _DETAIL_TABLES[rows]
    return ["outlet", *header], (
        {"outlet": outlet.outlet, **record}
        for outlet in report.outlets
        for record in get_records(outlet)
    )


def _iter_cue_rows(outlet: OutletStats) -> Iterator[Record]:
    outlet_shares, other_shares = (
        {"negative": cues.negative_share, "quotation": cues.quotation_share, **cues.tense_shares}
        for cues in (outlet.cues, outlet.other_outlets_cues)
    )
    return (
        {"cue": cue, "share": outlet_shares[cue], "other_outlets_share": other_shares.get(cue)}
        for cue in outlet_shares
    )


_DETAIL_TABLES: dict[str, tuple[list[str], Callable[[OutletStats], Iterable[Record]]]] = {
    "trend": (["start", *_LEAN_COLUMNS], lambda outlet: map(vars, outlet.trend)),
    "topics": (["topic", *_LEAN_COLUMNS], lambda outlet: map(vars, outlet.top_topics)),
    "entities": (
        _get_field_names(types.EntityStats),
        lambda outlet: map(vars, outlet.top_entities),
    ),
    "walks": (_get_field_names(types.WalkStats), lambda outlet: map(vars, outlet.top_walks)),
    "extremes": (
        _get_field_names(types.ExtremeArticle)[:-1],
        lambda outlet: map(vars, outlet.most_left + outlet.most_right),
    ),
    "cues": (["cue", "share", "other_outlets_share"], _iter_cue_rows),
    "coverage": (
        ["status", "items"],
        lambda outlet: (
            {"status": status, "items": items} for status, items in outlet.statuses.items()
        ),
    ),
}
