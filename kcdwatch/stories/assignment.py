"""Assign a batch of articles to existing or new stories."""

from collections import defaultdict
from collections.abc import Sequence
from math import hypot

import numpy as np
from scipy.sparse import csr_array

from kcdwatch.stories.clustering import build_averaging_matrix, cluster_nodes
from kcdwatch.stories.features import StoryFeatures, hash_title
from kcdwatch.stories.similarity import compute_similarity, select_candidates, unpack_embeddings
from kcdwatch.stories.vectors import (
    MAX_CENTROID_TERMS,
    Vector,
    pack_terms,
    unpack_vectors,
    vectorize_article,
)
from kcdwatch.types import StoryCentroid

# A new centroid, and the centroids that it replaces.
CentroidUpdate = tuple[StoryCentroid, list[StoryCentroid]]


def build_article_centroid(
    article_id: int, day: int, features: StoryFeatures, idf: Vector
) -> StoryCentroid:
    """Return the centroid of a single article. `day` is its date's ordinal, or 0 if undated."""
    embedding = None if features.embedding is None else features.embedding.astype("<f2").tobytes()
    terms = vectorize_article(features, idf)
    return StoryCentroid(None, None, article_id, features.title, 1, day, terms, embedding)


def assign_articles(
    articles: Sequence[StoryCentroid], stored: Sequence[StoryCentroid], idf: Vector
) -> list[CentroidUpdate]:
    """Cluster `articles` with each other and with `stored`. Unchanged centroids are omitted."""
    nodes = [*select_candidates(articles, stored), *articles]
    vectors = unpack_vectors([node.terms for node in nodes])
    sizes = np.array([node.article_count for node in nodes])
    clusters = cluster_nodes(compute_similarity(nodes, vectors), sizes)
    mean_vectors = build_averaging_matrix(clusters, sizes) @ vectors
    members: defaultdict[int, list[StoryCentroid]] = defaultdict(list)
    for cluster, node in zip(clusters.tolist(), nodes, strict=True):
        members[cluster].append(node)
    return [
        (_merge_centroids(group, mean_vectors, cluster, idf) if group[1:] else group[0], group)
        for cluster, group in members.items()
        if group[1:] or group[0].id is None
    ]


def _merge_centroids(
    members: Sequence[StoryCentroid], mean_vectors: csr_array, row: int, idf: Vector
) -> StoryCentroid:
    entries = slice(*mean_vectors.indptr[row : row + 2])
    terms, weights = mean_vectors.indices[entries], mean_vectors.data[entries]
    packed = pack_terms(terms, weights, MAX_CENTROID_TERMS)
    sizes = np.array([member.article_count for member in members])
    dated = [member for member in members if member.mean_day]
    day_sum = sum(member.mean_day * member.article_count for member in dated)
    embeddings, has_embedding = unpack_embeddings(members)
    embedding = None
    if has_embedding.any():
        embedding = np.average(embeddings, 0, sizes * has_embedding).astype("<f2").tobytes()
    return StoryCentroid(
        id=None,
        story_id=next((member.story_id for member in members if member.story_id), None),
        article_id=None,
        title=_select_title([member.title for member in members], dict(packed.tolist()), idf),
        article_count=int(sizes.sum()),
        mean_day=day_sum / sum(member.article_count for member in dated) if dated else 0,
        terms=packed.tobytes(),
        embedding=embedding,
    )


def _select_title(titles: Sequence[str], centroid: dict[int, float], idf: Vector) -> str:
    """Return the title with the highest cosine to `centroid`, which maps terms to weights."""

    def compute_cosine(title: str) -> float:
        terms = hash_title(title)
        weights = idf[terms].tolist()
        dot = sum(
            centroid.get(term, 0) * weight for term, weight in zip(terms, weights, strict=True)
        )
        return dot / (hypot(*weights) or 1)

    return max(titles, key=compute_cosine)
