"""A variant's metrics, pooled over its folds, and its difference from the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev

import numpy as np
from sklearn.metrics import f1_score

from kcdwatch.training.benchmark.runner import JobResult
from kcdwatch.training.benchmark.studies import Variant
from kcdwatch.training.benchmark.trial import ExperimentConfig


@dataclass(frozen=True)
class MeanStd:
    """The mean and standard deviation over seeds, in percent."""

    mean: float
    deviation: float | None

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.deviation is None else f" ± {self.deviation:.2f}")


@dataclass(frozen=True)
class AccuracyDifference:
    """A paired difference in percentage points of accuracy, with its 95% margin."""

    points: float
    margin: float

    def __str__(self) -> str:
        noise = ", within noise" if abs(self.points) <= self.margin else ""
        return f"{self.points:+.1f} ± {self.margin:.1f}{noise}" if self.margin else ""


@dataclass(frozen=True)
class VariantResult:
    variant: Variant
    config: ExperimentConfig
    # Indexed by seed, then by split.
    runs: Sequence[Sequence[JobResult]]

    @property
    def targets(self) -> np.ndarray:
        return np.array(
            [example.label for job_result in self.runs[0] for example in job_result.split.test]
        )

    def get_probabilities(self, selection: str) -> np.ndarray:
        """Shape: [seeds, articles, labels]."""
        return np.array(
            [
                np.vstack([job_result.probabilities[selection] for job_result in run])
                for run in self.runs
            ]
        )

    def compute_metrics(self, selection: str) -> dict[str, MeanStd]:
        targets, probabilities = self.targets, self.get_probabilities(selection)
        averages = {"accuracy": "micro", "macro-F1": "macro"}
        averages |= {"binary F1": "binary"} if probabilities.shape[2] == 2 else {}
        metrics = {}
        for name, average in averages.items():
            scores = [
                100 * f1_score(targets, run, average=average) for run in probabilities.argmax(2)
            ]
            metrics[name] = MeanStd(mean(scores), stdev(scores) if len(scores) > 1 else None)
        return metrics

    def compare_accuracy(self, other: "VariantResult", selection: str) -> AccuracyDifference:
        correct_rates, other_correct_rates = (
            (result.get_probabilities(selection).argmax(2) == self.targets).mean(0)
            for result in (self, other)
        )
        differences = 100 * (correct_rates - other_correct_rates)
        return AccuracyDifference(
            differences.mean(), 1.96 * differences.std() / len(differences) ** 0.5
        )

    @property
    def validation_loss(self) -> float:
        target_probabilities = [
            probabilities[example.label]
            for run in self.runs
            for job_result in run
            for example, probabilities in zip(
                job_result.split.validation, job_result.validation_probabilities, strict=True
            )
        ]
        return -np.log(np.clip(target_probabilities, 1e-9, 1)).mean()
