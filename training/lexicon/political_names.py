"""Find the words that name a party or a politician.

Each side's outlets write more about the other side's politicians. A model with weights for their
names labels a neutral report on Democrats right, and one on Republicans left.
"""

import re
from collections import Counter
from collections.abc import Iterable

from kcdwatch.knowledge.graph import KnowledgeGraph

PARTIES = ("democrat", "democrats", "democratic", "dem", "dems", "republican", "republicans", "gop")
# A name that is lowercase more often than this, such as "young", is also a common word.
MAX_LOWERCASE_FRACTION = 0.1

_WORD = re.compile(r"[A-Za-z]+")


def find_political_names(graph: KnowledgeGraph, texts: Iterable[str]) -> set[str]:
    """Return the names in lowercase, with their possessive forms."""
    word_counts = Counter(word for text in texts for word in _WORD.findall(text))
    people = (entity for entity in graph.entities if entity.surname)
    name_words = {
        name_word
        for person in people
        for name in person.aliases
        for name_word in _WORD.findall(name)
    }
    names = {
        name_word.lower()
        for name_word in name_words
        if len(name_word) > 2
        and word_counts[name_word.lower()] <= MAX_LOWERCASE_FRACTION * word_counts[name_word]
    }
    return {name + suffix for name in (*names, *PARTIES) for suffix in ("", "'s")}
