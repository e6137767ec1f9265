import gzip
import json

import pytest

from kcdwatch.bundle.manifest import find_model_directory
from kcdwatch.cues.tense import TenseDetector, detect_tenses, tokenize_sentences
from kcdwatch.types import TENSES

SENTENCES = {
    "present simple": ["The senator opposes the bill.", "They don’t agree.", "It is expensive."],
    "present continuous": ["Lawmakers are debating the budget.", "The bill is being rewritten."],
    "present perfect": ["The governor has signed the bill.", "We haven’t seen the report."],
    "present perfect continuous": ["Voters have been waiting for hours.", "He's been working."],
    "past simple": ["The House passed the bill.", "The law was signed.", "They didn't know."],
    "past continuous": ["Protesters were marching downtown.", "She wasn’t running for office."],
    "past perfect": ["The court had rejected the appeal.", "He had never been elected."],
    "past perfect continuous": ["They had been negotiating for months."],
    "future simple": ["Congress will vote next week.", "They won’t agree.", "We'll win."],
    "future continuous": ["The president will be speaking at noon."],
    "future perfect": ["By June the committee will have finished its work."],
    "future perfect continuous": ["By June she will have been serving for ten years."],
    "conditional simple": ["The plan would raise taxes.", "She wouldn’t say."],
    "conditional continuous": ["Without the law, they would be paying more."],
    "conditional perfect": ["A veto would have killed the bill."],
    "conditional perfect continuous": ["Otherwise they would have been working for nothing."],
    "going-to future": ["The mayor is going to resign.", "We’re not going to accept it."],
}


@pytest.fixture(scope="module")
def tense_detector():
    """A TenseDetector with the default model's tagger."""
    packed = (find_model_directory("default") / "tagger.json.gz").read_bytes()
    return TenseDetector(json.loads(gzip.decompress(packed)))


@pytest.mark.parametrize("tense", TENSES)
def test_each_tense(tense_detector, tense):
    assert [tense_detector(sentence) for sentence in SENTENCES[tense]] == [{tense}] * len(
        SENTENCES[tense]
    )


def test_paragraph_has_tenses_of_all_clauses(tense_detector):
    paragraph = "“We will appeal,” Mr. Smith said. The court has set a date."
    assert tense_detector(paragraph) == {"future simple", "past simple", "present perfect"}


@pytest.mark.parametrize(
    "paragraph", ["", "…", "The road to the White House", "They may have left."]
)
def test_no_tense(tense_detector, paragraph):
    assert tense_detector(paragraph) == set()


@pytest.mark.parametrize(
    ("tagged", "tenses"),
    [
        ("she/PRP 'd/MD left/VBN", ["past perfect"]),
        ("she/PRP 'd/MD agree/VB", ["conditional simple"]),
        ("has/VBZ she/PRP signed/VBN it/PRP", ["present perfect"]),
        ("they/PRP have/VBP all/DT left/VBN", ["present perfect"]),
        ("he/PRP 's/VBZ had/VBN enough/JJ", ["present perfect"]),
        ("she/PRP is/VBZ going/VBG to/TO Ohio/NNP", ["present continuous"]),
        ("he/PRP has/VBZ to/TO leave/VB", ["present simple"]),
        ("what/WP they/PRP had/VBD was/VBD little/JJ", ["past simple", "past simple"]),
        ("they/PRP must/MD be/VB joking/VBG", []),
    ],
)
def test_verb_groups(tagged, tenses):
    assert list(detect_tenses([word.split("/") for word in tagged.split()])) == tenses


def test_tokens_follow_penn_treebank():
    assert list(
        tokenize_sentences('Sen. Lee won’t pay $1,000. "The U.S. cannot," she’d said.')
    ) == [
        ["Sen.", "Lee", "wo", "n't", "pay", "$", "1,000", "."],
        ["``", "The", "U.S.", "can", "not", ",", "''", "she", "'d", "said", "."],
    ]
