"""Cluster the nodes of a similarity matrix. A node is one article or an existing story.

A similarity is the mean over all pairs of the two nodes' articles. Existing stories are never
merged with each other, so that their ids are stable.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

MIN_LINKAGE_SIMILARITY = 0.27
# A story of this size has a reliable centroid, so the lower threshold below applies to it.
MIN_ATTACHMENT_TARGET_SIZE = 4
MIN_ATTACHMENT_COSINE = 0.23

IndexArray = NDArray[np.intp]


def cluster_nodes(similarity: np.ndarray, sizes: np.ndarray) -> IndexArray:
    """Return a cluster index for each node. `sizes` counts each node's articles."""
    clusters = _link_by_average(similarity, sizes)
    return _attach_small_clusters(similarity, sizes, clusters)


def build_averaging_matrix(clusters: IndexArray, weights: np.ndarray) -> csr_array:
    """Return the [clusters, nodes] matrix that takes each cluster's weighted mean of its nodes."""
    totals = np.bincount(clusters, weights)
    fractions = (weights / np.where(totals > 0, totals, 1)[clusters]).astype(np.float32)
    return csr_array((fractions, (clusters, np.arange(len(clusters)))))


def _link_by_average(similarity: np.ndarray, sizes: np.ndarray) -> IndexArray:
    """Average linkage by the nearest-neighbor chain algorithm.

    SciPy's `linkage` supports neither initial cluster sizes nor cannot-link constraints.
    """
    similarity, sizes = similarity.copy(), sizes.astype(np.float32)
    # A weighted mean with -inf is -inf, so merged clusters inherit the constraint.
    similarity[np.ix_(sizes > 1, sizes > 1)] = -np.inf
    np.fill_diagonal(similarity, -np.inf)
    clusters = np.arange(len(sizes))
    for start in range(len(sizes)):
        chain = [start]
        while chain:
            node = chain[-1]
            neighbor = int(similarity[node].argmax())
            if similarity[node, neighbor] < MIN_LINKAGE_SIMILARITY:
                chain.pop()
            elif len(chain) == 1 or similarity[node, chain[-2]] < similarity[node, neighbor]:
                chain.append(neighbor)
            else:
                target, source = sorted((chain.pop(), chain.pop()))
                fraction = sizes[source] / (sizes[source] + sizes[target])
                merged_row = (1 - fraction) * similarity[target] + fraction * similarity[source]
                similarity[target] = similarity[:, target] = merged_row
                similarity[source] = similarity[:, source] = -np.inf
                sizes[target] += sizes[source]
                clusters[clusters == source] = target
                chain = chain or [target]
    return np.unique(clusters, return_inverse=True)[1]


def _attach_small_clusters(
    similarity: np.ndarray, sizes: np.ndarray, clusters: IndexArray
) -> IndexArray:
    """Attach each new cluster to the nearest centroid of a cluster of at least twice its size."""
    cluster_sizes = np.bincount(clusters, sizes)
    targets = np.flatnonzero(cluster_sizes >= MIN_ATTACHMENT_TARGET_SIZE)
    if not len(targets):
        return clusters
    averaging = build_averaging_matrix(clusters, sizes)
    mean_similarity = averaging @ (averaging[targets] @ similarity).T  # [clusters, targets]
    squared_norms = mean_similarity[targets, np.arange(len(targets))]
    cosines = mean_similarity / np.sqrt(np.maximum(squared_norms, 1e-6))
    cosines[2 * cluster_sizes[:, None] > cluster_sizes[targets]] = 0
    cosines[clusters[sizes > 1]] = 0
    is_attached = cosines.max(1) >= MIN_ATTACHMENT_COSINE
    parents = np.where(is_attached, targets[cosines.argmax(1)], np.arange(len(cluster_sizes)))
    while (parents[parents] != parents).any():
        parents = parents[parents]
    return np.unique(parents[clusters], return_inverse=True)[1]
