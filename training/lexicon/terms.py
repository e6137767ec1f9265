"""Count each article's terms once, and select a vocabulary for each training set."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, count

import numpy as np
from scipy.sparse import csr_array

from kcdwatch.features.spans import extract_spans
from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.model.lexicon import compute_tf_idf, count_terms
from kcdwatch.presets import Preset
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.sample_weights import compute_balanced_weights
from kcdwatch.training.lexicon.political_names import find_political_names
from kcdwatch.training.lexicon.synthetic_samples import SyntheticSamples, read_synthetic_samples

# A term is kept if at least this many outlets use it and none exceeds this share of its use.
MIN_OUTLETS_PER_TERM = 8
MAX_OUTLET_SHARE = 0.35
# A term is also kept if terms.txt lists it, or this many synthetic paragraphs use it.
MIN_SYNTHETIC_USES = 3
# IDF is capped, because a term that is absent from the corpus may be common today.
MAX_IDF = 8.0
# The number of paragraphs sampled to distinguish names from common words.
NAME_SAMPLE_SIZE = 100_000


def build_indicator_matrix(keys: np.ndarray) -> csr_array:
    """Return the one-hot encoding of `keys`. Shape: [distinct keys, len(keys)]."""
    rows = np.unique(keys, return_inverse=True)[1].astype(np.int32)
    return csr_array((np.ones(len(keys), np.float32), (rows, np.arange(len(keys), dtype=np.int32))))


@dataclass(frozen=True)
class Vocabulary:
    # Column indices into the matrices of TermCounts.
    columns: np.ndarray
    idf: np.ndarray

    def vectorize_counts(self, counts: csr_array) -> csr_array:
        return compute_tf_idf(counts[:, self.columns], self.idf)


class TermCounts:
    """Sparse term counts. Synthetic samples are included only if `examples` have slant labels."""

    def __init__(self, examples: Sequence[Example], preset: Preset, graph: KnowledgeGraph) -> None:
        self.quoted_weight, masked = preset.quoted_weight, preset.features.mask_outlets
        synthetic = (
            read_synthetic_samples() if any(e.slant for e in examples) else SyntheticSamples({}, {})
        )
        columns = defaultdict(count(len(synthetic.terms)).__next__, zip(synthetic.terms, count()))
        articles = [[span.text for span in extract_spans(e.text, masked)] for e in examples]
        texts = [*(text for article in articles for text in article), *synthetic.paragraphs]
        count_matrix = _build_count_matrix(texts, columns, self.quoted_weight)
        starts = [0, *accumulate(map(len, articles))]
        paragraphs, samples = count_matrix[: starts[-1]], count_matrix[starts[-1] :]
        article_index = np.repeat(np.arange(len(articles)), np.diff(starts))

        in_synthetic = (samples > 0).sum(0) >= MIN_SYNTHETIC_USES
        in_synthetic[: len(synthetic.terms)] = True
        kept_columns = np.flatnonzero(
            in_synthetic | ((paragraphs > 0).sum(0) >= MIN_OUTLETS_PER_TERM)
        )
        terms = np.array(list(columns), object)
        if preset.ignore_names:
            names = find_political_names(graph, texts[:: 1 + len(texts) // NAME_SAMPLE_SIZE])
            epithets = {term for term in synthetic.terms if " " in term}
            kept_columns = kept_columns[
                [term in epithets or names.isdisjoint(term.split()) for term in terms[kept_columns]]
            ]
        self.terms, self.in_synthetic = terms[kept_columns], in_synthetic[kept_columns]
        self.paragraphs, self.samples = paragraphs[:, kept_columns], samples[:, kept_columns]
        self.sample_sides = np.array(list(synthetic.paragraphs.values()), np.float32)
        self.listed_sides = np.array(
            [synthetic.terms.get(term, 0) for term in self.terms], np.float32
        )
        self.articles = build_indicator_matrix(article_index) @ self.paragraphs
        self._row = {(e.task, e.id): row for row, e in enumerate(examples)}
        self._starts = starts

    def get_counts(self, examples: Sequence[Example]) -> csr_array:
        return self.articles[[self._row[example.task, example.id] for example in examples]]

    def get_paragraph_rows(self, example: Example) -> range:
        row = self._row[example.task, example.id]
        return range(self._starts[row], self._starts[row + 1])

    def select_vocabulary(self, examples: Sequence[Example]) -> Vocabulary:
        term_presence, weights = self.get_counts(examples) > 0, compute_balanced_weights(examples)
        outlet_indicators = build_indicator_matrix(
            np.array([example.group for example in examples])
        )
        outlet_usage = (
            (outlet_indicators @ term_presence) * outlet_indicators.sum(1)[:, None] ** -0.5
        ).tocsc()
        # A small corpus has too few outlets per label for MIN_OUTLETS_PER_TERM.
        outlets_per_label = Counter(
            label for label, _ in {((e.task, e.label), e.group) for e in examples}
        )
        is_widespread = np.diff(outlet_usage.indptr) >= min(
            MIN_OUTLETS_PER_TERM, min(outlets_per_label.values()) // 2
        )
        is_widespread &= outlet_usage.max(0).toarray() < MAX_OUTLET_SHARE * outlet_usage.sum(0)
        columns = np.flatnonzero(is_widespread | self.in_synthetic)
        synthetic_frequency = (self.samples > 0).sum(0) / max(1, self.samples.shape[0])
        frequency = np.maximum(weights @ term_presence / weights.sum(), synthetic_frequency)[
            columns
        ]
        idf = -np.log(frequency.clip(np.exp(-MAX_IDF), 0.99))
        # Round to float16 now, so that training uses exactly the values that are saved.
        return Vocabulary(columns, idf.astype(np.float16).astype(np.float32))


def _build_count_matrix(
    texts: Iterable[str], columns: defaultdict[str, int], quoted_weight: float
) -> csr_array:
    indices, values, starts = array("i"), array("f"), array("i", [0])
    for text in texts:
        terms = count_terms(text, quoted_weight)
        indices.extend(map(columns.__getitem__, terms))
        values.extend(terms.values())
        starts.append(len(indices))
    return csr_array((values, indices, starts), shape=(len(starts) - 1, len(columns)))
