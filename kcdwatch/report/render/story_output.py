"""Write stories in each output format, importing only the libraries that it needs."""

from typing import TextIO

from kcdwatch.io.csv_writer import Record, write_rows
from kcdwatch.report.render.json_csv import write_json
from kcdwatch.report.story_types import SIDES, UNRATED, Story, StoryDetail, StoryReport

_CSV_COLUMNS = (
    *("id", "title", "articles", "outlets", "first_day", "last_day", "lean"),
    *(f"share_{side}" for side in (*SIDES, UNRATED)),
    *("blind_spots", "covered_by", "model", "since", "until", "filters"),
)


def write_stories(report: StoryReport, output_format: str, stream: TextIO) -> None:
    if output_format == "json":
        write_json(report, stream)
    elif output_format == "csv":
        write_rows(_CSV_COLUMNS, (_build_row(report, story) for story in report.stories), stream)
    elif output_format == "html":
        from kcdwatch.report.render.html import write_template

        write_template("stories_page.html", stream, stories=report)
    else:
        from kcdwatch.report.render.story_terminal import write_story_list

        write_story_list(report, stream)


def write_story(story: StoryDetail, output_format: str, stream: TextIO) -> None:
    if output_format == "json":
        write_json(story, stream)
    elif output_format == "html":
        from kcdwatch.report.render.html import write_template

        write_template("story_page.html", stream, story=story)
    else:
        from kcdwatch.report.render.story_terminal import write_story_detail

        write_story_detail(story, stream)


def _build_row(report: StoryReport, story: Story) -> Record:
    return {
        **vars(report),
        **vars(story),
        **{f"share_{side}": share for side, share in story.shares.items()},
        "blind_spots": [blind_spot.side for blind_spot in story.blind_spots],
    }
