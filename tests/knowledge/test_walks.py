from collections import Counter
from itertools import pairwise
from math import e

import pytest

from kcdwatch.knowledge.walks import (
    describe_step,
    format_chain,
    format_sentence,
    generate_walks,
    get_endpoints,
)
from kcdwatch.presets import WalkSettings


def find_entity_index(graph, name):
    return [entity.name for entity in graph.entities].index(name)


def test_walks_are_determined_by_seed(graph):
    settings = WalkSettings(hops=4, per_entity=5)
    assert generate_walks(graph, settings, 1) == generate_walks(graph, settings, 1)
    assert generate_walks(graph, settings, 1) != generate_walks(graph, settings, 2)


def test_entity_walks_are_independent_of_other_starts(graph):
    settings, cruz = WalkSettings(hops=4, per_entity=5), find_entity_index(graph, "Ted Cruz")
    entity_walks = [
        walk
        for walk in generate_walks(graph, settings, 1)
        if get_endpoints(graph, walk[0])[0] == cruz
    ]
    assert entity_walks and generate_walks(graph, settings, 1, [cruz]) == entity_walks


@pytest.mark.parametrize("hops", [1, 3, 8])
def test_walk_has_k_connected_steps(graph, hops):
    all_walks = generate_walks(graph, WalkSettings(hops=hops), 0)
    assert {len(walk) for walk in all_walks} == {hops}
    assert all(
        get_endpoints(graph, a)[1] == get_endpoints(graph, b)[0]
        for walk in all_walks
        for a, b in pairwise(walk)
    )


def test_no_entity_repeats_without_revisit(graph):
    for walk in generate_walks(graph, WalkSettings(hops=8, revisit=False), 0):
        visited = [
            get_endpoints(graph, walk[0])[0],
            *(get_endpoints(graph, step)[1] for step in walk),
        ]
        assert len(set(visited)) == len(visited)


def compute_visit_fractions(graph, settings, start, hop):
    starts = [find_entity_index(graph, start)]
    walks = [generate_walks(graph, settings, seed, starts)[0] for seed in range(3000)]
    counts = Counter(describe_step(graph, walk[hop])[1] for walk in walks)
    return {name: count / len(walks) for name, count in counts.items()}


def test_step_distribution_is_softmax_of_importance(graph):
    settings = WalkSettings(hops=1, per_entity=1, importance={"from": 2, "affiliated_to": 1})
    total = e**2 + e + 1
    assert compute_visit_fractions(graph, settings, "Ted Cruz", 0) == pytest.approx(
        {"Texas": e**2 / total, "Republican Party": e / total, "Senate": 1 / total}, abs=0.025
    )


def test_step_distribution_is_renormalized_without_revisit(graph):
    importance = {"from": 2, "affiliated_to": 1}
    settings = WalkSettings(hops=2, per_entity=1, importance=importance, revisit=False)
    assert compute_visit_fractions(graph, settings, "Texas", 1) == pytest.approx(
        {"Republican Party": e / (e + 1), "Senate": 1 / (e + 1)}, abs=0.025
    )


def test_sentence_and_chain_formats(graph):
    settings = WalkSettings(hops=2, per_entity=1, importance={"affiliated_to": 30}, revisit=False)
    [walk] = generate_walks(graph, settings, 0, [find_entity_index(graph, "Texas")])
    assert (
        format_sentence(graph, walk)
        == "Texas is home to Ted Cruz is affiliated to Republican Party."
    )
    assert (
        format_chain(graph, walk)
        == "Texas → is home to → Ted Cruz → is affiliated to → Republican Party"
    )
