"""Stories in a terminal."""

from collections.abc import Iterator
from textwrap import shorten
from typing import TextIO

from rich.console import Group, RenderableType
from rich.table import Table

from kcdwatch.io.status_text import format_status
from kcdwatch.report.analysis.phrases import format_percent, format_signed
from kcdwatch.report.render import story_formatting
from kcdwatch.report.render.console import (
    DefinitionList,
    build_table,
    make_plain_text,
    print_blocks,
)
from kcdwatch.report.story_types import OutletCoverage, Story, StoryDetail, StoryReport

MAX_PASSAGE_CHARACTERS = 300


def write_story_list(report: StoryReport, stream: TextIO) -> None:
    print_blocks(_render_story_list(report), stream)


def write_story_detail(story: StoryDetail, stream: TextIO) -> None:
    summary = {
        "Story": [
            f"{story.id}: {story_formatting.format_story_size(story)}, "
            f"{story_formatting.format_story_days(story)}"
        ],
        "Coverage": [story_formatting.format_shares(story.shares)],
        "Blind spot": [*map(story_formatting.format_blind_spot, story.blind_spots)],
        "No article": [story_formatting.format_silent_outlets(story)],
        "Model": [story.model],
    }
    blocks = [
        Group(make_plain_text(story.title, "bold"), DefinitionList(summary)),
        *map(_render_outlet, story.coverage),
        *map(make_plain_text, story.notes),
    ]
    print_blocks(blocks, stream)


def _render_story_list(report: StoryReport) -> Iterator[RenderableType]:
    summary = {
        "Period": [story_formatting.format_requested_period(report)],
        "Only": report.filters,
        "Model": [report.model],
        "Listed": [story_formatting.format_story_count(report)],
    }
    summary |= {
        side.title(): [text] for side, text in story_formatting.format_sides(report).items()
    }
    yield Group(make_plain_text("Stories", "bold"), DefinitionList(summary))
    if report.stories:
        yield _render_story_table(report)
        yield make_plain_text("Blind spots" + ": none found" * (not report.blind_spots), "bold")
        yield from map(_render_blind_spot, report.blind_spots)
        yield make_plain_text("'kcdwatch story ID' shows one story, outlet by outlet.")
    yield from map(make_plain_text, report.notes)


def _render_story_table(report: StoryReport) -> Table:
    sides = [side for side, names in report.sides.items() if names]
    rows = (
        [
            story.title,
            str(story.id),
            f"{story.articles:,}",
            f"{story.outlets:,}",
            *(format_percent(story.shares[side]) for side in sides),
        ]
        for story in report.stories
    )
    return build_table(["Story", "ID", "Articles", "Outlets", *map(str.title, sides)], rows)


def _render_blind_spot(story: Story) -> RenderableType:
    lines = [
        story.title,
        f"{story_formatting.format_story_size(story)}, {story_formatting.format_story_days(story)}",
        *map(story_formatting.format_blind_spot, story.blind_spots),
    ]
    return DefinitionList({f"ID {story.id}": lines})


def _render_outlet(outlet: OutletCoverage) -> RenderableType:
    blocks: list[RenderableType] = [make_plain_text(f"{outlet.outlet} ({outlet.side})", "bold")]
    for article in outlet.articles:
        lines = [f"{article.title or '(no title)'} [{article.id}]", article.url or ""]
        if article.passage:
            lines.append(f"> {shorten(article.passage.text, MAX_PASSAGE_CHARACTERS)}")
        elif article.lean is None:
            lines.append(format_status(article.status))
        blocks.append(DefinitionList({f"{format_signed(article.lean):>5}": lines}))
    return Group(*blocks)
