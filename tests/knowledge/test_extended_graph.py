from importlib.resources import files

import pytest

from kcdwatch.knowledge.facts import EntityIndex
from kcdwatch.knowledge.linker import Linker
from kcdwatch.knowledge.walks import build_adjacency_list, describe_step
from kcdwatch.training.graph.extended_graph import compile_extended_graph
from kcdwatch.training.graph.paper_graph import compile_paper_graph


@pytest.fixture(scope="module")
def extended_graph(public_data):
    return compile_extended_graph(public_data)


@pytest.fixture(scope="module")
def facts(extended_graph):
    return {
        entity.name: {" ".join(describe_step(extended_graph, step)) for step in steps}
        for entity, steps in zip(
            extended_graph.entities, build_adjacency_list(extended_graph), strict=True
        )
    }


def test_paper_graph_matches_published_counts(public_data):
    paper = compile_paper_graph(public_data / "knowledge/USPoliticalKG.data")
    assert (len(paper.entities), len(paper.relations), len(paper.triples)) == (1071, 10, 6591)


def test_names_and_phrases_are_unique_and_every_entity_has_a_fact(extended_graph, facts):
    phrases = [phrase for r in extended_graph.relations for phrase in (r.forward, r.backward)]
    assert len(set(phrases)) == len(phrases)
    assert 1500 < len(facts) == len(extended_graph.entities) <= 2500
    assert all(facts.values())


@pytest.mark.parametrize(
    ("name", "fact"),
    [
        ("Chuck Schumer", "strongly favors liberal values"),
        ("Chuck Schumer", "has a liberal voting record"),
        ("Chuck Grassley", "has led Senate Judiciary Committee"),
        ("JD Vance", "has served as vice president"),
        ("JD Vance", "is from Ohio"),
        ("Marco Rubio", "has led State Department"),
        ("Wes Moore", "has served as governor"),
        ("Eric Holder", "was appointed by Barack Obama"),
        ("Ketanji Brown Jackson", "served in Supreme Court"),
        ("Mike Rogers", "is from Alabama"),
        ("Mike Rogers (Michigan)", "is from Michigan"),
    ],
)
def test_facts_from_each_source(facts, name, fact):
    assert fact in facts[name]


def test_duplicate_people_in_paper_graph_are_merged(extended_graph, facts):
    directory = EntityIndex(extended_graph.entities)
    assert directory.require_name("Charles Schumer") == "Chuck Schumer"
    assert directory.require_name("Bernard Sanders") == "Bernie Sanders"
    assert "Catherine Cortez" not in facts
    assert "is affiliated to Republican Party" not in facts["Catherine Cortez Masto"]


def test_no_person_has_two_parties(facts):
    both = {"is affiliated to Republican Party", "is affiliated to Democratic Party"}
    assert [name for name in facts if both <= facts[name]] == []


def test_no_outlet_is_linked(extended_graph):
    lines = (files("kcdwatch") / "data" / "outlet_names.txt").read_text("utf-8").splitlines()
    outlets = [name for line in lines if not line.startswith("#") for name in line.split(", ")]
    linker = Linker(extended_graph)
    assert len(outlets) > 100
    assert [name for name in outlets if linker([f"She told {name} so."]) != [[]]] == []
