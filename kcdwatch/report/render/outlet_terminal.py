"""Render one outlet's summary and detail tables as plain text."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.table import Table

from kcdwatch.report.render import formatting
from kcdwatch.report.render.console import (
    DefinitionList,
    build_table,
)
from kcdwatch.report.render.text_charts import (
    compute_axis_limit,
    format_scale,
    format_scale_heading,
)
from kcdwatch.report.types import ExtremeArticle, LeanEstimate, OutletStats, Report

MAX_PERIODS_SHOWN = 24
MAX_CUES_SHOWN = 8
BRIEF_ITEM_COUNT = 3


def render_summary(outlet: OutletStats, detailed: bool) -> RenderableType:
    lines = {"Items": [formatting.format_outlet_coverage(outlet)]}
    if detailed:
        lines["Recently"] = [formatting.format_shift(outlet)]
    elif outlet.cues.paragraphs:
        cues = ", ".join(
            f"{formatting.format_percent(share)} {cue}"
            for cue, share, _ in formatting.format_cue_rows(outlet, 4)
        )
        entities = outlet.top_entities[: BRIEF_ITEM_COUNT + 2]
        lines |= {
            "Cues": [f"{cues}, of {formatting.format_count(outlet.cues.paragraphs, 'paragraph')}"],
            "Topics": [
                f"{formatting.format_topic(topic.topic)} ({topic.classified:,})"
                for topic in outlet.top_topics[:2]
            ],
            "Entities": [
                ", ".join(f"{entity.entity} ({entity.articles:,})" for entity in entities)
            ],
            "Walks": [walk.walk for walk in outlet.distinctive_walks[:BRIEF_ITEM_COUNT]],
        }
    return DefinitionList(lines)


def render_estimate_table(
    heading: str,
    rows: Sequence[tuple[str, LeanEstimate]],
    axis_limit: float,
    count_heading: str = "n",
) -> Table:
    cells = (
        [
            name,
            format_scale(row, axis_limit),
            formatting.format_signed(row.lean),
            formatting.format_interval(row),
            f"{row.classified:,}",
        ]
        for name, row in rows
    )
    return build_table(
        [heading, format_scale_heading(axis_limit), "Lean", "95% interval", count_heading], cells
    )


def render_detail_tables(outlet: OutletStats, report: Report) -> Iterator[RenderableType]:
    unit, trend = report.trend_by, outlet.trend[-MAX_PERIODS_SHOWN:]
    axis_limit = compute_axis_limit([outlet, *trend, *outlet.top_topics])
    if len(trend) > 1:
        yield render_estimate_table(
            f"By {unit}",
            [(formatting.format_period_name(point.start, unit), point) for point in trend],
            axis_limit,
        )
    topics = [(formatting.format_topic(topic.topic), topic) for topic in outlet.top_topics]
    if topics and outlet.lean is not None:
        yield render_estimate_table("By topic", topics, axis_limit)
    elif topics:
        yield build_table(
            ["Topic", "Articles"], ([name, f"{topic.classified:,}"] for name, topic in topics)
        )
    if outlet.top_entities:
        excess_heading = (
            f"Points above\nits own {formatting.format_percent(outlet.cues.negative_share)}"
        )
        rows = (
            [
                entity.entity,
                f"{entity.articles:,}",
                formatting.format_percent(entity.negative_share),
                f"{formatting.format_percent(entity.negative_low)} to "
                f"{formatting.format_percent(entity.negative_high)}",
                formatting.format_percentage_points(entity.above_own),
            ]
            for entity in outlet.top_entities
        )
        yield build_table(
            ["Entity", "Articles", "Negative\nparagraphs", "95% interval", excess_heading], rows
        )
    cues = formatting.format_cue_rows(outlet, MAX_CUES_SHOWN)
    yield build_table(
        [
            f"Of {formatting.format_count(outlet.cues.paragraphs, 'paragraph')}",
            "Here",
            "Other outlets",
        ],
        (
            [cue, formatting.format_percent(outlet_share), formatting.format_percent(other_share)]
            for cue, outlet_share, other_share in cues
        ),
    )


def render_examples(outlet: OutletStats) -> RenderableType:
    def format_articles(articles: list[ExtremeArticle]) -> list[str]:
        return [
            line
            for article in articles
            for line in (
                f"{formatting.format_signed(article.lean)} "
                f"{article.title or '(no title)'} [{article.id}]",
                article.url or "",
            )
        ]

    walks = [f"{walk.walk} ({walk.articles:,})" for walk in outlet.distinctive_walks]
    return DefinitionList(
        {
            "Walks": walks,
            "Most left": format_articles(outlet.most_left),
            "Most right": format_articles(outlet.most_right),
        }
    )
