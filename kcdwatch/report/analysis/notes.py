"""The caveats that accompany a report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlalchemy import Connection

from kcdwatch.report.analysis.phrases import (
    format_accuracy,
    format_count,
    format_name_list,
    format_rating_means,
)
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.analysis.statistics import MIN_ARTICLES_FOR_INTERVAL
from kcdwatch.report.analysis.verdicts import MIN_ARTICLES_FOR_VERDICT, UNCLEAR
from kcdwatch.report.types import OutletStats
from kcdwatch.store import coverage
from kcdwatch.store.selection import PENDING, ArticleFilter


def build_notes(
    connection: Connection, query: ReportQuery, outlets: Sequence[OutletStats]
) -> list[str]:
    notes = [
        *_build_other_model_notes(connection, query, outlets),
        *_build_coverage_notes(connection, query, outlets),
    ]
    if any(outlet.lean is not None for outlet in outlets):
        notes += _build_interpretation_notes(query, outlets)
    return [*notes, *_build_secondary_metric_notes(outlets)]


def _build_other_model_notes(
    connection: Connection, query: ReportQuery, outlets: Sequence[OutletStats]
) -> Iterator[str]:
    if other_model_count := sum(outlet.other_model_only for outlet in outlets):
        count_text = format_count(other_model_count, "article")
        yield f"Not counted: {count_text} that only another model has labelled."
        classified_count = sum(outlet.classified for outlet in outlets)
        other_model = coverage.find_most_used_other_model(connection, query.article_filter)
        if other_model and other_model.classified > classified_count:
            yield (
                f"Model {other_model.identity} covers more of this period "
                f"({other_model.classified:,} articles against {classified_count:,}). "
                f"To see its labels, add --model {other_model.identity}"
            )
    if paused := [
        outlet.outlet for outlet in outlets if outlet.shift and outlet.shift.status == "paused"
    ]:
        yield (
            f"Shifts are not looked for in {format_name_list(paused)} "
            "until 'kcdwatch classify' has "
            "relabelled the last six months."
        )


def _build_coverage_notes(
    connection: Connection, query: ReportQuery, outlets: Sequence[OutletStats]
) -> Iterator[str]:
    article_filter = query.article_filter
    if pending := sum(outlet.statuses.get(PENDING, 0) for outlet in outlets):
        yield f"Waiting for 'kcdwatch classify': {format_count(pending, 'article')}."
    if paywalled := [outlet.outlet for outlet in outlets if outlet.mostly_paywalled]:
        yield (
            "Mostly paywalled, so the figures rest on the free part: "
            f"{format_name_list(paywalled)}."
        )
    if small_outlets := [
        outlet.outlet for outlet in outlets if outlet.lean is not None and outlet.lean_low is None
    ]:
        yield (
            f"Too few articles for an interval (under {MIN_ARTICLES_FOR_INTERVAL}): "
            f"{format_name_list(small_outlets)}."
        )
    if article_filter.topics or article_filter.entities:
        yield "Only classified articles have topics and entities, so no other item is counted here."
    if article_filter.terms and (
        pruned := coverage.count_pruned_articles(connection, replace(article_filter, terms=()))
    ):
        yield (
            f"Searched by title only, since the text was pruned: {format_count(pruned, 'article')}."
        )
    undated = sum(
        outlet.classified - sum(point.classified for point in outlet.trend) for outlet in outlets
    )
    if undated and query.has_lean:
        yield f"Imported without a date, and so in no trend: {format_count(undated, 'article')}."
    yield from build_undated_notes(connection, article_filter)


def build_undated_notes(connection: Connection, article_filter: ArticleFilter) -> Iterator[str]:
    has_period = article_filter.since or article_filter.until
    if has_period and (count := coverage.count_undated_articles(connection, article_filter)):
        yield f"Imported without a date, and so in no period: {format_count(count, 'article')}."


def _build_interpretation_notes(
    query: ReportQuery, outlets: Sequence[OutletStats]
) -> Iterator[str]:
    yield (
        "Lean is p(right) minus p(left), from -1 to +1: how much the articles resemble those of "
        "the outlets rated left or right that the model learned from. It says nothing of accuracy "
        "or quality. Intervals cover only the chance of which articles, days and stories were seen."
    )
    if metrics := query.trust:
        yield format_rating_means(metrics)
        yield (
            f"The model's own error comes on top: {format_accuracy(metrics)} "
            "'Model error' is how far 95% "
            "of such outlets, with this many articles, lie from the typical lean of their rating, "
            f"going by {metrics.outlets} of them. A verdict names the ratings that neither error "
            "rules out"
            + (
                "; none is given on a topic, an entity or words."
                if query.article_filter.has_content_filter
                else f", from {MIN_ARTICLES_FOR_VERDICT} articles on. "
                f"'{UNCLEAR.title()}' means that "
                "none is ruled out, not that the outlet is neutral."
            )
        )
    else:
        yield (
            "This model's error on unseen outlets was not measured, so no verdict is given. "
            "Expect it to be larger than the intervals."
        )
    if any(outlet.framing_lean is not None for outlet in outlets):
        yield (
            "Lean depends on which stories an outlet covers. Framing does not: it is the outlet's "
            "lean minus that of the other stored outlets on the same stories, so its zero is their "
            "mean, not the political center. Its interval leaves out the model's own error."
        )
    if query.is_detailed and len(outlets) > 1:
        yield (
            "The topics and entities with the largest differences are selected from many, so "
            "some gaps are chance although their intervals leave out zero."
        )
    if any(outlet.training_articles for outlet in outlets):
        yield (
            "* The model trained on this outlet, and may be recognising its style as much as its "
            "politics."
        )


def _build_secondary_metric_notes(outlets: Sequence[OutletStats]) -> Iterator[str]:
    if any(outlet.hyperpartisan_share is not None for outlet in outlets):
        yield (
            "Hyperpartisan is the share of articles that the model finds more likely than not to "
            "be blindly one-sided. It flags some sober articles too, and the share has no "
            "interval: compare outlets by it, but don't quote it as a count."
        )
    if any(outlet.cues.paragraphs for outlet in outlets):
        yield (
            "Every paragraph counts as negative or positive, never neutral, and a negative one "
            "need not be critical of whom it names. Walks show what the model read, not what "
            "caused a label."
        )
