import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.knowledge.linker import Linker


@pytest.fixture(scope="module")
def link_entities(graph):
    linker = Linker(graph)
    return lambda *paragraphs: [
        [graph.entities[index].name for index in linked_entities]
        for linked_entities in linker(paragraphs)
    ]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Ted Cruz’s bill and Trump's veto", ["Ted Cruz", "Donald Trump"]),
        ("Cruz spoke.", []),
        ("Sen. Cruz spoke.", ["Ted Cruz"]),
        ("A state Sen. Cruz spoke.", []),
        ("Sen. Young and Rep. Price met.", ["Todd Young", "Tom Price"]),
        ("Congressman Young spoke.", ["Don Young"]),
        ("He met Charles E. Schumer there.", ["Chuck Schumer"]),
        ("He met Thomas Price there.", ["Tom Price"]),
        ("The sprinter Michael Johnson ran.", []),
        ("Speaker Michael Johnson ran.", ["Mike Johnson"]),
        ("Ben Ray Lujan and J.D. Vance", ["Ben Ray Luján", "J. D. Vance"]),
        ("Robert F. Kennedy, Jr. spoke.", ["Robert F. Kennedy Jr."]),
        ("Sen. John Kennedy spoke.", ["John Kennedy"]),
        ("President John Kennedy spoke.", ["John F. Kennedy"]),
        ("President Clinton spoke.", ["Bill Clinton"]),
        ("Clinton spoke.", ["Hillary Clinton"]),
        ("Will Trump sign it?", ["Donald Trump"]),
        ("An anti-Trump rally at Trump Tower", ["Donald Trump"]),
        ("They met at Trump Tower.", []),
        ("They met Barron Trump.", []),
        ("The Trumpet and the Republicanism", []),
        ("Young voters and Price controls", []),
        ("The White House and the state Senate", []),
        (
            "The Republican-run Senate and the House",
            ["Republican Party", "Senate", "House of Representatives"],
        ),
        ("It passed the Texas Senate.", ["Texas"]),
        ("She leads the Texas Senate race.", ["Texas", "Senate"]),
        ("The University of Texas told the Texas Tribune.", []),
        ("Todd Young (R-IN) spoke.", ["Todd Young", "Indiana"]),
        ("It is made in Gary, Ind., now.", ["Indiana"]),
        ("He wrote IN capitals.", []),
        ("Conservatives object.", ["conservative values"]),
        ("Britain's ruling Conservatives object.", []),
        ("Furious Trump Slams Senate Democrats", ["Donald Trump", "Senate", "Democratic Party"]),
        ("TRUMP SLAMS SENATE DEMOCRATS", ["Donald Trump", "Senate", "Democratic Party"]),
    ],
)
def test_entities_in_single_paragraph(link_entities, text, names):
    assert link_entities(text) == [names]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Talks went on in Washington.", ["District of Columbia"]),
        ("She lives in Washington, D.C., now.", ["District of Columbia"]),
        ("Washington Gov. Bob Roe spoke.", ["Washington state"]),
        ("The state of Washington sued.", ["Washington state"]),
        ("She lives in Spokane, Washington.", ["Washington state"]),
        ("It is legal in Texas and Washington.", ["Texas", "Washington state"]),
        ("Jo Roe, D-Wash., spoke.", ["Washington state"]),
        ("George Washington refused.", ["George Washington"]),
        ("She teaches at George Washington University.", []),
        ("The actor Denzel Washington spoke.", []),
        ("The Washington Post and the Washington Examiner", []),
        ("WASHINGTON (AP) - It rained.", []),
    ],
)
def test_washington_is_disambiguated(link_entities, text, names):
    assert link_entities(text) == [names]


def test_washington_as_person_and_city_in_one_article(link_entities):
    assert link_entities(
        "George Washington won.", "Washington retired.", "His statue is in Washington."
    ) == [
        ["George Washington"],
        ["George Washington"],
        ["District of Columbia"],
    ]


def test_surname_resolves_to_most_recent_full_name(link_entities):
    linked_entities = link_entities(
        "Todd Young rose.", "Young spoke and said no.", "Don Young rose.", "Then Young left."
    )
    assert linked_entities == [["Todd Young"], ["Todd Young"], ["Don Young"], ["Don Young"]]


def test_headline_surname_resolves_from_body(link_entities):
    assert link_entities("Cruz Blocks Spending Bill", "Ted Cruz objected.") == [
        ["Ted Cruz"],
        ["Ted Cruz"],
    ]


def test_common_word_is_not_linked_after_matching_surname(link_entities):
    linked_entities = link_entities(
        "Tom Price rose.", "Price controls fail.", "Price said so.", "They met Price."
    )
    assert linked_entities == [["Tom Price"], [], ["Tom Price"], ["Tom Price"]]


def test_surname_of_unknown_person_is_not_linked(link_entities):
    assert link_entities("Ted Cruz rose.", "Nicole Cruz replied.", "Cruz left.") == [
        ["Ted Cruz"],
        [],
        [],
    ]


def test_surname_used_as_given_name_is_not_linked(link_entities):
    assert link_entities("Rand Paul rose.", "He met Paul Manafort.") == [["Rand Paul"], []]


def test_short_name_takes_precedence_over_other_people(link_entities):
    assert link_entities("Donald Trump and Melania Trump came.", "Trump spoke.")[1] == [
        "Donald Trump"
    ]
    assert link_entities("Melania Trump came.", "Trump spoke.")[1] == ["Melania Trump"]


def test_articles_do_not_affect_each_other(link_entities):
    link_entities("Ted Cruz rose.")
    assert link_entities("Cruz spoke.") == [[]]


@given(st.lists(st.lists(st.sampled_from(
    ["Sen.", "Ted", "Cruz", "Young", "Trump", "J.", "Jr.", "Washington", "R-", "Ind.", '"', ",", ""]
) | st.text(max_size=4)).map(" ".join), max_size=4))  # fmt: skip
def test_any_text_gives_distinct_entities_for_each_paragraph(link_entities, paragraphs):
    linked_entities = link_entities(*paragraphs)
    assert [len(set(names)) for names in linked_entities] == [
        len(names) for names in linked_entities
    ]
    assert len(linked_entities) == len(paragraphs)
