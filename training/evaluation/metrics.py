"""Evaluation metrics, computed from one task's examples and predicted probabilities."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mean, mode, variance

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from kcdwatch.bundle.manifest import HeldOutMetrics
from kcdwatch.training.data.corpora import TASK_LABELS, Example
from kcdwatch.training.data.sample_weights import equalize_class_weights

LEFT, CENTER, RIGHT = range(3)
# The minimum articles per outlet for the rank correlation, and for HeldOutMetrics.
MIN_ARTICLES_FOR_RANK = 20
MIN_ARTICLES_PER_OUTLET = 10
CALIBRATION_BIN_COUNT = 10


def compute_metrics(
    examples: Sequence[Example], probabilities: np.ndarray, labels: Sequence[str]
) -> dict[str, float]:
    task, targets = examples[0].task, np.array([example.label for example in examples])
    is_correct = probabilities.argmax(1) == targets
    metrics = {
        "articles": len(targets),
        "accuracy": is_correct.mean(),
        "macro_f1": f1_score(targets, probabilities.argmax(1), average="macro"),
        **{
            f"recall_{labels[label_index]}": is_correct[targets == label_index].mean()
            for label_index in np.unique(targets).tolist()
        },
    }
    if task == "lean" and {LEFT, RIGHT} <= set(targets):
        lean, is_left_or_right = probabilities[:, RIGHT] - probabilities[:, LEFT], targets != CENTER
        metrics["left_right_auc"] = roc_auc_score(
            targets[is_left_or_right] == RIGHT, lean[is_left_or_right]
        )
        metrics["calibration_error"] = compute_calibration_error(targets, probabilities)
        outlets = _group_leans_by_outlet(examples, probabilities, MIN_ARTICLES_FOR_RANK)
        if len({rating for rating, _ in outlets}) > 1:
            ratings, means = zip(*((rating, mean(leans)) for rating, leans in outlets), strict=True)
            metrics |= {"outlets": len(outlets), "outlet_rho": spearmanr(ratings, means)[0]}
    return {name: round(np.asarray(value).item(), 4) for name, value in metrics.items()}


def compute_calibration_error(targets: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the class-balanced expected calibration error of the top label."""
    weights, confidence = (
        equalize_class_weights(np.ones(len(targets)), targets),
        probabilities.max(1),
    )
    errors = weights * (confidence - (probabilities.argmax(1) == targets))
    bins = np.minimum(confidence * CALIBRATION_BIN_COUNT, CALIBRATION_BIN_COUNT - 1).astype(int)
    return np.abs(np.bincount(bins, errors)).sum() / len(targets)


def compute_held_out_metrics(
    examples: Sequence[Example], probabilities: np.ndarray
) -> HeldOutMetrics | None:
    """Decompose the variance of lean into outlet and article effects, within ratings.

    Return None if any rating has fewer than 2 outlets.
    """
    outlets = _group_leans_by_outlet(examples, probabilities, MIN_ARTICLES_PER_OUTLET)
    means = [
        [mean(leans) for rating, leans in outlets if rating == label_index]
        for label_index in range(3)
    ]
    if min(map(len, means)) < 2:
        return None
    observed_variance = sum(
        variance(outlet_means) * (len(outlet_means) - 1) for outlet_means in means
    ) / (len(outlets) - 3)
    sampling_variance = mean(variance(leans) / len(leans) for _, leans in outlets)
    scored_indices = [index for index, example in enumerate(examples) if example.scored]
    labels = TASK_LABELS["lean"]
    metrics = compute_metrics(
        [examples[index] for index in scored_indices], probabilities[scored_indices], labels
    )
    return HeldOutMetrics(
        outlets=len(outlets),
        accuracy=round(mean(metrics[f"recall_{name}"] for name in labels), 4),
        typical={
            name: round(mean(outlet_means), 4)
            for name, outlet_means in zip(labels, means, strict=True)
        },
        outlet_spread=round(max(0, observed_variance - sampling_variance) ** 0.5, 4),
        article_spread=round(mean(variance(leans) for _, leans in outlets) ** 0.5, 4),
    )


def _group_leans_by_outlet(
    examples: Sequence[Example], probabilities: np.ndarray, min_articles: int
) -> list[tuple[int, list[float]]]:
    """Return the modal label and article leans of each outlet with `min_articles` or more."""
    indices_by_outlet = defaultdict(list)
    for index, example in enumerate(examples):
        indices_by_outlet[example.group].append(index)
    lean = probabilities[:, RIGHT] - probabilities[:, LEFT]
    return [
        (mode(examples[index].label for index in indices), lean[indices].tolist())
        for indices in indices_by_outlet.values()
        if len(indices) >= min_articles
    ]
