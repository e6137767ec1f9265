"""The result types of the public API."""

from dataclasses import dataclass, field

from kcdwatch.types import ParagraphAttribution


@dataclass(frozen=True)
class ArticlePrediction:
    """The model's result for one text. Unless `status` is "classified", there is no label."""

    status: str
    # The cleaned paragraphs, as `import` would store them.
    paragraphs: tuple[str, ...] = field(repr=False)
    # Why the text was not classified, where `status` alone does not say.
    detail: str = ""
    label: str | None = None
    # p(right) - p(left). None for a model with other labels.
    lean: float | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    p_hyperpartisan: float | None = None
    attributions: tuple[ParagraphAttribution, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class FetchResult:
    feeds_read: int = 0
    feeds_failed: int = 0
    new_item_count: int = 0
    # The number of pages processed in this run, by resulting state.
    status_counts: dict[str, int] = field(default_factory=dict)
    # True if another process was fetching into this database, so that nothing was done.
    skipped: bool = False


@dataclass(frozen=True)
class ImportResult:
    # The number of articles by outcome, such as "stored", "corrected" or "duplicate".
    status_counts: dict[str, int]
    # Stored articles that have no publication date.
    undated_count: int
    # One message for each row or file that could not be read.
    errors: tuple[str, ...]


@dataclass(frozen=True)
class ClassifyResult:
    # The model's identity, as stored with each label.
    model: str
    # The number of articles processed in this run, by status, such as "classified".
    status_counts: dict[str, int] = field(default_factory=dict)
    # True if another process was classifying this database, so that nothing was done.
    skipped: bool = False


@dataclass(frozen=True)
class PruneResult:
    # The model whose results decide which text can be deleted.
    model: str
    # The number of articles whose text is deleted.
    article_count: int
    # Old articles whose text is kept, because `model` has not processed them.
    unclassified_count: int
    text_bytes: int
    # Expired robots.txt files, and free pages.
    other_bytes: int


@dataclass(frozen=True)
class OutletSummary:
    outlet: str
    site: str
    articles: int
    feeds: int
    # Normalized names from before a rename or a merge.
    aliases: list[str]
