"""The quotation cue: whether a paragraph contains a quotation."""

import re

# Any double quote except the inch sign matches: a multi-paragraph quotation has no closing mark.
_DOUBLE_QUOTE = re.compile(r"""[“”„«»]|``|(?<!\S)''\w|(?<!\d)"|"\w""")
# A single quote may be an apostrophe, so it must start a word that is not an elision ('90s, 'em).
_OPENING_SINGLE_QUOTE = re.compile(
    r"""(?<![\w.,!?'’])['‘](?!(?:\d\d|em|til|tis|cause|n|s)\b|\d0s)(?=[\w$#@\[…]|\.\.\.)"""
)
# A later single quote must then end a word.
_CLOSING_SINGLE_QUOTE = re.compile(r"""(?<=\S)['’](?!\w)""")


def has_quotation(paragraph: str) -> bool:
    if _DOUBLE_QUOTE.search(paragraph):
        return True
    opening = _OPENING_SINGLE_QUOTE.search(paragraph)
    return bool(opening and _CLOSING_SINGLE_QUOTE.search(paragraph, opening.end()))
