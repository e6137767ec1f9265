"""Convert the values of an imported row to plain text."""

import ast
import html
import json
import re
import warnings
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kcdwatch import limits
from kcdwatch.paragraphs.split import normalize_text, split_blocks

_MISSING_VALUES = ("NA", "N/A", "#N/A", "NaN", "nan", "NaT", "NULL", "null", "None", "<NA>")
_BLOCK_TAGS = (
    "p", "div", "br", "hr", "li", "tr", "dt", "dd", "pre", "blockquote", "section", "article",
    "figure", "header", "h1", "h2", "h3", "h4", "h5", "h6",
)  # fmt: skip
_IGNORED_TAGS = ("script", "style", "figcaption", "title", "noscript", "template", "svg", "iframe")
_OTHER_TAGS = (
    "html", "head", "body", "meta", "link", "main", "aside", "table", "ul", "ol", "img", "picture",
    "video", "a", "b", "i", "u", "em", "strong", "span", "font", "center", "small", "time",
)  # fmt: skip
_TAG_NAME = "|".join((*_BLOCK_TAGS, *_IGNORED_TAGS, *_OTHER_TAGS))
_LEADING_MARKUP = re.compile(
    rf"[\s\ufeff]*<(?:!--|!doctype|!\[CDATA\[|\?xml|(?:{_TAG_NAME})(?:\s[^<>]*)?/?>"
    # Any other element, if it has an attribute or an end tag.
    r"|[a-z][\w:-]*\s+[\w-]+=|([a-z][\w:-]*)>[^<]*</\1>)",
    re.IGNORECASE,
)
# Prose may mention a tag such as <p>, so an opening tag in the middle is not enough.
_INNER_MARKUP = re.compile(
    rf"<(?:/(?:{_TAG_NAME})>|br ?/?>|img [^<>]*src=|!--[^<>]*-->|(?<=[.!?\n]<)p>)", re.IGNORECASE
)
_ESCAPED_MARKUP = re.compile(rf"\s*&lt;(?:!--|(?:{_TAG_NAME})(?:\s|&gt;))", re.IGNORECASE)
_PARAGRAPH_MARKUP = re.compile(r"<p[\s>]|\A\s*<(?:div|article|html|!doctype)\b", re.IGNORECASE)
# As in prose, an opening tag alone is no markup.
_TITLE_MARKUP = re.compile(r"<(?:/[a-z][\w:-]*>|br ?/?>|img [^<>]*src=)", re.IGNORECASE)
_LINE_BREAK_TAG = re.compile(rf"</?(?:{'|'.join(_BLOCK_TAGS)})\b[^<>]*>", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
_CDATA = re.compile(r"\A\s*<!\[CDATA\[|\]\]>\s*\Z")
# With the semicolon only, since "&copy=1" in a URL is no character reference.
_CHARACTER_REFERENCE = re.compile(r"&(?:[a-zA-Z]{2,8}|#\d{2,7}|#[xX][\da-fA-F]{2,6});")
_LITERAL = re.compile(r"""\[\s*["'].*["']\s*\]|\{\s*["'].*\}""", re.DOTALL)


def parse_literal(value: object) -> object:
    """Return the list or dict that a table's cell holds as JSON or as pandas writes it."""
    if (
        isinstance(value, str)
        and len(value) <= limits.MAX_ARTICLE_CHARACTERS
        and _LITERAL.fullmatch(value)
    ):
        for parse in (json.loads, ast.literal_eval):
            with (
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
                warnings.catch_warnings(action="ignore"),
            ):
                return parse(value)
    return value


def decode_character_references(text: str) -> str:
    """Decode "&amp;" and "&#8217;", which remain where a tool has only removed the tags."""
    if "&" not in text:
        return text
    return normalize_text(_CHARACTER_REFERENCE.sub(lambda match: html.unescape(match[0]), text))


def get_cell_text(row: Mapping[str, Any], name: str) -> str:
    """Return the value of the column `name` as one line, or "" if it is missing."""
    value = row.get(name)
    if isinstance(value, list | dict):
        raise ValueError(f"'{name}' must be text")
    # pandas writes a missing value as NaN, which is not equal to itself.
    is_missing = value is None or value != value or value in _MISSING_VALUES
    return "" if is_missing else normalize_text(str(value))


def extract_row_title(row: Mapping[str, Any]) -> str:
    """Return the row's title without HTML tags and character references."""
    title = _CDATA.sub("", decode_character_references(get_cell_text(row, "title")))
    if _TITLE_MARKUP.search(title):
        title = _TAG.sub("", _LINE_BREAK_TAG.sub(" ", title))
    return normalize_text(title)


def get_row_text(row: Mapping[str, Any]) -> str:
    """Return the row's body. A list of paragraphs is joined with empty lines."""
    text = row.get("text")
    paragraphs = parse_literal(text)
    if isinstance(paragraphs, list) and all(isinstance(item, str) for item in paragraphs):
        return "\n\n".join(paragraphs)
    return text if isinstance(text, str) else ""


def extract_row_blocks(row: Mapping[str, Any]) -> list[str]:
    """Split the row's body, which is plain text or HTML, into blocks."""
    text = get_row_text(row)
    if not text.strip():
        raise ValueError("no text")
    if _ESCAPED_MARKUP.match(text):
        text = html.unescape(text)
    is_markup = "<" in text and (_LEADING_MARKUP.match(text) or _INNER_MARKUP.search(text))
    return _extract_markup_blocks(_CDATA.sub("", text)) if is_markup else split_blocks(text)


def _extract_markup_blocks(markup: str) -> list[str]:
    import lxml.html

    # Without paragraph elements, as in WordPress's exports, line breaks separate paragraphs.
    has_paragraph_tags = _PARAGRAPH_MARKUP.search(markup)
    markup = (" " if has_paragraph_tags else "\n").join(map(normalize_text, markup.splitlines()))
    tree = lxml.html.document_fromstring(f"<html><body>{markup}")
    for element in list(tree.iter(*_IGNORED_TAGS)):
        element.drop_tree()
    for element in tree.iter(*_BLOCK_TAGS):
        element.text, element.tail = f"\n\n{element.text or ''}", f"\n\n{element.tail or ''}"
    for element in tree.iter("td", "th"):
        element.tail = f" {element.tail or ''}"
    return split_blocks(tree.text_content())
