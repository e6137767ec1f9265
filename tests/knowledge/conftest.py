"""A small graph with the edge cases of the real one."""

import pytest

from kcdwatch.knowledge.facts import split_fact
from kcdwatch.knowledge.graph import Entity, KnowledgeGraph, Relation
from kcdwatch.knowledge.names import extract_surname

RELATIONS = (
    Relation(name="affiliated_to", forward="is affiliated to", backward="includes"),
    Relation(name="appoint", forward="appointed", backward="was appointed by"),
    Relation(name="from", forward="is from", backward="is home to"),
    Relation(name="held_office", forward="has served as", backward="is an office held by"),
    Relation(name="is_a_member_of", forward="served in", backward="has included"),
)
NON_PERSON_ENTITIES = (
    Entity(name="Republican Party", aliases=("Republican", "Republicans", "GOP")),
    Entity(name="Democratic Party", aliases=("Democrat", "Democrats")),
    Entity(name="conservative values", aliases=("conservatives",)),
    Entity(name="president"),
    Entity(name="Senate", short_names=("Senate",)),
    Entity(name="House of Representatives", short_names=("House",)),
    Entity(name="Texas", aliases=("Texas",), abbreviations=("TX",)),
    Entity(name="Indiana", aliases=("Indiana",), abbreviations=("IN", "Ind.")),
    Entity(name="Washington state", shared_names=("Washington",), abbreviations=("Wash.",)),
    Entity(name="District of Columbia", aliases=("Washington, D.C.",), short_names=("Washington",)),
)
PEOPLE = {
    "Donald Trump": ("has served as president", "is affiliated to Republican Party"),
    "Melania Trump": ("is affiliated to Republican Party",),
    "George Washington": ("has served as president",),
    "Bill Clinton": ("has served as president", "is affiliated to Democratic Party"),
    "Hillary Clinton": ("served in Senate", "is affiliated to Democratic Party"),
    "John Kennedy": ("served in Senate", "is affiliated to Republican Party"),
    "John F. Kennedy": ("has served as president", "is affiliated to Democratic Party"),
    "Chuck Schumer": ("served in Senate", "is affiliated to Democratic Party"),
    "Ted Cruz": ("served in Senate", "is from Texas", "is affiliated to Republican Party"),
    "Todd Young": ("served in Senate", "is from Indiana", "is affiliated to Republican Party"),
    "Don Young": ("served in House of Representatives", "is affiliated to Republican Party"),
    "Tom Price": ("served in House of Representatives", "was appointed by Donald Trump"),
    "Rand Paul": ("served in Senate", "is affiliated to Republican Party"),
    "Mike Johnson": ("served in House of Representatives",),
    "Ben Ray Luján": ("served in Senate",),
    "J. D. Vance": ("served in Senate",),
    "Robert F. Kennedy Jr.": ("was appointed by Donald Trump",),
}
SHORT_NAMES = {"Donald Trump": ("Trump",), "Hillary Clinton": ("Clinton", "Hillary")}


@pytest.fixture(scope="session")
def graph():
    people = [
        Entity(
            name=name,
            aliases=(name,),
            surname=extract_surname(name),
            short_names=SHORT_NAMES.get(name, ()),
        )
        for name in PEOPLE
    ]
    names = [entity.name for entity in (*NON_PERSON_ENTITIES, *people)]
    triples = []
    for name, facts in PEOPLE.items():
        for fact in facts:
            relation, backward, other = split_fact(RELATIONS, fact)
            head, tail = (other, name) if backward else (name, other)
            triples.append((names.index(head), relation, names.index(tail)))
    return KnowledgeGraph(
        source="a test",
        entities=(*NON_PERSON_ENTITIES, *people),
        relations=RELATIONS,
        triples=tuple(triples),
        decoys=("White House", "state Senate"),
    )


@pytest.fixture
def apply_edits(graph, tmp_path):
    """Applies the text of an edits file to the graph."""
    from kcdwatch.knowledge.edits import read_overlay

    def apply(text):
        (tmp_path / "edits.toml").write_text(text, encoding="utf-8")
        return read_overlay(tmp_path / "edits.toml", graph)

    return apply
