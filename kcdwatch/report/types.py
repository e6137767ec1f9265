"""The one set of figures that every form of the report shows. docs/reports.md defines each."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

from kcdwatch.bundle.manifest import HeldOutMetrics

PeriodUnit = Literal["day", "week", "month"]
ShiftCause = Literal["framing", "subjects", "both", "unknown"]


@dataclass(frozen=True)
class LeanEstimate:
    """The mean lean of some articles, with its 95% interval."""

    classified: int
    lean: float | None
    lean_low: float | None
    lean_high: float | None


@dataclass(frozen=True)
class TrendPoint(LeanEstimate):
    start: date


@dataclass(frozen=True)
class TopicStats(LeanEstimate):
    topic: str


@dataclass(frozen=True)
class EntityStats:
    entity: str
    articles: int
    paragraphs: int
    negative_share: float
    negative_low: float
    negative_high: float
    # Less the negative share of all the outlet's paragraphs.
    above_own: float


@dataclass(frozen=True)
class WalkStats:
    walk: str
    articles: int


@dataclass(frozen=True)
class CueStats:
    """Shares of the paragraph nodes. One node may have several tenses, or none."""

    paragraphs: int
    negative_share: float | None
    quotation_share: float | None
    tense_shares: dict[str, float]


@dataclass(frozen=True)
class Passage:
    paragraph: int
    pull: float
    text: str


@dataclass(frozen=True)
class ExtremeArticle:
    id: int
    title: str
    url: str | None
    published: date | None
    lean: float
    passages: list[Passage]


@dataclass(frozen=True)
class StoryReference:
    id: int
    title: str


@dataclass(frozen=True)
class Shift:
    status: Literal["shifted", "steady", "too_few", "paused"]
    since: date
    until: date
    recent_lean: float | None = None
    earlier_lean: float | None = None
    change: float | None = None
    # The least change that counts as a shift.
    threshold: float | None = None
    # The remaining fields are set only if `status` is "shifted".
    cause: ShiftCause | None = None
    # The change relative to other outlets on the same stories.
    framing_change: float | None = None
    stories: tuple[StoryReference, ...] = ()


@dataclass(frozen=True)
class OutletStats(LeanEstimate):
    outlet: str
    articles: int
    model_error: float | None
    verdict: str | None
    training_articles: int
    # The lean relative to other outlets on the same stories, its 95% interval, and their number.
    framing_lean: float | None
    framing_low: float | None
    framing_high: float | None
    framing_stories: int
    shares: dict[str, float | None]
    hyperpartisan_share: float | None
    # Every item seen, by status. Duplicates are here, but are not among `articles`.
    statuses: dict[str, int]
    mostly_paywalled: bool
    other_model_only: int
    shared_copy: int
    cues: CueStats
    other_outlets_cues: CueStats
    shift: Shift | None
    trend: list[TrendPoint]
    top_topics: list[TopicStats]
    top_entities: list[EntityStats]
    top_walks: list[WalkStats]
    # The most attended walks, without those that are as frequent in the other outlets.
    distinctive_walks: list[WalkStats]
    most_left: list[ExtremeArticle]
    most_right: list[ExtremeArticle]


@dataclass(frozen=True)
class Difference:
    """The second outlet's figure less the first's, with its 95% interval."""

    name: str
    first: float
    second: float
    difference: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Comparison:
    """`first` is the one further left."""

    first: str
    second: str
    lean: Difference
    verdict: str
    # In lean, in the negative share above the outlet's own, and in the share of articles.
    topics: list[Difference]
    entity_tone: list[Difference]
    entity_coverage: list[Difference]


@dataclass(frozen=True)
class Report:
    model: str
    labels: Sequence[str]
    trust: HeldOutMetrics | None
    since: date | None
    until: date | None
    first_day: date | None
    last_day: date | None
    filters: list[str]
    # Whether outlets were named, and so are given at length.
    detailed: bool
    trend_by: PeriodUnit
    # The first day of each period on the trends' common axis.
    periods: list[date]
    # The commonest in all these outlets together.
    topics: list[str]
    entities: list[str]
    # From left to right, and then likewise those with too few articles for an interval.
    outlets: list[OutletStats]
    comparisons: list[Comparison]
    notes: list[str]
    # A paragraph on the model, its measured error and the coverage.
    methods: str
