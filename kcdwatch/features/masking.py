"""Remove features that identify the publisher: outlet names, datelines and typography.

A model trained with these features learns the publisher instead of the content.
"""

import re
from importlib.resources import files
from itertools import islice

MASK_TEXT = "the press"

_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("“”„«»", '"')
    | dict.fromkeys("‘’‚′", "'")
    | dict.fromkeys("‐‑", "-")
    | {"…": "..."}
)
_SAME_LENGTH_TYPOGRAPHY = {old: new for old, new in _TYPOGRAPHY.items() if len(new) == 1}
_DASH = re.compile(r" ?(?:[—―]|--+) ?| [–-] ")
_DATELINE = re.compile(
    r"^(?:[A-Z][A-Z.'/ -]{2,40}(?:, [A-Z][\w. ]{1,20})? ?(?:\([\w. ]{2,30}\)(?: -)?|(?<= )-) ?"
    r"|(?:[A-Z][\w.]*,? ){0,3}\((?:[A-Z]{2,5}|Reuters|Bloomberg|\w+\.com)\)(?: -)? ?)"
    r"(?=\W?[A-Z0-9])"
)
_OUTLET_NAMES = [
    name
    for line in (files("kcdwatch") / "data" / "outlet_names.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
    for name in line.split(", ")
    if name
]
_SPELLINGS = sorted(
    {*_OUTLET_NAMES, *map(str.upper, _OUTLET_NAMES)}, key=lambda name: (-len(name), name)
)
_NON_NAME_WORDS = (
    "A|An|And|As|At|But|By|For|From|In|Of|On|To|With|When|After|The|Fake|Good|Bad|Breaking"
)
_OUTLET = re.compile(
    rf"""\b(?=[\w]*[A-Z.]|the\ [A-Z])(?:(?:[Tt]he|THE)\ )?(?:
    (?:(?!(?:{_NON_NAME_WORDS})\ )(?:St\.|[A-Z][a-z]+)[ -]){{1,2}}
    (?:Tribune|Herald|Gazette|Chronicle|Examiner|Inquirer|Dispatch|Sentinel|Courier)
    |(?:{"|".join(map(re.escape, _SPELLINGS))})
    (?:\ (?:News|NEWS|Business|Digital|Channel|Network|[Mm]agazine|Online|Media))*(?:\.com)?
    |\w+\.(?:com|org|net)
    )\b(?!\ Square)""",
    re.VERBOSE,
)


def mask_publisher(text: str) -> str:
    """Normalize typography, remove the dateline and replace outlet names with MASK_TEXT."""
    normalized_text = _DASH.sub(" - ", text.translate(_TYPOGRAPHY))
    return _OUTLET.sub(MASK_TEXT, _DATELINE.sub("", normalized_text))


def locate_in_original(original: str, masked: str, start: int, end: int) -> tuple[int, int] | None:
    """Return where `masked[start:end]` stands in `original`, or None if masking changed it."""
    normalized = original.translate(_SAME_LENGTH_TYPOGRAPHY)
    piece = masked[start:end]
    if normalized[start:end] == piece:
        return start, end
    # Masking moves text, so take the same occurrence of `piece` in both.
    occurrence = masked.count(piece, 0, start)
    match = next(islice(re.finditer(re.escape(piece), normalized), occurrence, None), None)
    return match.span() if match else None
