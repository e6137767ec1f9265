"""Stories as text, for the terminal and the web page."""

from collections.abc import Callable, Mapping
from datetime import date

from kcdwatch.report.analysis.phrases import format_count, format_name_list, format_percent
from kcdwatch.report.story_types import BlindSpot, Story, StoryDetail, StoryReport

DateFormatter = Callable[[date], str]


def format_requested_period(report: StoryReport, format_date: DateFormatter = str) -> str:
    bounds = {"from": report.since, "until": report.until}
    words = " ".join(f"{name} {format_date(day)}" for name, day in bounds.items() if day)
    return f"{words} (UTC)" if words else "all stored articles"


def format_story_days(story: Story, format_date: DateFormatter = str) -> str:
    days = dict.fromkeys(day for day in (story.first_day, story.last_day) if day)
    return " to ".join(map(format_date, days)) or "undated"


def format_story_size(story: Story) -> str:
    return f"{format_count(story.articles, 'article')} from {format_count(story.outlets, 'outlet')}"


def format_story_count(report: StoryReport) -> str:
    total = f"{report.story_count:,} {'story' if report.story_count == 1 else 'stories'}"
    is_truncated = len(report.stories) < report.story_count
    return f"the {len(report.stories):,} largest of {total}" if is_truncated else total


def format_shares(shares: Mapping[str, float]) -> str:
    return ", ".join(f"{side} {format_percent(share)}" for side, share in shares.items() if share)


def format_blind_spot(blind_spot: BlindSpot) -> str:
    return (
        f"{blind_spot.side} outlets ran {format_count(blind_spot.articles, 'article')}, "
        f"where their output predicts {blind_spot.expected_articles:.0f}"
    )


def format_sides(report: StoryReport) -> dict[str, str]:
    """Return each non-empty side's share of all articles, and its largest outlets."""
    return {
        side: f"{format_percent(report.output_shares[side])} of articles: {format_name_list(names)}"
        for side, names in report.sides.items()
        if names
    }


def format_silent_outlets(story: StoryDetail) -> str:
    return ", ".join(
        f"{outlet.outlet} ({outlet.side}, {outlet.expected_articles:.1f} expected)"
        for outlet in story.silent_outlets
    )
