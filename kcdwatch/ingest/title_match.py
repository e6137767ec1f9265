"""Agreement between a title and a text, as evidence that the text is the title's story."""

import re

# A text with a smaller fraction of a title's stems is about something else.
MIN_TITLE_COVERAGE = 0.34
# A title with fewer stems is no evidence against a text.
MIN_TITLE_STEMS = 3


def tokenize_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def get_stems(text: str) -> set[str]:
    return {word[:5] for word in tokenize_words(text) if len(word) > 3}


def compute_coverage(title_stems: set[str], text: str) -> float:
    """Return the fraction of `title_stems` that `text` has, or 0 if there are none."""
    return len(title_stems & get_stems(text)) / len(title_stems) if title_stems else 0
