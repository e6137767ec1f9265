"""The features of one article. A pure function of its text, so a worker process can compute it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from textwrap import shorten
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from kcdwatch.types import ArticleText

# Stored centroids hold these hashes: a change to either constant needs a migration.
HASH_BUCKET_COUNT = 2**18
STEM_LENGTH = 7

MAX_BODY_CHARACTERS = 3000
MAX_TITLE_CHARACTERS = 300
FALLBACK_TITLE_CHARACTERS = 100
TITLE_WEIGHT = 5.0
# A body word's weight falls from 1 to MIN_BODY_WEIGHT, and is halfway there at this word index.
HALF_WEIGHT_INDEX = 60
MIN_BODY_WEIGHT = 0.1
TERM_FREQUENCY_EXPONENT = 0.6

_WORD = re.compile(r"[^\W_]{2,}")
_BODY_WEIGHTS = MIN_BODY_WEIGHT + (1 - MIN_BODY_WEIGHT) / (
    1 + np.arange(MAX_BODY_CHARACTERS) / HALF_WEIGHT_INDEX
)


@dataclass(frozen=True, slots=True)
class StoryFeatures:
    # The headline or, without one, the start of the body.
    title: str
    # Distinct hashed stems, and the damped, position-weighted frequency of each.
    terms: NDArray[np.uint32]
    frequencies: NDArray[np.float32]
    # The distinct hashed stems of `title`.
    title_terms: list[int]
    embedding: NDArray[np.float32] | None = None


def split_words(text: str) -> list[str]:
    return _WORD.findall(text)


def stem_word(word: str) -> str:
    word = word.lower()
    return (word.removesuffix("s") if len(word) > 3 else word)[:STEM_LENGTH]


def hash_stem(stem: str) -> int:
    return crc32(stem.encode()) % HASH_BUCKET_COUNT


@lru_cache(maxsize=100_000)
def _hash_word(word: str) -> int:
    return hash_stem(stem_word(word))


def hash_title(title: str) -> list[int]:
    """Return the distinct terms of `title`."""
    return sorted(set(map(_hash_word, split_words(title[:MAX_TITLE_CHARACTERS]))))


def extract_features(text: ArticleText, embedding: Sequence[float] | None = None) -> StoryFeatures:
    body = " ".join(text.paragraphs)[:MAX_BODY_CHARACTERS]
    title_words, body_words = split_words(text.title[:MAX_TITLE_CHARACTERS]), split_words(body)
    hashes = np.fromiter(map(_hash_word, title_words + body_words), np.uint32)
    weights = np.concatenate(
        [np.full(len(title_words), TITLE_WEIGHT), _BODY_WEIGHTS[: len(body_words)]]
    )
    terms, term_indices = np.unique(hashes, return_inverse=True)
    frequencies = np.bincount(term_indices, weights) ** TERM_FREQUENCY_EXPONENT
    title = text.title or shorten(body, FALLBACK_TITLE_CHARACTERS, placeholder="…")
    return StoryFeatures(
        title,
        terms,
        frequencies.astype(np.float32),
        hash_title(title),
        None if embedding is None else np.array(embedding, np.float32),
    )
