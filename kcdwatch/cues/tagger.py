"""Tag parts of speech with the weights of an NLTK `PerceptronTagger`.

The output is identical to NLTK's, which is four times slower.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

_START_PADDING, _END_PADDING = ["-START-", "-START2-"], ["-END-", "-END2-"]


class Tagger:
    def __init__(self, model_json: Sequence[Any]) -> None:
        """`model_json` is NLTK's JSON form: weights, unambiguous words' tags, and all tags."""
        weights, self.unambiguous_tags, tags = model_json
        # NLTK breaks ties in favour of the alphabetically last tag.
        self.tags = sorted(tags, reverse=True)
        tag_columns = {tag: index for index, tag in enumerate(self.tags)}
        self.feature_rows = {feature: index for index, feature in enumerate(weights)}
        self.weights = np.zeros((len(weights), len(tags)))
        rows = weights.values()
        flat_indices = [
            index * len(tags) + tag_columns[tag] for index, row in enumerate(rows) for tag in row
        ]
        self.weights.flat[flat_indices] = [value for row in rows for value in row.values()]

    def __call__(self, words: Sequence[str]) -> list[tuple[str, str]]:
        context, tagged = [*_START_PADDING, *map(_normalize_word, words), *_END_PADDING], []
        previous_tag, second_previous_tag = _START_PADDING
        for index, word in enumerate(words):
            tag = self.unambiguous_tags.get(word) or self._predict_tag(
                word, context[index : index + 5], previous_tag, second_previous_tag
            )
            tagged.append((word, tag))
            previous_tag, second_previous_tag = tag, previous_tag
        return tagged

    def _predict_tag(
        self, word: str, context: list[str], previous_tag: str, second_previous_tag: str
    ) -> str:
        second_previous_word, previous_word, current_word, next_word, second_next_word = context
        features = (
            "bias",
            f"i suffix {word[-3:]}",
            f"i pref1 {word[:1]}",
            f"i-1 tag {previous_tag}",
            f"i-2 tag {second_previous_tag}",
            f"i tag+i-2 tag {previous_tag} {second_previous_tag}",
            f"i word {current_word}",
            f"i-1 tag+i word {previous_tag} {current_word}",
            f"i-1 word {previous_word}",
            f"i-1 suffix {previous_word[-3:]}",
            f"i-2 word {second_previous_word}",
            f"i+1 word {next_word}",
            f"i+1 suffix {next_word[-3:]}",
            f"i+2 word {second_next_word}",
        )
        rows = [row for row in map(self.feature_rows.get, features) if row is not None]
        return self.tags[np.add.reduce(self.weights.take(rows, 0)).argmax()]


def _normalize_word(word: str) -> str:
    if "-" in word and word[0] != "-":
        return "!HYPHEN"
    if word[:1].isdigit():
        return "!YEAR" if word.isdigit() and len(word) == 4 else "!DIGITS"
    return word.lower()
