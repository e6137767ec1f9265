"""Parse people's names, and normalize their spellings."""

import re
import unicodedata


def make_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NICKNAMES = """
Abraham Abe|Albert Al|Alexander Alex|Andrew Andy Drew|Anthony Tony|Ashton Ash|Benjamin Ben
Bernard Bernie|Bradley Brad|Charles Charlie Chuck|Christopher Chris|Cynthia Cindy|Daniel Dan Danny
David Dave|Deborah Debra Deb Debbie|Dennis Denny|Donald Don|Douglas Doug|Edward Ed Eddie Ted
Elizabeth Liz Betsy Beth|Frederick Fred|Gerald Gerry Jerry|Gilbert Gil|Gregory Greg|Harold Hal
Jacob Jack Jake|James Jim Jimmy|Jeffrey Jefferson Jeff|Jennifer Jen|Jerome Jay|Jerrold Jerry
Jesus Chuy|Jonathan Jon|Joseph Joe|Joshua Josh|Katherine Kathleen Kathy Kate Katie|Kenneth Ken
Lawrence Larry|Louis Luis Lou|Margaret Maggie|Martin Marty|Matthew Matt|Michael Mike
Nicholas Nick|Patrick Pat|Peter Pete|Philip Phillip Phil|Randall Randy|Raymond Ray
Richard Rich Rick Dick|Robert Bob Bobby Rob|Rodney Rod|Ronald Ron|Russell Russ|Samuel Sam
Sander Sandy|Stephen Steven Steve|Theodore Ted Teddy|Thomas Tom Thom Tommy|Timothy Tim
William Bill Billy Will
"""
_NICKNAME_GROUPS = [row.split() for line in _NICKNAMES.splitlines() for row in line.split("|")]
_EQUIVALENT_NAMES = {
    (first, second) for group in _NICKNAME_GROUPS for first in group for second in group
}

# Given names of relatives and namesakes, which may not occur in the graph.
GIVEN_NAMES = make_word_set(_NICKNAMES.replace("|", " ")) | make_word_set(
    """Alice Amanda Andrea Angela Ashley Barron Beau Caroline Casey Catherine Christine
    Elaine Emily Emma Hannah Heather Helen Ivana Jane Jessica Julie Justin Kai Kimberly Kyle Lauren
    Malia Maryanne Megan Meghan Melissa Natalie Neil Nicole Olivia Rachel Rebecca Sasha Sharon
    Tagg Tiffany Tyler Usha Vanessa"""
)
# Surnames so common that an inexact match of a full name is probably another person.
COMMON_SURNAMES = make_word_set(
    """Adams Allen Anderson Baker Bell Brown Campbell Carter Clark Cohen Collins Cook Cooper Davis
    Edwards Evans Garcia Gonzalez Graham Gray Green Hall Harris Hill Jackson James Johnson Jones
    Kelly Kennedy Kim King Lee Lewis Martin Miller Mitchell Moore Murphy Murray Nelson Phillips Reed
    Roberts Robinson Rogers Ross Ryan Scott Smith Stewart Sullivan Taylor Thomas Thompson Turner
    Walker Walsh Ward White Williams Wilson Wright Young"""
)
# Surnames that are also common words, and so are ambiguous at a sentence start or in a headline.
COMMON_WORDS = make_word_set(
    """Bacon Banks Bass Bean Bishop Black Blunt Booker Brown Buck Bush Case Castor Cloud Cook Cotton
    Crane Crow Deal Dean Fine Flake Flood Foster Fry Fudge Gates Golden Good Grant Graves Gray Green
    Guest Hall Harder Hatch Heck Hill Holder Holding Hunt Hunter Hurt Jewell Justice Kind King Lake
    Lamb Lance Little Long Love Mace Marshall Mast Mills Moody Page Porter Power Price Reed Rice
    Ridge Rose Rounds Rush Salmon Self Sessions Slaughter Small Snow Steel Stone Strange Strong
    Walker Waters West White Wild Wolf Young"""
)

_SUFFIXES = ("Jr", "Jr.", "Sr", "Sr.", "II", "III", "IV")
_PARTICLES = ("de", "van", "Van", "von")
_COMBINING_MARKS = re.compile("[\u0300-\u036f]")
_QUOTE_TRANSLATION = str.maketrans("‘’“”‐‑", "''\"\"--")
_SUFFIX_PUNCTUATION = re.compile(r",? ([JS]r)\b\.?")
_BETWEEN_INITIALS = re.compile(r"\. (?<=\b[A-Z]\. )(?=[A-Z]\.)")


def fold_accents(text: str) -> str:
    """Remove accents, curly quotes, the punctuation around "Jr." and the space in "J. D."."""
    if not text.isascii():
        text = _COMBINING_MARKS.sub("", unicodedata.normalize("NFKD", text)).translate(
            _QUOTE_TRANSLATION
        )
    if " Jr" in text or " Sr" in text:
        text = _SUFFIX_PUNCTUATION.sub(r" \1", text)
    return _BETWEEN_INITIALS.sub(".", text)


def extract_given_name(name: str) -> str:
    return fold_accents(name).split()[0]


def extract_surname(name: str) -> str:
    words = [word.rstrip(",") for word in name.split() if word not in _SUFFIXES] or [name]
    return " ".join(words[-2:]) if len(words) > 2 and words[-2] in _PARTICLES else words[-1]


def is_same_given_name(first: str, second: str) -> bool:
    return first.replace(".", "") == second.replace(".", "") or (first, second) in _EQUIVALENT_NAMES
