"""Numbers and names as plain text, for the notes and for every output format."""

from collections.abc import Sequence

from kcdwatch.bundle.manifest import HeldOutMetrics
from kcdwatch.report.analysis.verdicts import find_indistinct_ratings, sort_ratings

MAX_NAMES_LISTED = 6


def format_percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.0%}"


def format_signed(value: float | None) -> str:
    return "-" if value is None else f"{value:+z.2f}".replace("+0.00", "0.00")


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_name_list(names: Sequence[str]) -> str:
    omitted_count = len(names) - MAX_NAMES_LISTED
    return ", ".join(names[:MAX_NAMES_LISTED]) + (
        f" and {omitted_count} more" if omitted_count > 0 else ""
    )


def format_omitted_outlets(omitted_count: int, min_articles: int, noun: str) -> str:
    return (
        f"Left out: {format_count(omitted_count, 'outlet')} "
        f"with under {format_count(min_articles, noun)}."
    )


def format_accuracy(metrics: HeldOutMetrics) -> str:
    return (
        f"{format_percent(metrics.accuracy)} of articles from outlets "
        "that the model had not seen got their "
        f"outlet's rating; guessing gives {format_percent(1 / len(metrics.typical))}."
    )


def format_rating_means(metrics: HeldOutMetrics) -> str:
    """State the mean lean of each rating. That of center-rated outlets need not be 0."""
    rating_means = ", ".join(
        f"{rating} {format_signed(metrics.typical[rating])}" for rating in sort_ratings(metrics)
    )
    return f"Typical lean of outlets by rating: {rating_means}." + "".join(
        f" Lean can hardly tell {first} from {second}, even where a verdict names only one."
        for first, second in find_indistinct_ratings(metrics)
    )
