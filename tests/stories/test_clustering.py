import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from benchmarks.story_accuracy import compute_b_cubed
from kcdwatch.stories import clustering


def make_similarity(seed, size):
    vectors = np.random.default_rng(seed).normal(size=(size, 6))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    similarity = vectors @ vectors.T
    return np.maximum(similarity, similarity.T)


@given(st.integers(0, 1000), st.integers(2, 40))
def test_linkage_matches_scipy(seed, size):
    similarity = make_similarity(seed, size)
    tree = linkage(squareform(1 - similarity, checks=False), "average")
    expected = fcluster(tree, 1 - clustering.MIN_LINKAGE_SIMILARITY, "distance")
    clusters = clustering._link_by_average(similarity, np.ones(size))
    assert compute_b_cubed(clusters.tolist(), expected.tolist())[2] == pytest.approx(1)


@given(st.integers(0, 1000), st.lists(st.sampled_from([1, 1, 1, 2, 30]), min_size=1, max_size=40))
def test_existing_stories_are_never_merged(seed, sizes):
    sizes = np.array(sizes)
    # Rounding creates ties, on which a careless nearest-neighbor chain would cycle.
    clusters = clustering.cluster_nodes(make_similarity(seed, len(sizes)).round(1), sizes)
    assert len(set(clusters[sizes > 1])) == (sizes > 1).sum()


@pytest.mark.parametrize(("story_size", "is_attached"), [(2, False), (10, True)])
def test_only_a_large_story_attracts_a_weak_match(story_size, is_attached):
    similarity = np.array([[0.4, 0.2], [0.2, 1]])
    first, second = clustering.cluster_nodes(similarity, np.array([story_size, 1]))
    assert (first == second) == is_attached


def test_b_cubed_of_known_example():
    assert compute_b_cubed("aaab", "xxyy")[:2] == pytest.approx((2 / 3, 3 / 4))
