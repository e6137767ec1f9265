"""Cross-validation by outlet: each fold is predicted by a model trained without it."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kcdwatch.training.calibration import cross_calibrate
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.splits import make_duplicate_filter
from kcdwatch.training.evaluation.metrics import compute_metrics
from kcdwatch.training.trainer import Trainer

logger = logging.getLogger(__name__)

# The default hyperparameters were tuned on these folds, so the rest are also scored separately.
SEARCH_FOLDS = (0, 1)


def make_training_filter(
    folds: Collection[int | None], examples: Sequence[Example]
) -> Callable[[Example], bool]:
    """Return a predicate that is True for examples that leak nothing from `folds`."""
    held_out = [example for example in examples if example.fold in folds]
    # An outlet held out for the lean task must not leak in through the other task's corpus.
    held_out_sites, is_original = (
        {e.site for e in held_out if e.task == "lean"},
        make_duplicate_filter(held_out),
    )

    def is_allowed(example: Example) -> bool:
        is_held_out_site = example.task != "lean" and example.site in held_out_sites
        return example.fold not in folds and not is_held_out_site and is_original(example)

    return is_allowed


@dataclass(frozen=True)
class HeldOutPredictions:
    """One task's examples, each with the logits of a model not trained on its outlet."""

    examples: list[Example]
    component_logits: np.ndarray
    labels: Sequence[str]

    @cached_property
    def probabilities(self) -> np.ndarray:
        return cross_calibrate(self.component_logits, self.examples)

    def compute_fold_metrics(self, search_folds: Collection[int]) -> dict[str, dict[str, float]]:
        probabilities_by_name = {"all_folds": self.probabilities}
        if self.component_logits.shape[1] > 1:
            probabilities_by_name["network_alone"] = cross_calibrate(
                self.component_logits[:, :1], self.examples
            )
            probabilities_by_name["words_alone"] = cross_calibrate(
                self.component_logits[:, 1:], self.examples
            )
        metrics = {
            name: self._compute_metrics(probabilities, ())
            for name, probabilities in probabilities_by_name.items()
        }
        folds = {example.fold for example in self.examples}
        if search_folds:
            metrics["without_search_folds"] = self._compute_metrics(
                self.probabilities, search_folds
            )
        return metrics | {
            f"fold_{fold}": self._compute_metrics(self.probabilities, folds - {fold})
            for fold in sorted(folds)
        }

    def _compute_metrics(
        self, probabilities: np.ndarray, excluded_folds: Collection[int]
    ) -> dict[str, float]:
        rows = [
            index
            for index, e in enumerate(self.examples)
            if e.scored and e.fold not in excluded_folds
        ]
        return (
            compute_metrics(
                [self.examples[index] for index in rows], probabilities[rows], self.labels
            )
            if rows
            else {}
        )


def cross_validate(trainer: Trainer, hold_out: int | None) -> dict[str, HeldOutPredictions]:
    """Return each task's out-of-fold predictions. Fold `hold_out` is excluded entirely."""
    examples: dict[str, list[Example]] = {task: [] for task in trainer.tasks}
    component_logits: dict[str, list[np.ndarray]] = {task: [] for task in trainer.tasks}
    training_examples = list(
        filter(make_training_filter([hold_out], trainer.examples), trainer.examples)
    )
    for fold in sorted({example.fold for example in training_examples}):
        logger.info("Fitting without fold %d", fold)
        trained_model = trainer.fit(make_training_filter([hold_out, fold], trainer.examples))
        for task in trainer.tasks:
            if fold_examples := [e for e in training_examples if e.fold == fold and e.task == task]:
                examples[task] += fold_examples
                component_logits[task].append(
                    trainer.compute_component_logits(trained_model, fold_examples)
                )
    return {
        task: HeldOutPredictions(examples[task], np.concatenate(component_logits[task]), labels)
        for task, labels in trainer.tasks.items()
    }
