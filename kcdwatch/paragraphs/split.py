"""Text into paragraphs, and paragraphs into sentences."""

import re
import unicodedata
from collections.abc import Iterator
from statistics import median

# A text's only block, or any block, above these lengths has lost its paragraph breaks.
MAX_SINGLE_BLOCK_WORDS = 150
MAX_BLOCK_WORDS = 600
# Such a block is cut at the first sentence end after this many words.
TARGET_PARAGRAPH_WORDS = 40

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff]"
)
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]]{0,3} (?=["'“‘(\[]{0,3}[A-Z0-9])""")
_ABBREVIATION = re.compile(
    r"""\b(?:[A-Z]|[ap]\.m|Mrs?|Ms|Dr|Prof|Sens?|Reps?|Gov|Gen|Lt|Col|Sgt|Capt|Adm|Maj|Rev|St|Mt|Jr
    |Sr|Inc|Corp|Co|No|vs?|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|Calif|Fla|Mass|Mich|Pa|Va)\.$""",
    re.VERBOSE,
)
_TERMINAL_PUNCTUATION = re.compile(r"""[.!?:]["'”’)\]]*$""")


def normalize_text(text: str) -> str:
    """Return `text` as one line in NFC, without invisible characters."""
    # Fast path: invisible characters, and all whitespace but the space, are unprintable.
    if text.isprintable() and "  " not in text:
        return unicodedata.normalize("NFC", text).strip(" ")
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def split_blocks(text: str) -> list[str]:
    """Split plain text at its line breaks, except those that only wrap a paragraph."""
    lines = [line.strip() for line in text.splitlines()]
    nonempty_lines = [line for line in lines if line]
    if not _is_wrapped(nonempty_lines):
        return nonempty_lines
    return [" ".join(block.split()) for block in "\n".join(lines).split("\n\n") if block.strip()]


def _is_wrapped(lines: list[str]) -> bool:
    if not lines or median(map(len, lines)) > 125:
        return False
    lowercase_start_count = sum(line[0].islower() for line in lines)
    terminated_count = sum(bool(_TERMINAL_PUNCTUATION.search(line[-5:])) for line in lines)
    return lowercase_start_count > len(lines) / 4 and terminated_count < len(lines) * 0.6


def find_sentence_spans(paragraph: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end offsets of each sentence of a normalized `paragraph`."""
    start = 0
    for end in _SENTENCE_END.finditer(paragraph):
        if not _ABBREVIATION.search(paragraph, max(0, end.start() - 6), end.end() - 1):
            yield start, end.end() - 1
            start = end.end()
    yield start, len(paragraph)


def split_long_blocks(blocks: list[str]) -> list[str]:
    """Split overlong blocks into paragraphs of about TARGET_PARAGRAPH_WORDS words."""
    limit = MAX_SINGLE_BLOCK_WORDS if len(blocks) == 1 else MAX_BLOCK_WORDS
    return [
        paragraph
        for block in blocks
        for paragraph in (_group_sentences(block) if block.count(" ") >= limit else [block])
    ]


def _group_sentences(block: str) -> Iterator[str]:
    start = word_count = quote_count = 0
    for begin, end in find_sentence_spans(block):
        word_count += block.count(" ", begin, end) + 1
        quote_count += sum(block.count(mark, begin, end) for mark in '"“”')
        # Inside a quotation, allow up to three times the target length.
        if word_count >= TARGET_PARAGRAPH_WORDS * (3 if quote_count % 2 else 1) or end == len(
            block
        ):
            yield block[start:end]
            start, word_count, quote_count = end + 1, 0, 0
