"""List the stories of a period, with each side's coverage and the blind spots."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from math import isnan
from statistics import fmean

import numpy as np
from sqlalchemy import Connection

from kcdwatch.config import Settings
from kcdwatch.report.analysis.blind_spots import TESTED_SIDES, find_blind_spots
from kcdwatch.report.analysis.notes import build_undated_notes
from kcdwatch.report.analysis.phrases import format_count, format_name_list
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.analysis.shifts import subtract_days
from kcdwatch.report.analysis.story_sample import (
    DEFAULT_RATING_MEANS,
    MIN_STORIES_FOR_SIDE,
    SIDE_HISTORY_DAYS,
    UNRATED_INDEX,
    estimate_sides,
    load_story_sample,
)
from kcdwatch.report.story_types import SIDES, UNRATED, Story, StoryReport
from kcdwatch.store import schema, story_coverage
from kcdwatch.store.lookup import get_names_by_id, get_story_titles
from kcdwatch.store.outlets import match_outlets
from kcdwatch.store.selection import ArticleFilter

SIDE_NAMES = (*SIDES, UNRATED)


class PeriodCoverage:
    """All articles that match `period`, which must have no content filter."""

    def __init__(
        self,
        connection: Connection,
        query: ReportQuery,
        settings: Settings,
        period: ArticleFilter,
        history: ArticleFilter,
    ) -> None:
        """The sides that `settings` does not give are estimated from the articles of `history`."""
        self.connection, self.period = connection, period
        self.sample = sample = load_story_sample(connection, period)
        self.outlet_names = get_names_by_id(connection, schema.outlets)
        self.outlet_sides = np.full(max(self.outlet_names, default=0) + 1, UNRATED_INDEX)
        history_sample = sample if history == period else load_story_sample(connection, history)
        rating_means = query.trust.typical if query.trust else DEFAULT_RATING_MEANS
        for outlet_id, side_index in estimate_sides(history_sample, rating_means).items():
            self.outlet_sides[outlet_id] = side_index
        sides_by_name = {name: side for side, names in settings.sides for name in names}
        matches = (
            match_outlets(connection, [*sides_by_name], settings.aliases) if sides_by_name else {}
        )
        for name, outlet_ids in matches.items():
            self.outlet_sides[outlet_ids] = SIDES.index(sides_by_name[name])
        self.unmatched_names = [name for name, outlet_ids in matches.items() if not outlet_ids]
        # An outlet with one failing feed among several still has output, but not all of it.
        self.outage_starts = story_coverage.get_outage_starts(connection)
        first_excluded_days = np.full(len(self.outlet_sides), date.max.toordinal())
        for outlet_id, start in self.outage_starts.items():
            first_excluded_days[outlet_id] = start.toordinal()
        self.is_reliable = sample.day < first_excluded_days[sample.outlet]
        is_rated = self.outlet_sides[sample.outlet] != UNRATED_INDEX
        tested = sample.select_rows(self.is_reliable & is_rated)
        self.blind_spots = find_blind_spots(
            tested.story, tested.outlet, tested.day, self.outlet_sides[tested.outlet]
        )

    def get_side(self, outlet_id: int) -> str:
        return SIDE_NAMES[self.outlet_sides[outlet_id]]

    def rank_stories(self) -> list[int]:
        """Return the ids by article count, except stories whose every article was declined."""
        story, is_declined = self.sample.story, self.sample.is_declined
        story_ids = np.flatnonzero(np.bincount(story[(story > 0) & ~is_declined]))
        return story_ids[np.argsort(-np.bincount(story)[story_ids], kind="stable")].tolist()

    def build_stories(self, story_ids: Sequence[int]) -> dict[int, Story]:
        rows = self.sample.select_rows(np.isin(self.sample.story, story_ids))
        rows = rows.select_rows(np.argsort(rows.story, kind="stable"))
        unique_ids, starts, counts = np.unique(rows.story, return_index=True, return_counts=True)
        outlets, days, leans = rows.outlet.tolist(), rows.day.tolist(), rows.lean.tolist()
        sides = self.outlet_sides[rows.outlet].tolist()
        titles = get_story_titles(self.connection, story_ids)
        stories = {}
        for story_id, start, count in np.column_stack([unique_ids, starts, counts]).tolist():
            span = slice(start, start + count)
            dates = [date.fromordinal(day) for day in set(days[span]) if day]
            known_leans = [lean for lean in leans[span] if not isnan(lean)]
            outlet_counts = Counter(outlets[span]).most_common()
            stories[story_id] = Story(
                id=story_id,
                title=titles[story_id],
                articles=count,
                outlets=len(outlet_counts),
                first_day=min(dates, default=None),
                last_day=max(dates, default=None),
                lean=fmean(known_leans) if known_leans else None,
                shares={
                    name: sides[span].count(index) / count for index, name in enumerate(SIDE_NAMES)
                },
                blind_spots=self.blind_spots.get(story_id, []),
                covered_by=[self.outlet_names[outlet_id] for outlet_id, _ in outlet_counts],
            )
        return stories

    def group_outlets_by_side(self) -> dict[str, list[str]]:
        """Return the names of the outlets with articles, in descending order of article count."""
        counts = np.bincount(self.sample.outlet)
        groups: dict[str, list[str]] = {name: [] for name in SIDE_NAMES}
        for outlet_id in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
            groups[self.get_side(outlet_id)].append(self.outlet_names[outlet_id])
        return groups

    def iter_notes(self) -> Iterator[str]:
        if count := story_coverage.count_unassigned_articles(self.connection, self.period):
            yield (
                f"Not counted: {format_count(count, 'article')} that 'kcdwatch classify' has not "
                "assigned to a story yet, or whose text was pruned before it could."
            )
        if self.unmatched_names:
            names = format_name_list(self.unmatched_names)
            yield f"These names under [sides] in the settings match no outlet: {names}."
        if not len(self.sample.story):
            return
        last_day = self.sample.day.max()
        if failing_names := [
            f"{self.outlet_names[outlet_id]} (from {start})"
            for outlet_id, start in self.outage_starts.items()
            if start.toordinal() <= last_day
        ]:
            yield (
                "Not tested for silence or blind spots, since a feed is failing: "
                f"{format_name_list(failing_names)}."
            )
        sides = self.group_outlets_by_side()
        if empty_sides := [side for side in TESTED_SIDES if not sides[side]]:
            yield f"No outlet is rated {' or '.join(empty_sides)}, so that side was not tested."
        yield (
            "An outlet's side is the one under [sides] in the settings. Otherwise it is the "
            "model's estimate, which is often wrong between neighboring sides, and needs "
            f"{MIN_STORIES_FOR_SIDE} stories in the period or the {SIDE_HISTORY_DAYS} days "
            "before it."
        )
        yield (
            "Stories are clustered by machine: one event can be split, and related events merged. "
            "A blind spot holds for the stored articles only; an outlet may have covered the story "
            "outside the feeds that were fetched."
        )


def compute_stories(
    connection: Connection, query: ReportQuery, settings: Settings, limit: int | None
) -> StoryReport:
    """A content filter selects the stories with a matching article. Each is counted whole."""
    article_filter = query.article_filter
    period = replace(article_filter, topics=(), entities=(), terms=(), stories=())
    history_start = period.since and subtract_days(period.since, SIDE_HISTORY_DAYS)
    history = replace(period, since=history_start, shared=None)
    coverage = PeriodCoverage(connection, query, settings, period, history)
    story_ids = coverage.rank_stories()
    if article_filter.has_content_filter:
        matching_ids = set(story_coverage.get_matching_stories(connection, article_filter))
        story_ids = [story_id for story_id in story_ids if story_id in matching_ids]
    largest_ids = story_ids[:limit]
    blind_spot_ids = [key for key in story_ids if key in coverage.blind_spots][:limit]
    stories = coverage.build_stories(largest_ids + blind_spot_ids)
    side_counts = np.bincount(
        coverage.outlet_sides[coverage.sample.outlet], minlength=len(SIDE_NAMES)
    )
    output_shares = (side_counts / max(len(coverage.sample.outlet), 1)).tolist()
    return StoryReport(
        model=query.model,
        since=period.since,
        until=period.until,
        filters=query.filters,
        story_count=len(story_ids),
        stories=[stories[story_id] for story_id in largest_ids],
        blind_spots=[stories[story_id] for story_id in blind_spot_ids],
        sides=coverage.group_outlets_by_side(),
        output_shares=dict(zip(SIDE_NAMES, output_shares, strict=True)),
        notes=[*build_undated_notes(connection, period), *coverage.iter_notes()],
    )
