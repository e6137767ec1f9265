"""Regress the slant labels, side and intensity, on TF-IDF."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LinearRegression, Ridge

from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.slant_labels import SIDE_EXPONENT
from kcdwatch.training.lexicon.terms import TermCounts, Vocabulary

L2_PENALTY = 2.0
SYNTHETIC_L2_PENALTY = 1.0
# An article's sample weight is its outlet's article count to this power.
OUTLET_EXPONENT = -0.3
# A paragraph's target is its own label plus this fraction of its article's side.
ARTICLE_SHARE = 0.3
# Smoothing: this many neutral paragraphs are added when averaging a term's side.
NEUTRAL_PSEUDOCOUNT = 30
MIN_FEATURE_SCALE = 0.03


def fit_slant(
    term_counts: TermCounts, vocabulary: Vocabulary, examples: Sequence[Example]
) -> np.ndarray:
    """Return each term's weights for side and intensity. Shape: [terms, 2].

    The synthetic samples give a prior for the side weights, and the regression fits the residual. A
    term that `examples` never use keeps its prior.
    """
    side, opinion = np.array([e.slant[:2] for e in examples if e.slant], np.float32).T
    strength = abs(side) ** SIDE_EXPONENT
    side = np.sign(side) * strength
    group_sizes = Counter(example.group for example in examples)
    weights = np.array([group_sizes[example.group] ** OUTLET_EXPONENT for example in examples])
    vectors = vocabulary.vectorize_counts(term_counts.get_counts(examples))

    sample_vectors = vocabulary.vectorize_counts(term_counts.samples)
    prior_components = np.c_[
        _fit_ridge(sample_vectors, term_counts.sample_sides, SYNTHETIC_L2_PENALTY),
        term_counts.listed_sides[vocabulary.columns],
    ]
    prior_weights = (
        prior_components
        @ LinearRegression(positive=True).fit(vectors @ prior_components, side, weights).coef_
    )

    feature_scales = _compute_feature_scales(term_counts, vocabulary, examples)
    feature_scales /= np.sqrt(vectors.power(2).mean(0) @ feature_scales**2)
    targets = np.c_[side - vectors @ prior_weights, strength + opinion / 2]
    coefficients = _fit_ridge(
        (vectors * feature_scales).tocsr(), targets, L2_PENALTY, weights / weights.mean()
    )
    return (
        coefficients.T * feature_scales[:, None]
        + np.c_[prior_weights, np.zeros(len(prior_weights))]
    )


def _compute_feature_scales(
    term_counts: TermCounts, vocabulary: Vocabulary, examples: Sequence[Example]
) -> np.ndarray:
    """Return per-term scales that regularize a term less if it occurs on one side only."""
    labelled_paragraphs = [
        (row, paragraph_side + ARTICLE_SHARE * example.slant.side)
        for example in examples
        if example.slant
        for row, paragraph_side in zip(
            term_counts.get_paragraph_rows(example), example.slant.paragraphs, strict=False
        )
    ]
    rows, sides = np.array(labelled_paragraphs).T
    term_presence = term_counts.paragraphs[rows.astype(int)][:, vocabulary.columns] > 0
    means = (sides - sides.mean()) @ term_presence / (term_presence.sum(0) + NEUTRAL_PSEUDOCOUNT)
    return np.sqrt(abs(means) + MIN_FEATURE_SCALE).astype(np.float32)


def _fit_ridge(
    vectors: csr_array, targets: np.ndarray, penalty: float, weights: np.ndarray | None = None
) -> np.ndarray:
    return Ridge(penalty, tol=0.01).fit(vectors, targets.astype(np.float32), weights).coef_
