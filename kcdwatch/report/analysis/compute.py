"""Compute a report from the database."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

from sqlalchemy import Connection

from kcdwatch.report.analysis import trend
from kcdwatch.report.analysis.aggregates import (
    GroupedSums,
    OutletAggregate,
    aggregate_outlets,
    aggregate_rows,
)
from kcdwatch.report.analysis.comparison import compare_outlets
from kcdwatch.report.analysis.framing import MIN_SHARED_STORIES, FramingEstimate, estimate_framing
from kcdwatch.report.analysis.methods import build_methods_paragraph
from kcdwatch.report.analysis.notes import build_notes
from kcdwatch.report.analysis.outlet_metrics import (
    TopKSelector,
    compute_cue_stats,
    compute_entity_stats,
    compute_share,
    compute_topic_stats,
    find_extreme_articles,
)
from kcdwatch.report.analysis.phrases import format_omitted_outlets
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.analysis.shifts import detect_shifts
from kcdwatch.report.analysis.statistics import IntArray, estimate_mean_lean
from kcdwatch.report.analysis.verdicts import determine_verdict
from kcdwatch.report.analysis.walks import find_top_walks, select_distinctive_walks
from kcdwatch.report.types import LeanEstimate, OutletStats, PeriodUnit, Report
from kcdwatch.store import coverage, schema
from kcdwatch.store.labels import CLASSIFIED
from kcdwatch.store.lookup import get_names_by_id
from kcdwatch.store.outlets import get_main_sites
from kcdwatch.types import ArticleState
from kcdwatch.urls import UNKNOWN_SITE, normalize_name

# The number of most frequent topics and entities that are included for every outlet.
COMMON_NAME_COUNT = 10
# The training corpus lists ABC News under its parent's domain.
_TRAINING_SITE_ALIASES = {"abcnews.go.com": "go.com", "abcnews.com": "go.com"}


@dataclass(frozen=True)
class TopKLimits:
    """None means no limit."""

    topics: int | None
    entities: int | None
    walks: int | None
    extremes: int


BRIEF_LIMITS, DETAILED_LIMITS = TopKLimits(5, 5, 3, 1), TopKLimits(12, 15, 8, 3)


def compute_report(
    connection: Connection,
    query: ReportQuery,
    by: PeriodUnit | None = None,
    all_rows: bool = False,
    min_articles: int = 0,
) -> Report:
    article_filter = query.article_filter
    statuses = defaultdict(list)
    for row in coverage.count_statuses(connection, article_filter):
        statuses[row.outlet_id].append(row)
    # All outlets are aggregated, since cues and framing are relative to the other outlets.
    all_aggregates = aggregate_outlets(connection, replace(article_filter, outlets=()))
    outlet_ids = article_filter.outlets or sorted({*all_aggregates, *statuses})
    aggregates = {outlet: all_aggregates.get(outlet) or aggregate_rows() for outlet in outlet_ids}
    aggregates = {
        outlet: aggregate
        for outlet, aggregate in aggregates.items()
        if len(aggregate.sample) >= min_articles
    }
    omitted_count = len(outlet_ids) - len(aggregates)
    days = trend.get_sorted_days(aggregate.sample for aggregate in aggregates.values())
    unit, periods = trend.choose_time_axis(days, by)
    all_cues = sum((aggregate.cues for aggregate in all_aggregates.values()), aggregate_rows().cues)
    limits = DETAILED_LIMITS if query.is_detailed else BRIEF_LIMITS
    if all_rows:
        limits = replace(limits, topics=None, entities=None, walks=None)
    samples = {outlet_id: aggregate.sample for outlet_id, aggregate in all_aggregates.items()}
    framing = estimate_framing(samples) if query.has_lean else {}
    context = _ReportContext(
        connection,
        query,
        aggregates,
        unit,
        all_cues,
        limits,
        framing,
        select_distinctive_walks(all_aggregates),
    )
    stats_and_aggregates = [
        (context.build_outlet_stats(outlet_id, aggregate, statuses[outlet_id]), aggregate)
        for outlet_id, aggregate in aggregates.items()
    ]
    stats_and_aggregates.sort(
        key=lambda pair: (pair[0].lean is None, pair[0].lean, pair[0].outlet.casefold())
    )
    # Outlets without an interval go last, so that one article cannot rank an outlet first.
    outlets = sorted(
        (stats for stats, _ in stats_and_aggregates), key=lambda stats: stats.lean_low is None
    )
    topics, entities = context.topics, context.entities
    should_compare = query.is_detailed and len(aggregates) > 1
    day_range = (date.fromordinal(days[0]), date.fromordinal(days[-1])) if len(days) else None
    notes = build_notes(connection, query, outlets)
    if omitted_count:
        notes.insert(0, format_omitted_outlets(omitted_count, min_articles, "classified article"))
    return Report(
        model=query.model,
        labels=query.labels,
        trust=query.trust,
        since=article_filter.since,
        until=article_filter.until,
        first_day=day_range[0] if day_range else None,
        last_day=day_range[1] if day_range else None,
        filters=query.filters,
        detailed=query.is_detailed,
        trend_by=unit,
        periods=periods,
        topics=[topics.names[topic_id] for topic_id in topics.common],
        entities=[entities.names[entity_id] for entity_id in entities.common],
        outlets=outlets,
        comparisons=compare_outlets(
            stats_and_aggregates, topics.names, entities.names, context.trust, all_rows
        )
        if should_compare
        else [],
        notes=notes,
        methods=build_methods_paragraph(query, outlets, day_range, min_articles),
    )


class _ReportContext:
    """The lookups and statistics that are computed once for all outlets."""

    def __init__(
        self,
        connection: Connection,
        query: ReportQuery,
        aggregates: dict[int, OutletAggregate],
        unit: PeriodUnit,
        cues: IntArray,
        limits: TopKLimits,
        framing: dict[int, FramingEstimate],
        distinctive_walks: dict[int, GroupedSums],
    ) -> None:
        self.framing = framing
        self.report_query, self.unit, self.all_cues = query, unit, cues
        # The model's error was measured on whole outlets, not on their coverage of one subject.
        self.trust = None if query.article_filter.has_content_filter else query.trust
        aggregate_list = [aggregate_rows(), *aggregates.values()]
        topics = GroupedSums.merge_sums(
            GroupedSums.from_weights(aggregate.sample.topic, aggregate.sample.topic > 0)
            for aggregate in aggregate_list
        )
        entities = GroupedSums.merge_sums(aggregate.entities for aggregate in aggregate_list)
        self.topics, self.entities = (
            TopKSelector(
                get_names_by_id(connection, table),
                count,
                totals.select_largest(COMMON_NAME_COUNT).ids.tolist(),
            )
            for table, count, totals in (
                (schema.topics, limits.topics, topics),
                (schema.entities, limits.entities, entities),
            )
        )
        walks = {outlet_id: aggregate.walks for outlet_id, aggregate in aggregates.items()}
        self.walks = find_top_walks(connection, walks, limits.walks)
        self.distinctive_walks = find_top_walks(
            connection,
            {outlet_id: distinctive_walks.get(outlet_id, walks[outlet_id]) for outlet_id in walks},
            limits.walks,
        )
        self.outlet_names, self.sites = (
            get_names_by_id(connection, schema.outlets),
            get_main_sites(connection),
        )
        self.shifts = (
            detect_shifts(connection, query.article_filter, aggregates) if query.has_lean else {}
        )
        self.most_left, self.most_right = (
            find_extreme_articles(connection, aggregates, direction, limits.extremes)
            for direction in (-1, 1)
        )

    def build_outlet_stats(
        self,
        outlet_id: int,
        aggregate: OutletAggregate,
        status_rows: Sequence[coverage.StatusCount],
    ) -> OutletStats:
        query, classified = self.report_query, len(aggregate.sample)
        counts = {row.status: row.articles for row in status_rows} | {CLASSIFIED: classified}
        articles = sum(counts.values()) - counts.get(ArticleState.DUPLICATE, 0)
        estimate = LeanEstimate(
            *estimate_mean_lean(aggregate.sample).get_rows().get(0, (0, None, None, None))
        )
        label_counts = dict(
            zip(aggregate.labels.ids.tolist(), aggregate.labels.sums[0].tolist(), strict=True)
        )
        framing = self.framing.get(outlet_id, FramingEstimate(0, 0, 0, 0))
        has_framing = framing.story_count >= MIN_SHARED_STORIES
        return OutletStats(
            **vars(estimate),
            outlet=self.outlet_names[outlet_id],
            articles=articles,
            model_error=query.trust.compute_error_margin(classified)
            if query.trust and classified
            else None,
            verdict=determine_verdict(estimate, self.trust),
            training_articles=self._count_training_articles(outlet_id),
            framing_lean=framing.lean if has_framing else None,
            framing_low=framing.lean - framing.margin if has_framing else None,
            framing_high=framing.lean + framing.margin if has_framing else None,
            framing_stories=framing.story_count,
            shares={
                label: compute_share(label_counts.get(index, 0), classified)
                for index, label in enumerate(query.labels)
            },
            hyperpartisan_share=compute_share(
                aggregate.hyperpartisan[0], aggregate.hyperpartisan.sum()
            ),
            statuses={status: count for status, count in counts.items() if count},
            mostly_paywalled=2 * counts.get(ArticleState.TEASER, 0) > articles,
            other_model_only=sum(row.other_model_only for row in status_rows),
            shared_copy=sum(row.shared for row in status_rows),
            cues=compute_cue_stats(aggregate.cues),
            other_outlets_cues=compute_cue_stats(self.all_cues - aggregate.cues),
            shift=self.shifts.get(outlet_id),
            trend=trend.compute_trend(aggregate.sample, self.unit) if query.has_lean else [],
            top_topics=compute_topic_stats(aggregate, self.topics),
            top_entities=compute_entity_stats(aggregate, self.entities),
            top_walks=self.walks[outlet_id],
            distinctive_walks=self.distinctive_walks[outlet_id],
            most_left=self.most_left[outlet_id],
            most_right=self.most_right[outlet_id],
        )

    def _count_training_articles(self, outlet_id: int) -> int:
        """Match by the outlet's site or, if its articles have no URLs, by its name."""
        site, training_counts = self.sites.get(outlet_id, UNKNOWN_SITE), self.report_query.sites
        if site != UNKNOWN_SITE:
            return training_counts.get(site) or training_counts.get(
                _TRAINING_SITE_ALIASES.get(site, ""), 0
            )
        key = normalize_name(self.outlet_names[outlet_id])
        return sum(
            training_counts.get(_TRAINING_SITE_ALIASES.get(site, site), 0)
            for site in (*training_counts, "abcnews.com")
            if key in (normalize_name(site), normalize_name(site.partition(".")[0]))
        )
