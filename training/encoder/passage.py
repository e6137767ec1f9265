"""The unit of the encoder's training data."""

from typing import Literal, NamedTuple

TokenTask = Literal["stance", "sentiment", "phrase", "entity"]


class LabelledSpan(NamedTuple):
    """Characters `start` to `end` of one paragraph. A later span overrides an earlier one."""

    task: TokenTask
    paragraph_index: int
    start: int
    end: int
    label: int


class Passage(NamedTuple):
    """Consecutive masked paragraphs, which the teacher reads together."""

    paragraphs: tuple[str, ...]
    # "baly", "recent", "written", "stance" or "other".
    source: str
    article_id: str = ""
    # The outlet's fold, or -1.
    fold: int = -1
    # Side from -4 to 4, opinion from 0 to 3, and each paragraph's side from -2 to 2.
    slant: tuple[int, int, tuple[int, ...]] | None = None
    spans: tuple[LabelledSpan, ...] = ()
    # The weight of `slant` in the loss.
    weight: float = 1.0
    # The expected number of draws in an epoch of training on labels, and of distillation.
    label_rate: float = 0.0
    distillation_rate: float = 0.0
    # A development passage is only ever evaluated. `rating` is its outlet's: 0 (left) to 2.
    is_development: bool = False
    rating: int | None = None
