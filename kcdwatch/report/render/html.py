"""Render the report as one self-contained HTML file without scripts."""

from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from kcdwatch.io.terminal import strip_control_characters
from kcdwatch.report.render import charts, formatting, story_formatting, text_charts
from kcdwatch.report.render.outlet_selection import select_outlets
from kcdwatch.report.story_types import StoryReport
from kcdwatch.report.types import Report
from kcdwatch.urls import is_web_url


def write_html(
    report: Report, stream: TextIO, stories: StoryReport | None = None, all_outlets: bool = False
) -> None:
    selection = select_outlets(report, all_outlets)
    write_template("page.html", stream, report=report, stories=stories, selection=selection)


def write_template(name: str, stream: TextIO, **context: object) -> None:
    templates = Environment(
        loader=PackageLoader("kcdwatch.report.render"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {
        "formatting": formatting,
        "story_formatting": story_formatting,
        "charts": charts,
        "compute_axis_limit": text_charts.compute_axis_limit,
    }
    templates.filters["topic"] = formatting.format_topic
    templates.filters["framing"] = formatting.get_framing_estimate
    templates.tests["web_url"] = is_web_url
    page = templates.get_template(name).render(context)
    stream.writelines(strip_control_characters(line) + "\n" for line in page.split("\n"))
