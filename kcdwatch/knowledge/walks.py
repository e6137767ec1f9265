"""Equations 2 and 3: generate biased random walks, and format them as text.

A walk is a list of steps. Step 2t follows triple t from head to tail, and step 2t + 1 goes back.
Both directions are needed: in the paper's graph nearly every path ends after one forward step.
"""

import random
from collections.abc import Iterable, Sequence
from itertools import accumulate
from math import exp

from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.presets import WalkSettings


def get_endpoints(graph: KnowledgeGraph, step: int) -> tuple[int, int]:
    """Return the source and target entity indices of `step`."""
    head, _, tail = graph.triples[step // 2]
    return (tail, head) if step % 2 else (head, tail)


def build_adjacency_list(graph: KnowledgeGraph) -> list[list[int]]:
    """Return the outgoing steps of each entity."""
    steps: list[list[int]] = [[] for _ in graph.entities]
    for step in range(2 * len(graph.triples)):
        steps[get_endpoints(graph, step)[0]].append(step)
    return steps


def generate_walks(
    graph: KnowledgeGraph, settings: WalkSettings, seed: int, starts: Iterable[int] | None = None
) -> list[list[int]]:
    """Return distinct walks from each of `starts`, or from every entity if it is None.

    A step's probability is proportional to e^p(r).
    """
    adjacency_list = build_adjacency_list(graph)
    relation_weights = [
        exp(settings.importance.get(relation.name, 0.0)) for relation in graph.relations
    ]
    step_weights = [
        relation_weights[relation] for _, relation, _ in graph.triples for _ in range(2)
    ]
    step_targets = [get_endpoints(graph, step)[1] for step in range(len(step_weights))]
    cumulative_weights = [
        list(accumulate(step_weights[step] for step in steps)) for steps in adjacency_list
    ]

    def sample_walk(entity: int, rng: random.Random) -> tuple[int, ...]:
        steps: list[int] = []
        visited = {entity}
        while len(steps) < settings.hops and adjacency_list[entity]:
            [step] = rng.choices(adjacency_list[entity], cum_weights=cumulative_weights[entity])
            # Resampling from the allowed steps gives the same distribution as filtering first, and
            # rarely has to scan a party's thousand members.
            if not settings.revisit and step_targets[step] in visited:
                allowed_steps = [
                    step for step in adjacency_list[entity] if step_targets[step] not in visited
                ]
                if not allowed_steps:
                    break
                [step] = rng.choices(allowed_steps, [step_weights[step] for step in allowed_steps])
            steps.append(step)
            entity = step_targets[step]
            visited.add(entity)
        return tuple(steps)

    all_walks = []
    for start_entity in range(len(graph.entities)) if starts is None else starts:
        rng = random.Random(f"{seed} {graph.entities[start_entity].name}")
        walks = dict.fromkeys(sample_walk(start_entity, rng) for _ in range(settings.per_entity))
        all_walks += [list(walk) for walk in walks if walk]
    return all_walks


def describe_step(graph: KnowledgeGraph, step: int) -> tuple[str, str]:
    """Return the relation phrase and the target entity's name for `step`."""
    relation = graph.relations[graph.triples[step // 2][1]]
    phrase = relation.backward if step % 2 else relation.forward
    return phrase, graph.entities[get_endpoints(graph, step)[1]].name


def _describe_walk(graph: KnowledgeGraph, walk: Sequence[int]) -> list[str]:
    start = graph.entities[get_endpoints(graph, walk[0])[0]].name
    return [start, *(words for step in walk for words in describe_step(graph, step))]


def format_sentence(graph: KnowledgeGraph, walk: Sequence[int]) -> str:
    """Format `walk` as the encoder's input: entity names and relation phrases."""
    return " ".join(_describe_walk(graph, walk)) + "."


def format_chain(graph: KnowledgeGraph, walk: Sequence[int]) -> str:
    """Format `walk` for display: Ted Cruz → is from → Texas → is home to → John Cornyn."""
    return " → ".join(_describe_walk(graph, walk))
