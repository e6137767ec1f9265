"""Per-example training weights."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kcdwatch.training.data.corpora import Example


def compute_balanced_weights(examples: Sequence[Example]) -> np.ndarray:
    """Return weights with mean 1, where an outlet's total is the square root of its size.

    The lean classes get equal totals. The hyperpartisan task keeps its corpus's class prior,
    because equal totals would overestimate the hyperpartisan class.
    """
    group_sizes = Counter((example.task, example.group) for example in examples)
    weights = np.array([group_sizes[e.task, e.group] ** -0.5 for e in examples], np.float32)
    is_lean = np.array([example.task == "lean" for example in examples])
    if is_lean.any():
        labels = np.array([example.label for example in examples])[is_lean]
        weights[is_lean] = equalize_class_weights(weights[is_lean], labels)
    return weights / weights.mean()


def equalize_class_weights(weights: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Rescale `weights` so that each class in `labels` has an equal part of the same total."""
    totals = np.bincount(labels, weights)
    return weights * (totals.sum() / np.count_nonzero(totals) / totals[labels])
