"""Agreement between the user's labels and the model's, with 95% intervals.

Each interval is the union of a Dirichlet posterior interval over the confusion matrix, which stays
wide for a small or perfect sample, and of cluster jackknife intervals by article and by outlet.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from kcdwatch.report.analysis.phrases import format_count
from kcdwatch.report.analysis.statistics import (
    FloatArray,
    IntArray,
    compute_t_quantile,
    factorize_labels,
)
from kcdwatch.report.research_types import LabelScores, Validation
from kcdwatch.types import LabelPair

POSTERIOR_DRAW_COUNT = 4000
# In all, half on the diagonal and half off it. For accuracy this is the uniform prior.
PRIOR_ARTICLE_COUNT = 2
MIN_OUTLET_CLUSTERS = 10
# Bounds the memory of the jackknife.
CLUSTER_BATCH_SIZE = 5000
_KAPPA_INDEX = 2


def compute_scores(confusion: FloatArray, is_used: np.ndarray) -> FloatArray:
    """Return accuracy, macro-F1, Cohen's kappa and each label's recall along the last axis.

    Args:
        confusion: Counts with the shape (..., user's label, model's label).
        is_used: Whether each label counts toward macro-F1.
    """
    shares = confusion / confusion.sum((-2, -1), keepdims=True)
    correct = np.diagonal(shares, axis1=-2, axis2=-1)
    expected, predicted = shares.sum(-1), shares.sum(-2)
    accuracy, chance = correct.sum(-1), (expected * predicted).sum(-1)
    with np.errstate(invalid="ignore", divide="ignore"):
        f1 = np.nan_to_num(2 * correct / (expected + predicted))
        kappa = (accuracy - chance) / (1 - chance)
        recall = correct / expected
    totals = np.stack([accuracy, f1[..., is_used].mean(-1), kappa], -1)
    return np.concatenate([totals, recall], -1)


def _compute_posterior_bounds(confusion: FloatArray, is_used: np.ndarray) -> FloatArray:
    size = len(confusion)
    prior = np.where(np.eye(size, dtype=bool), 1, 1 / (size - 1))
    prior *= confusion.any(1, keepdims=True)
    prior *= PRIOR_ARTICLE_COUNT / prior.sum()
    shape = (POSTERIOR_DRAW_COUNT, size, size)
    draws = np.random.default_rng(0).gamma(confusion + prior, size=shape)
    return np.quantile(compute_scores(draws, is_used), (0.025, 0.975), axis=0)


def _compute_jackknife_margin(
    confusion: FloatArray, is_used: np.ndarray, cells: IntArray, clusters: IntArray
) -> FloatArray:
    """`cells` and `clusters` are each pair's flat index in `confusion`, and its cluster index."""
    cluster_count = int(clusters.max()) + 1
    batches = []
    for start in range(0, cluster_count, CLUSTER_BATCH_SIZE):
        size = min(CLUSTER_BATCH_SIZE, cluster_count - start)
        is_in_batch = (start <= clusters) & (clusters < start + size)
        indices = (clusters[is_in_batch] - start) * confusion.size + cells[is_in_batch]
        omitted = np.bincount(indices, minlength=size * confusion.size)
        batches.append(compute_scores(confusion - omitted.reshape(size, *confusion.shape), is_used))
    scores = np.concatenate(batches)
    quantile = compute_t_quantile(0.975, np.array(cluster_count - 1.0))
    margin = quantile * np.sqrt((cluster_count - 1) * scores.var(0))
    # A score is undefined without the one cluster that has a label, so nothing bounds it.
    return np.nan_to_num(margin, nan=np.inf)


def compute_validation(
    pairs: Sequence[LabelPair], labels: Sequence[str], model: str, unscored: Mapping[str, int]
) -> Validation:
    size = len(labels)
    cells = np.array([labels.index(p.expected) * size + labels.index(p.predicted) for p in pairs])
    counts = np.bincount(cells, minlength=size**2).reshape(size, size)
    confusion, is_used = counts.astype(float), counts.any(0) | counts.any(1)
    scores = compute_scores(confusion, is_used)
    low, high = _compute_posterior_bounds(confusion, is_used)
    articles = np.array([pair.article for pair in pairs])
    article_count = len(set(articles.tolist()))
    outlet_count = len({pair.outlet for pair in pairs} - {""})
    clusterings = [articles] * (1 < article_count < len(pairs))
    if outlet_count >= MIN_OUTLET_CLUSTERS:
        # An article without an outlet is a cluster by itself.
        indices: dict[object, int] = {}
        keys = (pair.outlet or pair.article for pair in pairs)
        clusterings.append(np.array([indices.setdefault(key, len(indices)) for key in keys]))
    for clustering in clusterings:
        clusters = factorize_labels(clustering)[1]
        margin = _compute_jackknife_margin(confusion, is_used, cells, clusters)
        low, high = np.minimum(low, scores - margin), np.maximum(high, scores + margin)
    minimum = np.where(np.arange(len(scores)) == _KAPPA_INDEX, -1, 0)
    columns = (scores, np.clip(low, minimum, scores), np.clip(high, scores, 1))
    accuracy, macro_f1, kappa, *recalls = np.stack(columns, 1).tolist()
    return Validation(
        model,
        len(pairs),
        accuracy[0],
        accuracy[1],
        accuracy[2],
        macro_f1[0],
        macro_f1[1],
        macro_f1[2],
        *_replace_undefined(kappa),
        majority_share=float(counts.sum(1).max() / len(pairs)),
        confusion={
            label: dict(zip(labels, row, strict=True))
            for label, row in zip(labels, counts.tolist(), strict=True)
        },
        labels=[
            LabelScores(
                label,
                int(counts[index].sum()),
                float(counts[index, index] / total) if (total := counts[:, index].sum()) else None,
                *_replace_undefined(recalls[index]),
            )
            for index, label in enumerate(labels)
        ],
        unscored=dict(unscored),
        notes=[*_build_notes(pairs, article_count, outlet_count)],
    )


def _replace_undefined(estimate: list[float]) -> tuple[float | None, float | None, float | None]:
    value, low, high = estimate
    return (None, None, None) if np.isnan(value) else (value, low, high)


def _build_notes(
    pairs: Sequence[LabelPair], article_count: int, outlet_count: int
) -> Iterator[str]:
    if outlet_count >= MIN_OUTLET_CLUSTERS:
        yield f"The 95% intervals allow for correlation within each of {outlet_count:,} outlets."
    else:
        yield (
            "The 95% intervals hold for more articles from the same outlets. To allow for other "
            f"outlets, they need rows that name {MIN_OUTLET_CLUSTERS} or more, by outlet or URL."
        )
    if repeated_count := len(pairs) - article_count:
        yield (
            f"Repeats of an earlier row's article: {format_count(repeated_count, 'row')}. "
            "Each is scored, and the intervals allow for it."
        )
    if training_count := sum(pair.is_training_site for pair in pairs):
        yield (
            f"From sites that the model trained on: {format_count(training_count, 'article')}. "
            "The scores on other sites may be lower."
        )
    if absent_labels := {pair.predicted for pair in pairs} - {pair.expected for pair in pairs}:
        yield (
            f"The model gave a label that you never did ({', '.join(sorted(absent_labels))}). "
            "Those articles count as errors, and the label's F1 as 0."
        )
