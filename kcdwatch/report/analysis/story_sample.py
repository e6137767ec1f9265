"""A period's articles by story, outlet and day, and the side of each outlet."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from sqlalchemy import Connection

from kcdwatch.report.analysis.statistics import FloatArray, IntArray
from kcdwatch.report.story_types import SIDES
from kcdwatch.store.selection import ArticleFilter
from kcdwatch.store.story_coverage import LEAN_SCALE, NO_LEAN, get_coverage_columns

# A side is estimated from the period and this many days before it.
SIDE_HISTORY_DAYS = 182
# An article that is in no story counts as one.
MIN_STORIES_FOR_SIDE = 5
# For a model whose mean lean per rating was not measured.
DEFAULT_RATING_MEANS = {"left": -0.3, "center": 0.0, "right": 0.3}
UNRATED_INDEX = len(SIDES)


@dataclass(frozen=True)
class StorySample:
    """One element per article. `story` and `day` are 0, and `lean` is NaN, where there is none."""

    story: IntArray
    outlet: IntArray
    day: IntArray
    lean: FloatArray
    is_declined: np.ndarray

    def select_rows(self, rows: np.ndarray) -> "StorySample":
        return StorySample(*(column[rows] for column in vars(self).values()))


def load_story_sample(connection: Connection, article_filter: ArticleFilter) -> StorySample:
    story, outlet, day, lean, is_declined = (
        np.fromstring(column, np.int64, sep=",")
        for column in get_coverage_columns(connection, article_filter)
    )
    leans = np.where(lean == NO_LEAN, np.nan, lean / LEAN_SCALE)
    return StorySample(story, outlet, day, leans, is_declined > 0)


def estimate_sides(sample: StorySample, rating_means: Mapping[str, float]) -> dict[int, int]:
    """Give each outlet the rating whose mean lean is nearest to its own.

    Each story counts once, so that heavy coverage of one story cannot determine an outlet's side.
    """
    sample = sample.select_rows(~np.isnan(sample.lean))
    story = np.where(sample.story > 0, sample.story, -np.arange(len(sample.story)))
    cells = np.unique_all(story * (sample.outlet.max(initial=0) + 1) + sample.outlet)
    cell_leans = np.bincount(cells.inverse_indices, sample.lean) / cells.counts
    cell_outlets = sample.outlet[cells.indices]
    story_counts, sums = np.bincount(cell_outlets), np.bincount(cell_outlets, cell_leans)
    sides = {}
    for outlet_id in np.flatnonzero(story_counts >= MIN_STORIES_FOR_SIDE).tolist():
        lean = sums[outlet_id] / story_counts[outlet_id]
        distances = {rating: abs(mean - lean) for rating, mean in rating_means.items()}
        sides[outlet_id] = SIDES.index(min(distances, key=distances.__getitem__))
    return sides
