"""Format article statuses for logs and reports."""

from collections.abc import Mapping
from typing import Any

_STATUS_NAMES = {
    "teaser": "paywall or teaser",
    "not_article": "not an article",
    "not_english": "not English",
    "not_political": "not about politics",
}


def format_status(status: str) -> str:
    return _STATUS_NAMES.get(status, status.replace("_", " "))


def format_status_counts(counts: Mapping[Any, int]) -> str:
    """Return a summary such as "12 stored, 2 paywall or teaser"."""
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{count} {format_status(status)}" for status, count in ranked if count)
