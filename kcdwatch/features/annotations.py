"""Read names, stance and slanted phrases from the trained encoder's token logits."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from tokenizers import Encoding

from kcdwatch.model import encoder_outputs as columns

# A token is part of a phrase if the probability of either side is above this.
MIN_PHRASE_PROBABILITY = 0.2

_WORD_CHARACTER = re.compile(r"\w")


class NameSpan(NamedTuple):
    """Characters of a node's text. `entity_type` is "PER", "ORG", "LOC" or "MISC"."""

    start: int
    end: int
    entity_type: str


class PhraseSpan(NamedTuple):
    """Characters of a node's text. `slant` is p(right phrase) - p(left phrase), from -1 to 1."""

    start: int
    end: int
    slant: float


class NodeAnnotations:
    """One paragraph node's masked `text`, with the logits of each of its tokens."""

    def __init__(self, text: str, encoding: Encoding, token_logits: np.ndarray) -> None:
        self.text = text
        self._encoding = encoding
        self._logits = token_logits

    def find_names(self) -> list[NameSpan]:
        types = self._select(columns.ENTITY).argmax(1)
        return [
            NameSpan(start, end, columns.ENTITY_TYPES[types[tokens.start]])
            for tokens, start, end in self._iter_runs(types)
        ]

    def find_phrases(self) -> list[PhraseSpan]:
        probabilities = _softmax(self._select(columns.PHRASE))
        slants = probabilities[:, 2] - probabilities[:, 0]
        sides = np.sign(slants) * (abs(slants) > MIN_PHRASE_PROBABILITY)
        return [
            PhraseSpan(start, end, float(slants[tokens].mean()))
            for tokens, start, end in self._iter_runs(sides)
        ]

    def compute_stance(self, start: int, end: int) -> tuple[float, float, float]:
        """Return the probabilities of POLARITIES toward the name at `text[start:end]`."""
        first = self._encoding.char_to_token(start) or 0
        last = self._encoding.char_to_token(end - 1) or first
        negative, neutral, positive = _softmax(
            self._select(columns.STANCE)[first : last + 1].mean(0)
        ).tolist()
        return negative, neutral, positive

    def _select(self, output_columns: slice) -> np.ndarray:
        start, stop = output_columns.start, output_columns.stop
        return self._logits[:, start - columns.VECTOR_SIZE : stop - columns.VECTOR_SIZE]

    def _iter_runs(self, values: np.ndarray) -> Iterator[tuple[slice, int, int]]:
        """Yield each run of tokens with one nonzero value, and its characters in whole words."""
        if not values.any():
            return
        text, offsets, previous_end = self.text, self._encoding.offsets, 0
        bounds = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
        for first, stop in pairwise(bounds):
            if not values[first]:
                continue
            start, end = max(offsets[first][0], previous_end), offsets[stop - 1][1]
            while start < end and not _WORD_CHARACTER.match(text, start):
                start += 1
            if start >= end:
                continue
            while start > previous_end and text[start - 1].isalnum():
                start -= 1
            while end < len(text) and text[end - 1].isalnum() and text[end].isalnum():
                end += 1
            previous_end = end
            yield slice(first, stop), start, end


def _softmax(logits: np.ndarray) -> np.ndarray:
    exponentials = np.exp(logits - logits.max(-1, keepdims=True))
    return exponentials / exponentials.sum(-1, keepdims=True)
