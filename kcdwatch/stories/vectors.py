"""TF-IDF vectors, and their packed form in the database."""

import gzip
import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from kcdwatch.stories.features import HASH_BUCKET_COUNT, StoryFeatures, hash_stem

# The fraction of news articles that contain each common stem. See benchmarks/stem_frequencies.py.
BACKGROUND_PATH = Path(__file__).parents[1] / "data" / "stem_frequencies.json.gz"
MIN_BACKGROUND_FREQUENCY = 0.004
# The weight of the user's recent articles, relative to the background. It lowers the weight of a
# name that is in many current stories, and so separates the events of one long-running subject.
RECENT_WEIGHT = 1.2
# These two keep the terms of a story that fills most of a small database from losing all weight.
PRIOR_ARTICLE_COUNT = 100
MAX_RECENT_FREQUENCY = 0.15
RECENT_HALF_LIFE_ARTICLES = 5000
MAX_ARTICLE_TERMS = 100
MAX_CENTROID_TERMS = 400

_TERM_DTYPE = np.dtype([("term", "<u4"), ("weight", "<f2")])

Vector = NDArray[np.float32]


@cache
def _load_background() -> Vector:
    frequencies = np.full(HASH_BUCKET_COUNT, MIN_BACKGROUND_FREQUENCY, np.float32)
    stems = json.loads(gzip.decompress(BACKGROUND_PATH.read_bytes()))
    np.maximum.at(frequencies, [*map(hash_stem, stems)], [*stems.values()])
    return frequencies


class DocumentFrequencies:
    """Exponentially decayed counts of the articles that contain each term."""

    def __init__(self, packed: bytes | None = None) -> None:
        # The last element counts all articles.
        self.counts = (
            np.frombuffer(packed, "<f4").copy()
            if packed
            else np.zeros(HASH_BUCKET_COUNT + 1, np.float32)
        )

    def add_articles(self, articles: Sequence[StoryFeatures]) -> None:
        terms = np.concatenate([article.terms for article in articles])
        self.counts *= 0.5 ** (len(articles) / RECENT_HALF_LIFE_ARTICLES)
        self.counts[:-1] += np.bincount(terms, minlength=HASH_BUCKET_COUNT)
        self.counts[-1] += len(articles)

    def compute_idf(self) -> Vector:
        recent = self.counts[:-1] / (self.counts[-1] + PRIOR_ARTICLE_COUNT)
        recent = np.minimum(recent, MAX_RECENT_FREQUENCY)
        return -np.log(np.minimum(_load_background() + RECENT_WEIGHT * recent, 1))

    def pack(self) -> bytes:
        return self.counts.astype("<f4").tobytes()


def pack_terms(terms: np.ndarray, weights: np.ndarray, max_terms: int) -> np.ndarray:
    """Return the `max_terms` largest weights with their terms, as a structured array."""
    packed = np.empty(min(len(terms), max_terms), _TERM_DTYPE)
    indices = np.argsort(-weights, kind="stable")[:max_terms]
    packed["term"], packed["weight"] = terms[indices], weights[indices]
    return packed


def vectorize_article(article: StoryFeatures, idf: Vector) -> bytes:
    """Return two concatenated unit vectors: the whole article's, and its title's alone."""
    body = pack_terms(article.terms, article.frequencies * idf[article.terms], MAX_ARTICLE_TERMS)
    title_terms = np.array(article.title_terms, int)
    title = pack_terms(title_terms + HASH_BUCKET_COUNT, idf[title_terms], MAX_ARTICLE_TERMS)
    for packed in (body, title):
        packed["weight"] /= np.linalg.norm(packed["weight"].astype(np.float32)) or 1
    return body.tobytes() + title.tobytes()


def split_vectors(vectors: csr_array) -> tuple[csr_array, csr_array]:
    """Return the article part and the title part of unpacked `vectors`."""
    return vectors[:, :HASH_BUCKET_COUNT], vectors[:, HASH_BUCKET_COUNT:]


def unpack_vectors(vectors: Sequence[bytes]) -> csr_array:
    """Return a sparse matrix with one row per packed vector."""
    entries = np.frombuffer(b"".join(vectors), _TERM_DTYPE)
    row_starts = np.cumsum([0, *map(len, vectors)]) // _TERM_DTYPE.itemsize
    return csr_array(
        (
            entries["weight"].astype(np.float32),
            entries["term"].astype(np.int32),
            row_starts.astype(np.int32),
        ),
        shape=(len(vectors), 2 * HASH_BUCKET_COUNT),
    )
