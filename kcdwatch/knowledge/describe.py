"""Format a knowledge graph, or one of its entities, as lines of text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from kcdwatch.knowledge import walks
from kcdwatch.knowledge.graph import KnowledgeGraph

MAX_NAMES_SHOWN = 12
MAX_WALKS_SHOWN = 5


def describe_graph(graph: KnowledgeGraph) -> Iterator[str]:
    person_count = sum(entity.surname is not None for entity in graph.entities)
    yield (
        f"{len(graph.entities):,} entities ({person_count:,} people), {len(graph.triples):,} facts"
    )
    counts = Counter(graph.relations[relation].name for _, relation, _ in graph.triples)
    for name, count in counts.most_common():
        yield f"{count:>7,}  {name}"


def describe_entity(
    graph: KnowledgeGraph, entity_index: int, all_walks: Sequence[list[int]]
) -> Iterator[str]:
    entity = graph.entities[entity_index]
    yield entity.name
    contextual_names = (
        *entity.short_names,
        *entity.shared_names,
        *entity.abbreviations,
        entity.surname,
    )
    for heading, names in (("Linked as", entity.aliases), ("In context, as", contextual_names)):
        if any(names):
            yield f"  {heading}: {'; '.join(dict.fromkeys(filter(None, names)))}"

    facts = defaultdict(list)
    for step in walks.build_adjacency_list(graph)[entity_index]:
        phrase, name = walks.describe_step(graph, step)
        facts[phrase].append(name)
    yield from ("", "Facts")
    for phrase, neighbor_names in sorted(facts.items()):
        omitted_count = len(neighbor_names) - MAX_NAMES_SHOWN
        suffix = f"; and {omitted_count:,} more" if omitted_count > 0 else ""
        yield f"  {phrase} {'; '.join(neighbor_names[:MAX_NAMES_SHOWN])}{suffix}"

    entity_walks = [
        walk for walk in all_walks if walks.get_endpoints(graph, walk[0])[0] == entity_index
    ]
    yield from ("", f"Walks ({min(len(entity_walks), MAX_WALKS_SHOWN)} of {len(entity_walks)})")
    for walk in entity_walks[:MAX_WALKS_SHOWN]:
        yield f"  {walks.format_chain(graph, walk)}"
