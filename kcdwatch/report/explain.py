"""One article's label, paragraph by paragraph."""

from collections.abc import Iterator
from math import log

from rich.console import Group, RenderableType
from sqlalchemy import Connection

from kcdwatch.errors import KcdwatchError
from kcdwatch.io.status_text import format_status
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.render.console import DefinitionList, make_plain_text
from kcdwatch.report.render.formatting import (
    format_accuracy,
    format_percent,
    format_signed,
    format_topic,
)
from kcdwatch.store.articles import find_article
from kcdwatch.store.labels import CLASSIFIED, get_labelling_models, load_attributions
from kcdwatch.store.selection import PENDING, ArticleDetail, iter_article_rows
from kcdwatch.types import TENSES, ParagraphAttribution

TOP_PARAGRAPH_COUNT = 3
BAR_WIDTH = 10


def explain_article(
    connection: Connection, query: ReportQuery, id_or_url: str
) -> Iterator[RenderableType]:
    article_id = find_article(connection, id_or_url)
    if article_id is None:
        raise KcdwatchError(
            f"No article has the id or URL {id_or_url}. 'kcdwatch export' lists them."
        )
    [(row, text)] = iter_article_rows(connection, query.article_filter, only=article_id)
    title = make_plain_text(row.title or "(no title)", "bold")
    day = "first seen " * (row.published_source == "first_seen") + str(row.published.date())
    day = day if row.dated else "undated"
    summary = {"Article": [f"{row.id}, {row.outlet}, {day}", row.url or ""]}
    if row.status != CLASSIFIED or row.label_id is None:
        yield Group(
            title,
            DefinitionList(summary | {"No label": _format_unlabelled_reasons(connection, row)}),
        )
        return
    attributions = load_attributions(connection, row.label_id, text)
    yield Group(
        title,
        DefinitionList(
            summary | _format_prediction(row, query) | _format_attributions(row, attributions)
        ),
    )
    max_pull = max((abs(node.pull or 0) for node in attributions), default=0)
    for node in attributions:
        yield Group(
            make_plain_text(_format_heading(node, max_pull), "bold"),
            DefinitionList(_format_node(node)),
        )
    if any(node.walks for node in attributions):
        yield make_plain_text(
            "A walk's percentage is its share of the paragraph's attention. It shows what the "
            "model read, not what caused the label."
        )


def _format_unlabelled_reasons(connection: Connection, row: ArticleDetail) -> list[str]:
    advice = "run 'kcdwatch classify'" if row.status == PENDING else row.detail
    if row.gate_logit is not None:
        advice = f"the politics gate scored it {row.gate_logit:.2f}; a label needs more than 0"
    other_models = [
        f"Another model has one: add --model {name}"
        for name in get_labelling_models(connection, row.id)
    ]
    return [format_status(row.status) + (f" ({advice})" if advice else ""), *other_models]


def _format_prediction(row: ArticleDetail, query: ReportQuery) -> dict[str, list[str]]:
    probabilities = row.probabilities or {}
    probability_text = ", ".join(
        f"{label} {format_percent(probability)}" for label, probability in probabilities.items()
    )
    lines = {"Label": [f"{row.label} ({probability_text})"]}
    if row.lean is not None:
        lines["Lean"] = [format_signed(row.lean)]
    if row.p_hyperpartisan is not None:
        lines["Hyperpartisan"] = [format_percent(row.p_hyperpartisan)]
    lines |= {"Topic": [format_topic(row.topic or "")], "Model": [query.model]}
    if query.trust:
        lines["Model"].append(format_accuracy(query.trust))
    return lines | {"Knowledge": [row.knowledge or ""]}


def _format_attributions(
    row: ArticleDetail, attributions: list[ParagraphAttribution]
) -> dict[str, list[str]]:
    pulls = [
        (node.pull, _format_node_name(node).lower())
        for node in attributions
        if node.pull is not None
    ]
    if not pulls:
        return {}
    total, probabilities = sum(pull for pull, _ in pulls), row.probabilities or {}
    explanation = f"Negative is toward the left. They add up to {total:+z.3f}."
    if probabilities["left"] and probabilities["right"]:
        log_odds = log(probabilities["right"]) - log(probabilities["left"])
        explanation += (
            f" With the model's constant of {log_odds - total:+z.3f}, that is its log odds of "
            f"right against left, {log_odds:+z.3f}."
        )
    lines = {"Pulls": [explanation]}
    for side, direction in (("Most left", -1), ("Most right", 1)):
        side_pulls = sorted(
            (pair for pair in pulls if direction * pair[0] > 0), key=lambda pair: -abs(pair[0])
        )
        lines[side] = [
            ", ".join(f"{name} ({pull:+z.3f})" for pull, name in side_pulls[:TOP_PARAGRAPH_COUNT])
        ]
    return lines


def _format_node_name(node: ParagraphAttribution) -> str:
    span = node.span
    return (f"Paragraph {span.paragraph}" if span.paragraph else "Title") + " cont." * (
        span.start > 0
    )


def _format_heading(node: ParagraphAttribution, max_pull: float) -> str:
    if node.pull is None:
        return _format_node_name(node)
    bar = ("<" if node.pull < 0 else ">") * round(BAR_WIDTH * abs(node.pull) / (max_pull or 1))
    left, right = (bar, "") if node.pull < 0 else ("", bar)
    return (
        f"{_format_node_name(node):<21}pull {node.pull:+z.3f}  "
        f"{left:·>{BAR_WIDTH}}|{right:·<{BAR_WIDTH}}"
    )


def _format_node(node: ParagraphAttribution) -> dict[str, list[str]]:
    cues = node.cues
    cue_names = ["negative" if cues.negative else "positive", *["quotation"] * cues.quoted]
    return {
        "Text": [node.span.text or "(pruned)"],
        "Cues": [", ".join([*cue_names, *sorted(cues.tenses, key=TENSES.index)])],
        "Topic": [format_topic(cues.topic)],
        "Entities": [", ".join(cues.entities)],
        "Walks": [f"{format_percent(walk.weight)} {walk.chain}" for walk in node.walks],
    }
