import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.knowledge.graph import Entity, KnowledgeGraph
from kcdwatch.model.lexicon import Lexicon, count_terms
from kcdwatch.presets import PRESETS
from kcdwatch.training.data.corpora import TASK_LABELS, Example
from kcdwatch.training.data.slant_labels import Slant, read_slant_labels
from kcdwatch.training.lexicon.fit import fit_lexical_model
from kcdwatch.training.lexicon.synthetic_samples import read_synthetic_samples
from kcdwatch.training.lexicon.terms import TermCounts
from kcdwatch.types import ArticleText

QUOTED_WEIGHT = 0.25
CRUZ = Entity(name="Ted Cruz", aliases=("Ted Cruz",), surname="Cruz")
GRAPH = KnowledgeGraph(source="", entities=(CRUZ,), relations=(), triples=())
LEAN = {"lean": TASK_LABELS["lean"]}
TERMS = ["tax", "cut", "tax cut", "vote"]
IDF = np.array([1.0, 2.0, 3.0, 0.5])
WEIGHTS = np.random.default_rng(0).normal(size=(4, 3))


def test_quoted_terms_count_quoted_weight():
    assert count_terms('Taxes rose, "taxes fell"', QUOTED_WEIGHT) == {
        "taxes": 1 + QUOTED_WEIGHT,
        "rose": 1,
        "taxes rose": 1,
        "fell": QUOTED_WEIGHT,
        "taxes fell": QUOTED_WEIGHT,
    }


@given(
    st.lists(st.lists(st.sampled_from([*TERMS, "other", '"'])).map(" ".join), min_size=1),
    st.sampled_from([0, 0.25]),
)
def test_node_logits_sum_to_linear_model(texts, quoted_weight):
    counts = np.array(
        [sum(count_terms(text, quoted_weight).get(term, 0) for text in texts) for term in TERMS]
    )
    vector = np.log1p(counts) * IDF
    expected = vector @ WEIGHTS / (np.linalg.norm(vector) or 1)
    node_logits = Lexicon(TERMS, IDF, {"lean": WEIGHTS}, quoted_weight)(texts)["lean"]
    assert node_logits.shape == (len(texts), 3)
    assert node_logits.sum(0) == pytest.approx(expected)


def test_term_of_single_outlet_is_excluded():
    def make_example(outlet, number):
        words = ["equity", "officials", "liberty"][outlet % 3] + " report" + " hark" * (outlet == 0)
        site = f"site{outlet}"
        return Example(
            f"{site}-{number}", "lean", outlet % 3, ArticleText("", (words,)), site, site, 0, False
        )

    examples = [make_example(outlet, number) for outlet in range(30) for number in range(10)]
    lexicon = fit_lexical_model(
        TermCounts(examples, PRESETS["default"], GRAPH), examples, LEAN
    ).build_lexicon()
    assert "hark" not in lexicon.term_columns
    assert [lexicon([word])["lean"].argmax() for word in ("equity", "officials", "liberty")] == [
        0,
        1,
        2,
    ]


@pytest.fixture(scope="module")
def slant_model():
    """Every outlet has articles of each side, so outlet ratings carry no signal."""

    def make_example(outlet, side):
        words = ["zig Cruz", "zag", "zog Democrats"]
        if outlet % 2:
            words = ["far right", "plain", "illegal aliens"]
        text = ArticleText("", (words[side + 1],))
        site, slant = f"site{outlet}", Slant(2 * side, abs(side), (side,))
        return Example(f"{site} {side}", "lean", outlet % 3, text, site, site, 0, False, "", slant)

    examples = [make_example(outlet, side) for outlet in range(30) for side in (-1, 0, 1)]
    return examples, fit_lexical_model(
        TermCounts(examples, PRESETS["default"], GRAPH), examples, LEAN
    )


def compute_lean(lexical_model, text):
    left, _, right = lexical_model.build_lexicon()([text])["lean"][0]
    return right - left


def test_slant_labels_determine_lean_when_ratings_are_uninformative(slant_model):
    assert compute_lean(slant_model[1], "zig") < 0 < compute_lean(slant_model[1], "zog")


def test_listed_term_absent_from_corpus_keeps_its_prior(slant_model):
    assert (
        compute_lean(slant_model[1], "deportation machine")
        < 0
        < compute_lean(slant_model[1], "legacy media")
    )


def test_lexicon_equals_sum_of_components(slant_model):
    examples, lexical_model = slant_model
    lexicon_logits = [
        lexical_model.build_lexicon()(example.text.paragraphs)["lean"][0]
        for example in examples[:3]
    ]
    assert np.array(lexicon_logits) == pytest.approx(
        lexical_model.compute_logits(examples[:3]).sum(1), abs=0.01
    )


def test_bundled_labels_are_complete_and_balanced():
    assert {slant.side for slant in read_slant_labels().values()} == set(range(-4, 5))
    synthetic_samples = read_synthetic_samples()
    assert all(term in count_terms(term, 0) for term in synthetic_samples.terms)
    for sides in (synthetic_samples.terms, synthetic_samples.paragraphs):
        assert abs(np.mean(list(sides.values()))) < 0.05


def test_names_are_excluded_except_in_listed_epithets(slant_model):
    terms = slant_model[1].build_lexicon().term_columns
    assert not {"cruz", "zig cruz", "democrats"} & terms.keys()
    assert "corporate democrat" in terms
