import pytest

from kcdwatch.errors import UsageError
from kcdwatch.knowledge.edits import read_overlay
from kcdwatch.knowledge.linker import Linker
from kcdwatch.knowledge.walks import describe_step, format_chain, generate_walks
from kcdwatch.presets import WalkSettings

ROE = """
[people."Jane Roe"]
aliases = ["Janie Roe"]
facts = ["is from Texas", "Was appointed by trump", "is affiliated to the Roe Caucus"]

[groups."Roe Caucus"]
facts = "is affiliated to GOP"
"""
SETTINGS = WalkSettings(hops=2, per_entity=6, importance={"from": 1.0})


def test_new_entities_are_appended(graph, apply_edits):
    edited = apply_edits(ROE).graph
    assert edited.entities[: len(graph.entities)] == graph.entities
    assert edited.triples[: len(graph.triples)] == graph.triples
    steps = range(2 * len(graph.triples), 2 * len(edited.triples), 2)
    assert sorted(format_chain(edited, [step]) for step in steps) == [
        "Donald Trump → appointed → Jane Roe",
        "Jane Roe → is affiliated to → Roe Caucus",
        "Jane Roe → is from → Texas",
        "Roe Caucus → is affiliated to → Republican Party",
    ]


def test_new_names_are_linked(apply_edits):
    edited = apply_edits(ROE + '[people."ted cruz"]\naliases = ["Cancun Ted"]').graph
    linked_entities = Linker(edited)(["Janie Roe met Cancun Ted.", "Roe left the Roe Caucus."])
    assert [[edited.entities[index].name for index in row] for row in linked_entities] == [
        ["Jane Roe", "Ted Cruz"],
        ["Jane Roe", "Roe Caucus"],
    ]


def test_only_entities_with_new_facts_get_new_walks(graph, apply_edits):
    model_walks, overlay = generate_walks(graph, SETTINGS, 0), apply_edits(ROE)
    walks = overlay.update_walks(model_walks, SETTINGS, 0)
    assert walks[: len(model_walks)] == model_walks
    starts = {
        format_chain(overlay.graph, walk).partition(" → ")[0] for walk in walks[len(model_walks) :]
    }
    assert starts == {"Jane Roe", "Roe Caucus"}


def test_existing_entity_walks_include_new_fact(graph, apply_edits):
    overlay = apply_edits('[people."Mike Johnson"]\nfacts = ["is from Texas"]')
    walks = overlay.update_walks(generate_walks(graph, SETTINGS, 0), SETTINGS, 0)
    chains = [format_chain(overlay.graph, walk) for walk in walks]
    assert any(text.startswith("Mike Johnson → is from → Texas") for text in chains)
    assert len(set(chains)) == len(chains)


def test_changed_importance_regenerates_all_walks(graph, apply_edits):
    model_walks = generate_walks(graph, SETTINGS, 0)
    assert apply_edits("importance.from = 1").update_walks(model_walks, SETTINGS, 0) == model_walks
    walks = apply_edits("importance.affiliated_to = 10").update_walks(model_walks, SETTINGS, 0)
    cruz = [walk for walk in walks if format_chain(graph, walk).startswith("Ted Cruz")]
    assert {describe_step(graph, walk[0])[1] for walk in cruz} == {"Republican Party"}


def test_identity_depends_on_content_not_formatting(graph, apply_edits):
    plain = read_overlay(None, graph).identity
    first, second = ROE.split("\n\n")
    assert apply_edits("# Nothing yet.").identity == plain
    assert apply_edits(ROE).identity.startswith(f"{plain}+")
    assert (
        apply_edits(f"\ufeff{second}\n# A note\n{first}".replace("\n", "\r\n")).identity
        == apply_edits(ROE).identity
    )
    others = (
        ROE,
        ROE.replace("Janie", "Jenny"),
        ROE.replace("Texas", "Indiana"),
        "importance.from = 2",
    )
    assert len({apply_edits(text).identity for text in others}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[people", "not valid TOML"),
        ("[entities.X]", "entities: not one of people, groups, importance."),
        ("[people.X]\nalias = []", "people.X.alias: not one of aliases, facts."),
        ('people = ["X"]', "people: should be a table"),
        ("[people.X]\nfacts = 3", "people.X.facts: should be a list of phrases"),
        ('[people."Ted Cruz"]\naliases = [" "]', "should be printable and have a letter"),
        ('[people."Ted Cruise"]\naliases = ["X"]', "needs facts. Did you mean Ted Cruz?"),
        ('[people.X]\nfacts = ["is from Texsa"]', "the graph. Did you mean Texas?"),
        ('[people.X]\nfacts = ["lives in Texas"]', "relations: is affiliated to, appointed"),
        ('[people."Ted Cruz"]\naliases = ["gop"]', "'gop' is already a name of Republican Party."),
        ('[groups.A]\nfacts = "includes B"\n[groups.B]\nfacts = "includes A"', "A: needs a fact"),
        ("importance.afiliated_to = 1", "is not a relation. Did you mean affiliated_to?"),
        ("importance.from = 1000", "less than or equal to 10"),
        ("importance.from = nan", "importance.from"),
        ('importance.from = "high"', "valid number"),
        ("#" * 1_000_001, "over the limit of 1 MB"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_error_message_includes_file_path(apply_edits, text, message):
    with pytest.raises(UsageError, match=r"edits\.toml") as caught:
        apply_edits(text)
    assert message in str(caught.value)
