"""Fit the lexical model: linear components over TF-IDF, which calibration then combines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.linear_model import LogisticRegression

from kcdwatch.model.lexicon import Lexicon
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.sample_weights import compute_balanced_weights, equalize_class_weights
from kcdwatch.training.lexicon.slant_regression import fit_slant
from kcdwatch.training.lexicon.terms import TermCounts, Vocabulary, build_indicator_matrix

# Lean is regularized more strongly, because outlet ratings are noisy article labels.
L2_PENALTY = 0.05
LEAN_L2_PENALTY = 0.5
# Many articles are neutral, so each outlet's mean vector is added as an example. This is the total
# weight of those means relative to that of the articles.
OUTLET_MEAN_WEIGHT = 0.3
MIN_ARTICLES_PER_MEAN = 3
MAX_ARTICLES_PER_MEAN = 50
# Maps the slant regression's outputs, side and intensity, to each task's logits.
SLANT_LOGITS = {"lean": [[-1, 0, 1], [0.5, -1, 0.5]], "hyperpartisan": [[0, 0], [-1, 1]]}


@dataclass(frozen=True)
class LexicalModel:
    """Linear components over TF-IDF.

    Shape:
        component_weights: [components, terms, labels] for each task
    """

    term_counts: TermCounts
    vocabulary: Vocabulary
    component_weights: dict[str, np.ndarray]

    def compute_logits(self, examples: Sequence[Example]) -> np.ndarray:
        """Return [examples, components, labels]. All `examples` must have the same task."""
        vectors = self.vocabulary.vectorize_counts(self.term_counts.get_counts(examples))
        return np.stack(
            [vectors @ weights for weights in self.component_weights[examples[0].task]], 1
        )

    def build_lexicon(self) -> Lexicon:
        summed = {
            task: task_weights.sum(0).astype(np.float16)
            for task, task_weights in self.component_weights.items()
        }
        weights = {task: task_weights.astype(np.float32) for task, task_weights in summed.items()}
        terms = self.term_counts.terms[self.vocabulary.columns].tolist()
        return Lexicon(terms, self.vocabulary.idf, weights, self.term_counts.quoted_weight)


def fit_lexical_model(
    term_counts: TermCounts, examples: Sequence[Example], tasks: Mapping[str, Sequence[str]]
) -> LexicalModel:
    """Fit a component on each task's labels, plus one on the slant labels if there are any."""
    vocabulary = term_counts.select_vocabulary(examples)
    slant_examples = [example for example in examples if example.slant]
    slant_weights = fit_slant(term_counts, vocabulary, slant_examples) if slant_examples else None
    component_weights = {}
    for task, labels in tasks.items():
        task_examples = [example for example in examples if example.task == task]
        task_weights = [
            _fit_label_weights(
                vocabulary.vectorize_counts(term_counts.get_counts(task_examples)),
                task_examples,
                len(labels),
            )
        ]
        if slant_weights is not None:
            task_weights.append(slant_weights @ np.array(SLANT_LOGITS[task]))
        component_weights[task] = np.stack(task_weights)
    return LexicalModel(term_counts, vocabulary, component_weights)


def _fit_label_weights(
    vectors: csr_array, examples: Sequence[Example], label_count: int
) -> np.ndarray:
    """Return logistic regression weights. Shape: [terms, labels]."""
    is_lean = examples[0].task == "lean"
    targets, weights = np.array([e.label for e in examples]), compute_balanced_weights(examples)
    outlet_indicators = build_indicator_matrix(np.array([f"{e.group} {e.label}" for e in examples]))
    outlet_indicators = outlet_indicators[outlet_indicators.sum(1) >= MIN_ARTICLES_PER_MEAN]
    if is_lean and len(sizes := outlet_indicators.sum(1)):
        ratings = (outlet_indicators @ targets / sizes).round().astype(int)
        outlet_weights = equalize_class_weights(
            np.sqrt(sizes.clip(max=MAX_ARTICLES_PER_MEAN)), ratings
        )
        # A mean of unit vectors has a norm of about 0.5, so it is doubled.
        vectors = vstack([vectors, (outlet_indicators @ vectors) * (2 / sizes)[:, None]], "csr")
        weights = np.r_[
            weights, outlet_weights * OUTLET_MEAN_WEIGHT * len(targets) / outlet_weights.sum()
        ]
        targets = np.r_[targets, ratings]
    label_weights = np.zeros((vectors.shape[1], label_count))
    if vectors.shape[1]:
        l2_penalty = LEAN_L2_PENALTY if is_lean else L2_PENALTY
        model = LogisticRegression(alpha=l2_penalty, fit_intercept=False, tol=3e-4, max_iter=200)
        coefficients = model.fit(vectors, targets, weights).coef_.T
        is_binary = len(model.classes_) == 2
        label_weights[:, model.classes_] = (
            np.hstack([-coefficients, coefficients]) / 2 if is_binary else coefficients
        )
    return label_weights
