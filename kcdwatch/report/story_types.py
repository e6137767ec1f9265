"""The results of `stories` and `story`. docs/stories.md defines each field."""

from dataclasses import dataclass
from datetime import date

from kcdwatch.report.types import Passage

SIDES = ("left", "center", "right")
UNRATED = "unrated"


@dataclass(frozen=True)
class BlindSpot:
    side: str
    articles: int
    expected_articles: float


@dataclass(frozen=True)
class Story:
    id: int
    title: str
    articles: int
    outlets: int
    # None if no article is dated.
    first_day: date | None
    last_day: date | None
    lean: float | None
    # The fraction of the articles from each of SIDES, and from UNRATED outlets.
    shares: dict[str, float]
    blind_spots: list[BlindSpot]
    # Outlet names, in descending order of article count.
    covered_by: list[str]


@dataclass(frozen=True)
class StoryReport:
    model: str
    since: date | None
    until: date | None
    filters: list[str]
    # The number of matching stories, regardless of the limit.
    story_count: int
    # In descending order of article count. The limit applies to each list separately.
    stories: list[Story]
    blind_spots: list[Story]
    # The names of each side's outlets, and their fraction of all articles of the period.
    sides: dict[str, list[str]]
    output_shares: dict[str, float]
    notes: list[str]


@dataclass(frozen=True)
class StoryArticle:
    id: int
    title: str
    url: str | None
    published: date | None
    status: str
    lean: float | None
    # The paragraph with the largest pull in the direction of `lean`.
    passage: Passage | None


@dataclass(frozen=True)
class OutletCoverage:
    outlet: str
    side: str
    # The mean over `articles`.
    lean: float | None
    articles: list[StoryArticle]


@dataclass(frozen=True)
class SilentOutlet:
    outlet: str
    side: str
    expected_articles: float


@dataclass(frozen=True)
class StoryDetail(Story):
    model: str
    # In ascending order of lean, followed by the outlets without one.
    coverage: list[OutletCoverage]
    silent_outlets: list[SilentOutlet]
    notes: list[str]
