"""The tense cue: classify a paragraph's verb groups into the 17 tenses."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from kcdwatch.cues.tagger import Tagger
from kcdwatch.paragraphs.split import find_sentence_spans

TaggedWords = Sequence[tuple[str, str]]

# Penn Treebank tokens, which the tagger was trained on: "won't" is "wo" and "n't".
_TOKEN = re.compile(
    r"""(?:[A-Za-z]\.){2,}|\b(?:Mrs?|Ms|Dr|Sen|Rep|Gov)\.|\d+(?:[.,:]\d+)+|\w+(?=n't\b)|n't\b
    |\b[Cc]an(?=not\b)|'(?:s|re|ve|ll|d|m)\b|\w+(?:-\w+)*|``|''|--|\S""",
    re.VERBOSE,
)
_QUOTE_TRANSLATION = str.maketrans(
    {"’": "'", "‘": "'", "“": " `` ", "”": " '' ", '"': " '' ", "—": " -- "}
)
_OPENING_QUOTE = re.compile(r'(?<!\S)"')

_BE = {"be", "been", "being", "am", "is", "are", "was", "were", "'m", "'re", "'s"}
_HAVE = {"have", "has", "had", "'ve", "'d"}
_DO = {"do", "does", "did"}
_MODAL_TIME = {"will": "future", "wo": "future", "'ll": "future", "shall": "future"} | {
    "would": "conditional",
    "'d": "conditional",
}
# Like adverbs, these can occur inside a verb group: "they have all left".
_QUANTIFIERS = {"all", "both", "each"}
_FINITE_TIME = {"VBD": "past", "VBP": "present", "VBZ": "present"}


def tokenize_sentences(paragraph: str) -> Iterator[list[str]]:
    for start, end in find_sentence_spans(paragraph):
        yield _TOKEN.findall(
            _OPENING_QUOTE.sub("“", paragraph[start:end]).translate(_QUOTE_TRANSLATION)
        )


class TenseDetector:
    def __init__(self, tagger: Sequence[Any]) -> None:
        self.tagger = Tagger(tagger)

    def __call__(self, paragraph: str) -> frozenset[str]:
        return frozenset(
            tense
            for sentence in tokenize_sentences(paragraph)
            for tense in detect_tenses(self.tagger(sentence))
        )


def detect_tenses(sentence: TaggedWords) -> Iterator[str]:
    """Yield the tense of each finite verb group. Modals such as "can" and "must" have none."""
    words = [
        (word.lower(), tag)
        for word, tag in sentence
        if not tag.startswith("RB") and word not in _QUANTIFIERS
    ]
    index = 0
    while index < len(words):
        if words[index][1] != "MD" and words[index][1] not in _FINITE_TIME:
            index += 1
            continue
        group, index = _read_verb_group(words, index)
        if tense := _classify_tense(group, [tag for _, tag in words[index : index + 2]]):
            yield tense


def _read_verb_group(words: TaggedWords, index: int) -> tuple[TaggedWords, int]:
    """Return the finite verb at `index` with the verbs that it governs, and the next index."""
    group = [words[index]]
    index += 1
    # In a question the subject follows the auxiliary: "has she signed".
    if (
        index + 1 < len(words)
        and words[index][1] == "PRP"
        and _is_governing(group[0], words[index + 1])
    ):
        index += 1
    while index < len(words) and _is_governing(group[-1], words[index]):
        group.append(words[index])
        index += 1
    return group, index


def _is_governing(auxiliary: tuple[str, str], verb: tuple[str, str]) -> bool:
    (word, tag), (next_word, next_tag) = auxiliary, verb
    # Taggers confuse the participle with the past, and the infinitive with the present.
    is_participle = next_tag in ("VBN", "VBD") and next_word not in ("was", "were")
    return (
        ((tag == "MD" or word in _DO) and next_tag in ("VB", "VBP"))
        or (word in _HAVE and is_participle)
        or (word in _BE and (is_participle or next_tag == "VBG"))
    )


def _classify_tense(group: TaggedWords, tags_after: list[str]) -> str | None:
    verb_pairs = [(word, verb, tag) for (word, _), (verb, tag) in pairwise(group)]
    perfect = any(
        (word in _HAVE and tag in ("VBN", "VBD")) or (word == "'s" and verb in ("been", "had"))
        for word, verb, tag in verb_pairs
    )
    continuous = any(word in _BE and tag == "VBG" for word, _, tag in verb_pairs)
    if continuous and group[-1][0] == "going" and tags_after == ["TO", "VB"]:
        return "going-to future"
    word, tag = group[0]
    if word == "'d" and verb_pairs and verb_pairs[0][2] in ("VBN", "VBD"):
        time: str | None = "past"
    else:
        time = _MODAL_TIME.get(word) if tag == "MD" else _FINITE_TIME[tag]
    aspect = " ".join(["perfect"] * perfect + ["continuous"] * continuous) or "simple"
    return time and f"{time} {aspect}"
