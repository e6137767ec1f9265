"""How a linear model of words improves with the amount of model-labelled text.

python benchmarks/learning_curve.py DATA RECENT PLOT.png

Ridge regression on the default model's vocabulary is fitted to the passages outside folds 0 and 1,
and scored against the outlets' ratings in those folds.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np
from matplotlib.figure import Figure
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from kcdwatch.model.lexicon import compute_tf_idf, count_terms
from kcdwatch.training.default_model import load_default_components
from kcdwatch.training.encoder.labels import NO_PHRASE
from kcdwatch.training.encoder.passage import Passage
from kcdwatch.training.encoder.sources import read_passages
from kcdwatch.training.encoder.targets import compress_side
from kcdwatch.training.evaluation.cross_validation import SEARCH_FOLDS
from kcdwatch.training.lexicon import slant_regression

FRACTIONS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
# How much a term's share of labelled phrases loosens its regularization, and sets its prior weight.
PHRASE_SCALE = 10
PHRASE_PRIOR_WEIGHT = 0.7
PHRASE_PSEUDOCOUNT = 10


def count_lexicon_terms(documents: Iterable[Sequence[str]]) -> csr_array:
    vectorizer = CountVectorizer(
        analyzer=lambda texts: [term for text in texts for term in count_terms(text, 0)],
        vocabulary=load_default_components().lexicon.term_columns,
        dtype=np.float32,
    )
    return csr_array(vectorizer.transform(documents))


def fit_side(
    vectors: csr_array, sides: np.ndarray, weights: np.ndarray, phrase_sides: np.ndarray
) -> np.ndarray:
    """Return each term's weight. `phrase_sides` is its mean side as part of a labelled phrase."""
    presence = vectors > 0
    means = (sides - sides.mean()) @ presence
    means /= presence.sum(0) + slant_regression.NEUTRAL_PSEUDOCOUNT
    scales = np.sqrt(
        abs(means) + PHRASE_SCALE * abs(phrase_sides) + slant_regression.MIN_FEATURE_SCALE
    )
    scales /= np.sqrt(vectors.power(2).mean(0) @ scales**2)
    phrase_scores = vectors @ phrase_sides
    slope = np.cov(phrase_scores, sides)[0, 1] / max(phrase_scores.var(), 1e-12)
    prior = PHRASE_PRIOR_WEIGHT * slope * phrase_sides
    ridge = Ridge(slant_regression.L2_PENALTY, tol=0.01)
    ridge.fit((vectors * scales).tocsr(), sides - vectors @ prior, weights / weights.mean())
    return ridge.coef_ * scales + prior


def plot_learning_curve(passages: Sequence[Passage], plot_path: Path) -> None:
    idf = load_default_components().lexicon.idf
    articles = defaultdict(list)
    for passage in passages:
        if passage.rating is not None:
            articles[passage.article_id, passage.rating] += passage.paragraphs
    ratings = np.array([rating for _, rating in articles])
    test_vectors = compute_tf_idf(count_lexicon_terms(articles.values()), idf)

    training = [p for p in passages if p.slant and p.label_rate and p.fold not in SEARCH_FOLDS]
    vectors = compute_tf_idf(count_lexicon_terms(p.paragraphs for p in training), idf)
    sides = np.array([compress_side(p.slant[0]) for p in training])
    weights = np.array([p.weight * p.label_rate for p in training])
    lengths = np.array([sum(map(len, p.paragraphs)) for p in training])
    has_phrases = np.array([bool(p.spans) for p in training])
    quantiles = np.array([crc32((p.article_id or p.paragraphs[0]).encode()) for p in training])
    phrase_rows, phrase_signs, phrase_texts = zip(
        *(
            (
                row,
                span.label - NO_PHRASE,
                [p.paragraphs[span.paragraph_index][span.start : span.end]],
            )
            for row, p in enumerate(training)
            for span in p.spans
            if span.label != NO_PHRASE
        ),
        strict=True,
    )
    phrase_counts = count_lexicon_terms(phrase_texts)

    curves, sizes = defaultdict(list), []
    for fraction in FRACTIONS:
        is_used = quantiles / 2**32 < fraction
        phrase_sides = (is_used[list(phrase_rows)] * phrase_signs) @ phrase_counts
        phrase_sides /= (vectors[is_used & has_phrases] > 0).sum(0) + PHRASE_PSEUDOCOUNT
        sizes.append(lengths[is_used].sum() / 1e6)
        for name, factor in (("labels", 0), ("labels and phrases", 1)):
            arguments = vectors[is_used], sides[is_used], weights[is_used], factor * phrase_sides
            scores = test_vectors @ fit_side(*arguments)
            for contrast, rating in (("left/right", 2), ("left/center", 1)):
                is_compared = np.isin(ratings, (0, rating))
                auc = roc_auc_score(ratings[is_compared] > 0, scores[is_compared])
                curves[f"{contrast}, {name}"].append(auc)
                print(f"{sizes[-1]:.1f}M characters, {name}: {contrast} AUC {auc:.3f}")
    figure = Figure((6, 4), layout="constrained")
    axes = figure.subplots()
    for name, aucs in curves.items():
        axes.plot(sizes, aucs, marker="o", label=name)
    axes.set(xscale="log", xlabel="labelled characters (millions)", ylabel="AUC on folds 0 and 1")
    axes.set_xticks(sizes, [f"{size:.0f}" for size in sizes])
    axes.minorticks_off()
    axes.legend()
    figure.savefig(plot_path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "recent", "plot"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    plot_learning_curve(read_passages(options.data, options.recent), options.plot)


if __name__ == "__main__":
    main()
