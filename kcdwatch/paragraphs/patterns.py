"""Search text with slow regular expressions only where their keywords occur."""

import re
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick

# re.IGNORECASE matches "i" to the Turkish İ and ı, which casefold() turns into these.
_TURKISH_I_FORMS = ("\u0307", "ı")


class Rule(NamedTuple):
    """A verbose, case-insensitive `pattern`, each alternative of which contains a keyword."""

    pattern: str
    # In lower case, separated by "|". One that ends in "$" cannot be followed by a letter.
    keywords: str


class RuleSet:
    def __init__(self, *rules: Rule) -> None:
        regexes = [re.compile(rule.pattern, re.IGNORECASE | re.VERBOSE) for rule in rules]
        self._entries = [
            (keyword.removesuffix("$"), keyword.endswith("$"), regex)
            for rule, regex in zip(rules, regexes, strict=True)
            for keyword in (*rule.keywords.split("|"), *_TURKISH_I_FORMS)
        ]
        self._automaton = AhoCorasick([keyword for keyword, _, _ in self._entries])

    def count_matches(self, text: str) -> int:
        folded_text = text.casefold()
        try:
            hits = self._automaton.find_matches_as_indexes(folded_text, overlapping=True)
        except UnicodeEncodeError:  # A lone surrogate.
            return self.count_matches(text.encode(errors="replace").decode())
        if not hits:
            return 0
        regexes = set()
        for index, _, end in hits:
            _, is_whole_word, regex = self._entries[index]
            if not (is_whole_word and "a" <= folded_text[end : end + 1] <= "z"):
                regexes.add(regex)
        return sum(len(regex.findall(text)) for regex in regexes)
