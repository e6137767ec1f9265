"""The results of `validate`, `panel` and `coverage`. docs/research.md defines each field."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from kcdwatch.report.types import PeriodUnit


@dataclass(frozen=True)
class LabelScores:
    label: str
    # The number of articles that the user gave this label.
    articles: int
    precision: float | None
    recall: float | None
    recall_low: float | None
    recall_high: float | None


@dataclass(frozen=True)
class Validation:
    model: str
    # The number of rows that have both the user's label and the model's.
    articles: int
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    macro_f1: float
    macro_f1_low: float
    macro_f1_high: float
    # None if the user and the model both gave one and the same label throughout.
    kappa: float | None
    kappa_low: float | None
    kappa_high: float | None
    # The accuracy of always predicting the user's most frequent label.
    majority_share: float
    # Article counts by the user's label, then by the model's.
    confusion: dict[str, dict[str, int]]
    labels: list[LabelScores]
    # The count of the other rows by status.
    unscored: dict[str, int]
    notes: list[str]


@dataclass(frozen=True)
class PanelRow:
    """One outlet in one period. `start` and `end` are inclusive UTC days."""

    outlet: str
    start: date
    end: date
    # The days of the period that are within the panel's range.
    days: int
    # The outlet's items of any status but duplicate, regardless of the query.
    articles: int
    # The articles that the query can be evaluated on, those that match it, and their ratio.
    searched: int | None
    matching: int | None
    share: float | None
    share_low: float | None
    share_high: float | None
    # The remaining fields describe the classified articles that match the query.
    classified: int
    lean: float | None
    lean_low: float | None
    lean_high: float | None
    label_counts: dict[str, int]


@dataclass(frozen=True)
class Panel:
    model: str
    labels: Sequence[str]
    filters: list[str]
    by: PeriodUnit
    periods: list[date]
    # Every outlet in every period, ordered by outlet name and then by period.
    rows: list[PanelRow]
    notes: list[str]
