"""One story, outlet by outlet."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from statistics import fmean

import numpy as np
from sqlalchemy import Connection

from kcdwatch.config import Settings
from kcdwatch.errors import KcdwatchError
from kcdwatch.report.analysis.blind_spots import CoverageModel
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.report.analysis.shifts import subtract_days
from kcdwatch.report.analysis.stories import PeriodCoverage
from kcdwatch.report.analysis.story_sample import SIDE_HISTORY_DAYS
from kcdwatch.report.story_types import OutletCoverage, SilentOutlet, StoryArticle, StoryDetail
from kcdwatch.report.types import Passage
from kcdwatch.store.lookup import get_top_passages
from kcdwatch.store.story_coverage import AssignedArticle, get_story_articles

# An outlet is listed as silent if its output predicts at least this many articles on the story.
MIN_EXPECTED_ARTICLES = 1.0


def compute_story_detail(
    connection: Connection, query: ReportQuery, settings: Settings
) -> StoryDetail:
    """`query` must filter by exactly one story."""
    [story_id] = query.article_filter.stories
    rows = get_story_articles(connection, query.article_filter)
    if not rows:
        raise KcdwatchError(f"Story {story_id} has no stored article any more.")
    days = [row.published.date() for row in rows]
    period = replace(query.article_filter, stories=())
    # A date range would exclude the undated articles.
    if all(row.day for row in rows):
        since = subtract_days(min(days), SIDE_HISTORY_DAYS)
        period = replace(period, since=since, until=max(days) + timedelta(SIDE_HISTORY_DAYS))
    period_coverage = PeriodCoverage(connection, query, settings, period, history=period)
    passages = _find_passages(connection, rows)
    articles_by_outlet = defaultdict(list)
    for row in rows:
        published = row.published.date() if row.day else None
        passage = passages.get(row.label_id) if row.label_id else None
        articles_by_outlet[row.outlet_id].append(
            StoryArticle(row.id, row.title, row.url, published, row.status, row.lean, passage)
        )
    coverage = []
    for outlet_id, articles in articles_by_outlet.items():
        leans = [article.lean for article in articles if article.lean is not None]
        name, side = period_coverage.outlet_names[outlet_id], period_coverage.get_side(outlet_id)
        coverage.append(OutletCoverage(name, side, fmean(leans) if leans else None, articles))
    coverage.sort(key=lambda outlet: (outlet.lean is None, outlet.lean))
    return StoryDetail(
        **vars(period_coverage.build_stories([story_id])[story_id]),
        model=query.model,
        coverage=coverage,
        silent_outlets=_find_silent_outlets(period_coverage, story_id),
        notes=[*period_coverage.iter_notes()],
    )


def _find_passages(connection: Connection, rows: Sequence[AssignedArticle]) -> dict[int, Passage]:
    """Return each label's paragraph with the largest pull in the direction of its lean."""
    passages = {}
    for direction in (-1, 1):
        label_ids = [
            row.label_id for row in rows if row.label_id and row.lean and direction * row.lean > 0
        ]
        for label_id, [cue] in get_top_passages(connection, label_ids, direction, 1).items():
            passages[label_id] = Passage(cue.paragraph, cue.pull, cue.text)
    return passages


def _find_silent_outlets(coverage: PeriodCoverage, story_id: int) -> list[SilentOutlet]:
    sample = coverage.sample.select_rows(coverage.is_reliable)
    model = CoverageModel((sample.story == story_id).astype(int), sample.outlet, sample.day)
    covering_outlets = coverage.sample.outlet[coverage.sample.story == story_id]
    silent_outlets = []
    for outlet_id in np.setdiff1d(sample.outlet, covering_outlets).tolist():
        expected = float(model.count_articles(outlet_id)[1].sum())
        if expected >= MIN_EXPECTED_ARTICLES:
            name = coverage.outlet_names[outlet_id]
            silent_outlets.append(SilentOutlet(name, coverage.get_side(outlet_id), expected))
    return sorted(silent_outlets, key=lambda outlet: -outlet.expected_articles)
