"""Value types shared by all layers."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple

Device = Literal["auto", "cpu", "cuda", "mps"]
DateOrder = Literal["dmy", "mdy", "ymd"]


def get_utc_now() -> datetime:
    return datetime.now(UTC)


def is_within(start: datetime | None, end: datetime | None, max_duration: timedelta) -> bool:
    """Return whether `end` follows `start` by at most `max_duration`. False if either is None.

    With both bounds, a time stored while the clock was wrong has no lasting effect.
    """
    return start is not None and end is not None and timedelta() <= end - start <= max_duration


class ArticleState(StrEnum):
    """The outcome of fetching or importing an item. Only `STORED` articles are classified."""

    STORED = "stored"
    PENDING_RETRY = "pending_retry"
    DUPLICATE = "duplicate"
    ROBOTS = "robots"
    TEASER = "teaser"
    NOT_ARTICLE = "not_article"
    NOT_ENGLISH = "not_english"
    TOO_LARGE = "too_large"
    FAILED = "failed"


@dataclass(frozen=True, slots=True, init=False)
class ArticleText:
    """The model's whole input. It deliberately excludes the URL and the outlet."""

    title: str
    paragraphs: tuple[str, ...]

    def __init__(self, title: str = "", paragraphs: Iterable[str] = (), *, text: str = "") -> None:
        """Take the body as `paragraphs`, or as one `text` that is split at its empty lines."""
        if not isinstance(text, str):
            raise TypeError(f"text must be a str, not {type(text).__name__}.")
        if isinstance(paragraphs, str):
            raise TypeError("paragraphs must be a list of str. Pass a whole body as text=.")
        body = (*paragraphs, *text.split("\n\n")) if text else tuple(paragraphs)
        object.__setattr__(self, "title", title)
        object.__setattr__(self, "paragraphs", body)

    @property
    def text(self) -> str:
        return "\n\n".join(self.paragraphs)


@dataclass(frozen=True, slots=True)
class Article:
    """The result of parsing a page or an imported row."""

    state: ArticleState
    text: ArticleText = ArticleText("", ())
    detail: str = ""
    url: str | None = None
    canonical_url: str | None = None
    published: datetime | None = None
    outlet: str | None = None
    # A later request for the page may give an article, or a fuller one.
    is_provisional: bool = False


@dataclass(frozen=True, slots=True)
class ParsedPage:
    """A page's article, and the link to follow instead of it or in addition to it."""

    article: Article
    redirect_url: str | None = None
    next_page_url: str | None = None


@dataclass(frozen=True, slots=True)
class ListedFeed:
    url: str
    outlet: str | None


@dataclass(frozen=True, slots=True)
class ImportedArticle:
    article: Article
    published_source: str = "import"
    # The row's other columns.
    metadata: dict[str, Any] = field(default_factory=dict)
    # True for a row that `export` wrote, whose state is taken as given.
    is_exported: bool = False
    # For an exported row that is not `stored`: the result to use if its text has been edited.
    revalidated: Article | None = None
    # For an exported row: its id in the database that it came from.
    exported_id: int | None = None


@dataclass(frozen=True, slots=True)
class AdvertisedFeed:
    """The feed that a web page links to with <link rel="alternate">."""

    url: str


@dataclass(frozen=True, slots=True)
class FeedItem:
    """A feed entry. `html` is its embedded content, if that could be the full article."""

    # Unique key: the normalized URL, if the entry has a link.
    key: str
    url: str | None
    site: str
    title: str
    published: datetime | None
    html: str | None
    # The reason that `url` is None.
    problem: str = ""
    # Empty if it is only the link again.
    guid: str = ""
    # The feed's home page, and the publisher that the entry's <source> names.
    home_url: str | None = None
    source_url: str | None = None
    # The entry has no publication date, and `published` is that of its last update.
    is_update_date: bool = False


@dataclass(slots=True)
class HostState:
    """The state of a host and port that persists between runs."""

    wait_until: datetime | None = None
    robots: str | None = None
    robots_read: datetime | None = None


@dataclass(frozen=True, slots=True)
class Span:
    """The text of one paragraph node. Paragraph 0 is the title."""

    paragraph: int
    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class ParagraphCues:
    topic: str
    negative: bool
    tenses: frozenset[str]
    quoted: bool
    entities: tuple[str, ...]
    # Sentiment is positive if neither negative nor neutral. Only a trained encoder gives neutral.
    neutral: bool = False


@dataclass(frozen=True, slots=True)
class Phrase:
    """Characters of a stored paragraph that carry slant, from -1 (left) to 1 (right)."""

    start: int
    end: int
    slant: float


@dataclass(frozen=True, slots=True)
class Walk:
    """A formatted knowledge walk, and its attention weight in one paragraph."""

    chain: str
    weight: float


@dataclass(frozen=True, slots=True)
class ParagraphAttribution:
    """One paragraph node. `pull` is its contribution to logit(right) - logit(left)."""

    span: Span
    cues: ParagraphCues
    walks: tuple[Walk, ...]
    pull: float | None
    phrases: tuple[Phrase, ...] = ()


@dataclass(frozen=True, slots=True)
class Prediction:
    status: ClassVar[str] = "classified"
    probabilities: dict[str, float]
    p_hyperpartisan: float | None
    attributions: tuple[ParagraphAttribution, ...]
    # From 0 (a plain report) to 1 (a rant). None if the model's encoder gives none.
    opinion: float | None = None
    # A unit-length embedding of the opening's subject. None if the model's encoder gives none.
    embedding: tuple[float, ...] | None = None

    @property
    def label(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def lean(self) -> float | None:
        probabilities = self.probabilities
        return probabilities["right"] - probabilities["left"] if has_lean(probabilities) else None


@dataclass(frozen=True, slots=True)
class NotPolitical:
    """The politics gate declined the article. It accepts one whose `gate_logit` is positive."""

    status: ClassVar[str] = "not_political"
    gate_logit: float


@dataclass(frozen=True, slots=True)
class PredictionFailure:
    """The model raised an exception for the article."""

    status: ClassVar[str] = "model_error"
    reason: str
    is_out_of_memory: bool = False


PredictionResult = Prediction | NotPolitical | PredictionFailure


class StoryCentroid(NamedTuple):
    """The mean features of a story's articles, or those of an article that is in no story yet."""

    # None until stored.
    id: int | None
    story_id: int | None
    # Set only for a single article.
    article_id: int | None
    title: str
    article_count: int
    # The mean ordinal of the publication dates, or 0 if no article is dated.
    mean_day: float
    terms: bytes
    embedding: bytes | None


def has_lean(labels: Iterable[str]) -> bool:
    """Return True if `labels` are left and right, with or without center.

    With any other label, such as "lean right", p(right) - p(left) would be misleading.
    """
    return set(labels) - {"center"} == {"left", "right"}


# A tense's index is its embedding row in a model and its bit in the database. Never reorder.
TENSES = (
    *(
        f"{time} {aspect}"
        for time in ("present", "past", "future", "conditional")
        for aspect in ("simple", "continuous", "perfect", "perfect continuous")
    ),
    "going-to future",
)


@dataclass(frozen=True, slots=True)
class LabelPair:
    """The user's label and the model's label of one row."""

    expected: str
    predicted: str
    # Equal for rows of the same article.
    article: int
    # "" if it is unknown.
    outlet: str = ""
    is_training_site: bool = False
