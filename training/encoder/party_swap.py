"""Exchange the two parties and their politicians in a text.

A neutral report stays neutral under the exchange, which teaches that names alone carry no slant.
"""

import re

_PAIRS = [
    ("Democrats", "Republicans"),
    ("Democratic", "Republican"),
    ("Joe Biden", "Donald Trump"),
    ("Biden", "Trump"),
    ("Kamala Harris", "JD Vance"),
    ("Harris", "Vance"),
    ("Barack Obama", "Mitt Romney"),
    ("Obama", "Romney"),
    ("Hillary Clinton", "Ted Cruz"),
    ("Clinton", "Cruz"),
    ("Nancy Pelosi", "Paul Ryan"),
    ("Pelosi", "Ryan"),
    ("Chuck Schumer", "Mitch McConnell"),
    ("Schumer", "McConnell"),
    ("Hakeem Jeffries", "John Thune"),
    ("Jeffries", "Thune"),
    ("Gavin Newsom", "Ron DeSantis"),
    ("Newsom", "DeSantis"),
    ("Zohran Mamdani", "Pete Hegseth"),
    ("Mamdani", "Hegseth"),
    ("Bernie Sanders", "Marco Rubio"),
    ("Sanders", "Rubio"),
]
_REPLACEMENTS = {
    **dict(_PAIRS),
    **{second: first for first, second in _PAIRS},
    "Democrat": "Republican",
    "Dems": "Republicans",
    "GOP": "Democratic",
    "D": "R",
    "R": "D",
}
_NAMES = sorted((name for name in _REPLACEMENTS if len(name) > 1), key=len, reverse=True)
# A single letter is a party only before a state, as in "D-Calif."
_NAME = re.compile(rf"\b(?:(?:{'|'.join(_NAMES)})\b|[DR](?=-[A-Z]))")


def swap_parties(text: str) -> str:
    return _NAME.sub(lambda match: _REPLACEMENTS[match[0]], text)
