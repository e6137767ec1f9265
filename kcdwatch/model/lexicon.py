"""The lexicon: a linear model over unigram and bigram TF-IDF that adds to the logits."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

_WORD = re.compile(r"[a-z]+(?:'[a-z]+)?|[?!]")


def count_terms(text: str, quoted_weight: float) -> dict[str, float]:
    """Count the unigrams and bigrams of masked `text`. A quoted one counts `quoted_weight`."""
    unquoted, quoted = Counter[str](), Counter[str]()
    for index, segment in enumerate(text.lower().split('"')):
        words = _WORD.findall(segment)
        (quoted if index % 2 else unquoted).update([*words, *map(" ".join, pairwise(words))])
    if not quoted_weight:
        return dict(unquoted)
    return {
        **unquoted,
        **{term: unquoted[term] + quoted_weight * count for term, count in quoted.items()},
    }


def compute_tf_idf(counts: csr_array, idf: np.ndarray) -> csr_array:
    """Convert `counts`, [articles, terms], to L2-normalised sublinear TF-IDF rows."""
    values = (counts.log1p() * idf).tocsr()
    norms = np.sqrt(values.power(2).sum(1)).clip(1e-9)
    return (values * (1 / norms)[:, None]).tocsr()


class Lexicon:
    """A linear model of an article's TF-IDF vector.

    Shape:
        idf: [terms]; weights: [terms, labels] for each task
    """

    def __init__(
        self,
        terms: Sequence[str],
        idf: np.ndarray,
        weights: Mapping[str, np.ndarray],
        quoted_weight: float,
    ) -> None:
        self.term_columns = {term: index for index, term in enumerate(terms)}
        self.idf = idf
        self.quoted_weight = quoted_weight
        self.weights = dict(weights)

    def __call__(self, texts: Sequence[str]) -> dict[str, np.ndarray]:
        """Return one article's logits, divided among `texts` in proportion to their term counts.

        Shape: [nodes, labels] for each task
        """
        occurrences = [
            (node, column, count)
            for node, text in enumerate(texts)
            for term, count in count_terms(text, self.quoted_weight).items()
            if (column := self.term_columns.get(term)) is not None
        ]
        nodes, columns, occurrence_counts = np.array(occurrences).reshape(-1, 3).T
        present_columns, column_indices = np.unique(columns.astype(int), return_inverse=True)
        counts = csr_array(
            (occurrence_counts, (nodes.astype(int), column_indices)),
            shape=(len(texts), len(present_columns)),
        )
        totals = counts.sum(0)
        tf_idf_per_occurrence = (
            compute_tf_idf(csr_array(totals[None]), self.idf[present_columns]).toarray()[0] / totals
        )
        return {
            task: counts @ (tf_idf_per_occurrence[:, None] * weights[present_columns])
            for task, weights in self.weights.items()
        }
