"""Format statistics as text, for the terminal and for HTML."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import date

from kcdwatch.io.status_text import format_status_counts
from kcdwatch.report.analysis.phrases import format_accuracy as format_accuracy
from kcdwatch.report.analysis.phrases import format_count as format_count
from kcdwatch.report.analysis.phrases import format_name_list as format_name_list
from kcdwatch.report.analysis.phrases import format_percent as format_percent
from kcdwatch.report.analysis.phrases import format_rating_means as format_rating_means
from kcdwatch.report.analysis.phrases import format_signed as format_signed
from kcdwatch.report.analysis.verdicts import (
    MIN_ARTICLES_FOR_VERDICT,
)
from kcdwatch.report.types import (
    Comparison,
    CueStats,
    Difference,
    LeanEstimate,
    OutletStats,
    PeriodUnit,
    Report,
    Shift,
)
from kcdwatch.store.labels import CLASSIFIED


def format_percentage_points(difference: float | None) -> str:
    """Format a difference between shares in percentage points."""
    return "-" if difference is None else f"{round(100 * difference):+}".replace("+0", "0")


def format_margin(margin: float | None) -> str:
    return "-" if margin is None else f"±{margin:.2f}"


def format_interval(estimate: LeanEstimate) -> str:
    if estimate.lean_low is None:
        return "-" if estimate.lean is None else "too few"
    return f"{format_signed(estimate.lean_low)} to {format_signed(estimate.lean_high)}"


def format_topic(name: str) -> str:
    """Separate the top words that name a topic with commas."""
    return ", ".join(name.split())


def format_outlet_name(outlet: OutletStats) -> str:
    return outlet.outlet + "*" * bool(outlet.training_articles)


def format_verdict(outlet: OutletStats) -> str:
    return outlet.verdict or (
        "too few" if 0 < outlet.classified < MIN_ARTICLES_FOR_VERDICT else "-"
    )


def format_period(report: Report, format_date: Callable[[date], str] = str) -> str:
    first, last = report.since or report.first_day, report.until or report.last_day
    if first and last and first <= last:
        return f"{format_date(first)} to {format_date(last)} (UTC)"
    if report.since:
        return f"from {format_date(report.since)} (UTC)"
    return f"up to {format_date(report.until)} (UTC)" if report.until else "all stored articles"


def format_long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def format_period_name(start: date, unit: PeriodUnit) -> str:
    return start.isoformat()[: 7 if unit == "month" else None]


def format_coverage(statuses: Mapping[str, int]) -> str:
    other_statuses = format_status_counts(
        {status: count for status, count in statuses.items() if status != CLASSIFIED}
    )
    totals = f"{sum(statuses.values()):,} seen, {statuses.get(CLASSIFIED, 0):,} classified"
    return f"{totals}; left out: {other_statuses}" if other_statuses else totals


def format_total_coverage(report: Report) -> str:
    return format_coverage(sum((Counter(outlet.statuses) for outlet in report.outlets), Counter()))


def format_outlet_coverage(outlet: OutletStats) -> str:
    shared = f". Shared with another outlet: {outlet.shared_copy:,}" * bool(outlet.shared_copy)
    return (
        format_coverage(outlet.statuses) + shared + ". Mostly paywalled" * outlet.mostly_paywalled
    )


def format_shift_direction(shift: Shift) -> str:
    return "left" if (shift.change or 0) < 0 else "right"


def format_shift(outlet: OutletStats, format_date: Callable[[date], str] = str) -> str:
    shift = outlet.shift
    if shift is None:
        return ""
    if shift.change is None:
        if shift.status == "paused":
            return "paused until the last six months are relabelled"
        return (
            f"too few articles to look for a shift in the two weeks to {format_date(shift.until)}"
        )
    direction = format_shift_direction(shift)
    outcome = {
        None: "no clear shift",
        "framing": f"moved {direction} in its framing",
        "both": f"moved {direction} in its framing, and changed subjects",
        "subjects": "changed subjects, with no clear change in framing",
        "unknown": "changed its subjects or its framing (the shared stories cannot tell which)",
    }[shift.cause]
    text = (
        f"{outcome}: lean {format_signed(shift.recent_lean)} from {format_date(shift.since)} "
        f"to {format_date(shift.until)}, against {format_signed(shift.earlier_lean)} before "
        f"(chance explains up to {shift.threshold:.2f})"
    )
    if shift.framing_change is not None:
        change = format_signed(shift.framing_change)
        text += f". Change relative to other outlets on the same stories: {change}"
    if shift.stories:
        text += ". Stories: " + "; ".join(
            f"'{story.title}' [{story.id}]" for story in shift.stories
        )
    return text


def get_framing_estimate(outlet: OutletStats) -> LeanEstimate:
    return LeanEstimate(
        outlet.framing_stories, outlet.framing_lean, outlet.framing_low, outlet.framing_high
    )


def select_framed_outlets(outlets: Sequence[OutletStats]) -> list[OutletStats]:
    """Return the outlets that have a `framing_lean`, in ascending order of it."""
    framed_outlets = [outlet for outlet in outlets if outlet.framing_lean is not None]
    return sorted(framed_outlets, key=lambda outlet: outlet.framing_lean or 0)


def get_shifted_outlets(report: Report) -> list[OutletStats]:
    return [
        outlet for outlet in report.outlets if outlet.shift and outlet.shift.status == "shifted"
    ]


def get_cue_shares(cues: CueStats) -> dict[str, float | None]:
    return {"negative": cues.negative_share, "with a quotation": cues.quotation_share} | dict(
        sorted(cues.tense_shares.items(), key=lambda pair: -pair[1])
    )


def format_cue_rows(
    outlet: OutletStats, max_rows: int
) -> list[tuple[str, float | None, float | None]]:
    """Return (cue, outlet's share, others' share) for sentiment, quotation and the top tenses."""
    outlet_shares, other_shares = (
        get_cue_shares(outlet.cues),
        get_cue_shares(outlet.other_outlets_cues),
    )
    rows = [(cue, share, other_shares.get(cue)) for cue, share in outlet_shares.items()]
    return rows[:2] + [row for row in rows[2:max_rows] if row[1]]


def format_difference_cells(difference: Difference, kind: str) -> list[str]:
    """Return the two outlets' values, their difference and its interval."""
    format_value, format_difference = {
        "lean": (format_signed, format_signed),
        "tone": (format_percentage_points, format_percentage_points),
        "coverage": (format_percent, format_percentage_points),
    }[kind]
    interval = (
        "too few"
        if difference.low is None
        else f"{format_difference(difference.low)} to {format_difference(difference.high)}"
    )
    return [
        format_value(difference.first),
        format_value(difference.second),
        format_difference(difference.difference),
        interval,
    ]


def get_difference_tables(
    comparison: Comparison,
) -> list[tuple[str, str, list[tuple[str, Difference]]]]:
    """Return the heading, kind and named rows of each non-empty table."""
    tables = [
        (
            "Lean by topic",
            "lean",
            [(format_topic(difference.name), difference) for difference in comparison.topics],
        ),
        (
            "Negative tone, points above own mean",
            "tone",
            [(difference.name, difference) for difference in comparison.entity_tone],
        ),
        (
            "Articles that mention",
            "coverage",
            [(difference.name, difference) for difference in comparison.entity_coverage],
        ),
    ]
    return [table for table in tables if table[2]]
