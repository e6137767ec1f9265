"""Compile the extended knowledge graph: the paper's graph plus more recent sources."""

from pathlib import Path

from kcdwatch.knowledge.graph import KnowledgeGraph, Relation
from kcdwatch.training.data.corpora import PAPER_GRAPH, require_data_file
from kcdwatch.training.graph.builder import STANCES, GraphBuilder
from kcdwatch.training.graph.paper_graph import CONCEPTS, compile_paper_graph
from kcdwatch.training.graph.sources import congress, executive
from kcdwatch.training.graph.sources.states import add_states
from kcdwatch.training.graph.sources.supplement import add_groups, read_supplement

SOURCE = (
    "Feng et al. (2021), congress-legislators, Open States, Voteview, tables of cabinets, "
    "and a model-written supplement"
)
NEW_RELATIONS = (
    Relation(name="has_record", forward="has", backward="is the record of"),
    Relation(name="held_office", forward="has served as", backward="is an office held by"),
    Relation(name="led", forward="has led", backward="has been led by"),
    Relation(name="part_of", forward="is part of", backward="takes in"),
    Relation(name="relative_of", forward="is a relative of", backward="is related to"),
    Relation(name="sits_on", forward="sits on", backward="has as a member"),
    Relation(name="worked_for", forward="has worked for", backward="has employed"),
)
# Offices that the paper's graph models as institutions with members.
OFFICES = {"the presidency": "president", "the governorships": "governor"}
VACANT_SEAT = "a vacant seat"
# States and other countries also have these, so the linker resolves them by context.
SHORT_NAMES = ("Senate", "Supreme Court")


def compile_extended_graph(data_directory: Path) -> KnowledgeGraph:
    """Merge all sources. If two disagree on a party or a state, the earlier one wins."""
    paper_graph = compile_paper_graph(require_data_file(data_directory, PAPER_GRAPH))
    relations = (*paper_graph.relations, *NEW_RELATIONS)
    supplement = read_supplement()
    builder = GraphBuilder(supplement["usual_names"])
    add_states(builder)
    congress.add_members(builder, data_directory)
    congress.add_committees(builder, data_directory)
    executive.add_presidents(builder, data_directory)
    executive.add_governors(builder, data_directory)
    _add_paper_graph(builder, paper_graph)
    executive.add_cabinets(builder, data_directory)
    congress.add_voting_records(builder, data_directory)
    add_groups(builder, supplement["group"], relations)
    return builder.build_graph(SOURCE, relations, (*paper_graph.decoys, *supplement["decoys"]))


def _add_paper_graph(builder: GraphBuilder, paper_graph: KnowledgeGraph) -> None:
    facts = [
        (
            paper_graph.entities[head].name,
            paper_graph.relations[relation].name,
            paper_graph.entities[tail].name,
        )
        for head, relation, tail in paper_graph.triples
        if paper_graph.entities[tail].name != VACANT_SEAT
    ]
    home_states = {head: tail for head, relation, tail in facts if relation == "from"}
    names = {state: state for state in home_states.values()} | OFFICES
    for concept in CONCEPTS.values():
        if concept.name not in (*names, VACANT_SEAT):
            aliases = [alias for alias in concept.aliases if alias not in SHORT_NAMES]
            builder.add_entity(concept.name, aliases=aliases, short_names=concept.short_names)
            names[concept.name] = concept.name
    for entity in paper_graph.entities:
        if entity.name not in (*names, VACANT_SEAT):
            names[entity.name] = builder.resolve_person(entity.name, home_states.get(entity.name))

    for spelling, relation, tail in facts:
        head = names[spelling]
        # Skip the paper's conflicting facts: a second party, or a second stance.
        if relation == "affiliated_to" and builder.tails[head, relation]:
            continue
        if relation in STANCES and builder.has_stance(head, tail):
            continue
        builder.add_fact(head, "held_office" if tail in OFFICES else relation, names[tail])
