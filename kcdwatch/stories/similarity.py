"""The similarity of centroids, from their terms and dates."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from kcdwatch.stories.vectors import split_vectors, unpack_vectors
from kcdwatch.types import StoryCentroid

# The similarity is multiplied by a factor that falls linearly from 1 to 0 between these gaps.
FULL_WEIGHT_GAP_DAYS = 2
MAX_GAP_DAYS = 10

# Candidates are retrieved by each article's heaviest terms, which keeps the product sparse.
MIN_QUERY_TERM_WEIGHT = 0.1
MIN_CANDIDATE_SCORE = 0.16
# Bounds the dense similarity matrix.
MAX_CANDIDATES = 1500


def select_candidates(
    articles: Sequence[StoryCentroid], stored: Sequence[StoryCentroid]
) -> list[StoryCentroid]:
    """Return the centroids in `stored` that one of `articles` might join."""
    queries, _ = split_vectors(unpack_vectors([article.terms for article in articles]))
    queries.data[queries.data < MIN_QUERY_TERM_WEIGHT] = 0
    queries.eliminate_zeros()
    vectors, _ = split_vectors(unpack_vectors([centroid.terms for centroid in stored]))
    products = (vectors @ queries.T).tocoo()
    is_close = products.data >= MIN_CANDIDATE_SCORE / 2
    rows, columns = products.row[is_close], products.col[is_close]
    time_factors = _compute_time_factors(_get_days(stored)[rows], _get_days(articles)[columns])
    scores = np.zeros(len(stored), np.float32)
    np.maximum.at(scores, rows, products.data[is_close] * time_factors)
    # Dividing by the norm turns a mean similarity into the cosine to a story's centroid.
    scores /= np.sqrt(np.maximum(vectors.power(2).sum(1), 1e-6))
    ranking = np.argsort(-scores, kind="stable")[:MAX_CANDIDATES]
    return [stored[index] for index in ranking.tolist() if scores[index] >= MIN_CANDIDATE_SCORE]


def compute_similarity(nodes: Sequence[StoryCentroid], vectors: csr_array) -> np.ndarray:
    """Return the symmetric [nodes, nodes] matrix. `vectors` holds the nodes' unpacked terms."""
    bodies, titles = split_vectors(vectors)
    transposed_bodies = bodies.T.tocsr()
    similarity = (bodies @ transposed_bodies).toarray()
    title_matches = (titles @ transposed_bodies).toarray()
    # A geometric mean in which the titles have a weight of 1/4. It is 0 for articles that only
    # share boilerplate, since neither one's title then occurs in the other.
    similarity = np.sqrt(similarity * np.sqrt(similarity * (title_matches + title_matches.T) / 2))
    days, day_indices = np.unique(_get_days(nodes), return_inverse=True)
    similarity *= _compute_time_factors(days[:, None], days)[:, day_indices][day_indices]
    # Rounding makes the product slightly asymmetric, and the linkage requires exact symmetry.
    return np.maximum(similarity, similarity.T)


def unpack_embeddings(nodes: Sequence[StoryCentroid]) -> tuple[np.ndarray, np.ndarray]:
    """Return a row per node, of zeros if it has no embedding, and whether it has one."""
    zeros = bytes(max(len(node.embedding or b"") for node in nodes))
    values = np.frombuffer(b"".join(node.embedding or zeros for node in nodes), "<f2")
    has_embedding = np.array([node.embedding is not None for node in nodes])
    return values.astype(np.float32).reshape(len(nodes), len(zeros) // 2), has_embedding


def _get_days(nodes: Sequence[StoryCentroid]) -> np.ndarray:
    return np.array([node.mean_day or np.nan for node in nodes], np.float32)


def _compute_time_factors(first_days: np.ndarray, second_days: np.ndarray) -> np.ndarray:
    """The factor is 1 where either day is NaN."""
    gaps = np.abs(first_days - second_days)
    return np.fmax(np.fmin((MAX_GAP_DAYS - gaps) / (MAX_GAP_DAYS - FULL_WEIGHT_GAP_DAYS), 1), 0)
