"""Split examples into training, validation and test sets."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from kcdwatch.training.data.corpora import Example

VALIDATION_FRACTION = 0.1


@dataclass(frozen=True)
class Split:
    name: str
    training: list[Example]
    validation: list[Example]
    test: list[Example]
    # Additional training articles for the lexical model only.
    lexicon_only_examples: Sequence[Example] = ()

    def subsample_training(self, fraction: float, seed: int) -> "Split":
        """Return a copy with `fraction` of the training groups. The samples are nested."""
        if fraction == 1:
            return self
        sampled_groups = _sample_groups(self.training, fraction, f"share {seed} {self.name}")
        return replace(
            self,
            training=[e for e in self.training if e.group in sampled_groups],
            lexicon_only_examples=(),
        )

    def drop_test_duplicates(self) -> "Split":
        """Return a copy without the training articles that duplicate a test article."""
        is_original = make_duplicate_filter(self.test)
        training, lexicon_only_examples = (
            list(filter(is_original, part)) for part in (self.training, self.lexicon_only_examples)
        )
        return replace(self, training=training, lexicon_only_examples=lexicon_only_examples)


def split_by_fold(
    examples: Sequence[Example], lexicon_only_examples: Sequence[Example], seed: int
) -> list[Split]:
    """Return one split per fold, with validation groups sampled from the other folds."""
    splits = []
    for fold in sorted({example.fold for example in examples}):
        other_fold_examples = [example for example in examples if example.fold != fold]
        validation_groups = select_validation_groups(other_fold_examples, seed, str(fold))
        split = Split(
            name=str(fold),
            training=[
                example for example in other_fold_examples if example.group not in validation_groups
            ],
            validation=[
                example for example in other_fold_examples if example.group in validation_groups
            ],
            test=[example for example in examples if example.fold == fold and example.scored],
            lexicon_only_examples=[
                e
                for e in lexicon_only_examples
                if e.fold != fold and e.group not in validation_groups
            ],
        )
        splits.append(split)
    return splits


def make_duplicate_filter(held_out: Sequence[Example]) -> Callable[[Example], bool]:
    """Return a predicate that is False for duplicates of `held_out`, such as wire stories.

    An article is a duplicate if over half of its characters are in paragraphs of `held_out`.
    """
    held_out_paragraphs = {
        paragraph for example in held_out for paragraph in example.text.paragraphs
    }

    def is_original(example: Example) -> bool:
        paragraphs = example.text.paragraphs
        return 2 * sum(
            len(paragraph) for paragraph in paragraphs if paragraph in held_out_paragraphs
        ) <= sum(map(len, paragraphs))

    return is_original


def select_validation_groups(examples: Iterable[Example], seed: int, split_name: str) -> set[str]:
    """Return VALIDATION_FRACTION of each label's groups in `examples`, for early stopping."""
    return _sample_groups(
        examples, VALIDATION_FRACTION, f"validation {seed} {split_name}", min_remaining=1
    )


def _sample_groups(
    examples: Iterable[Example], fraction: float, rng_key: str, min_remaining: int = 0
) -> set[str]:
    """Sample `fraction` of each label's groups: at least one, if `min_remaining` are left."""
    groups = defaultdict(list)
    for group, label in {example.group: example.label for example in examples}.items():
        groups[label].append(group)
    sampled_groups = set()
    for label, label_groups in groups.items():
        random.Random(f"{rng_key} {label}").shuffle(label_groups)
        sampled_groups.update(
            label_groups[
                : min(
                    max(1, round(fraction * len(label_groups))), len(label_groups) - min_remaining
                )
            ]
        )
    return sampled_groups
