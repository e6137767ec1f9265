"""Stream objects from JSON Lines, a JSON array, or an array in an object such as `articles`."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

from kcdwatch import limits
from kcdwatch.paragraphs.split import normalize_text

ARRAY_KEYS = (
    "articles", "items", "data", "results", "stories", "posts", "docs", "rows", "records",
    "entries", "news",
)  # fmt: skip

# Streaming JSON libraries reject NaN, which pandas writes for a missing value.
_DECODER = json.JSONDecoder(strict=False)
_SEPARATOR = re.compile(r"[\s,\ufeff]*")
_ARRAY_START = re.compile(
    rf'\[|\{{.*?"(?:{"|".join(ARRAY_KEYS)})"\s*:\s*\[(?=\s*\{{)', re.DOTALL | re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class InvalidRow:
    reason: str


class Row(NamedTuple):
    # Such as "line 3".
    location: str
    # The values by column name.
    fields: dict[str, Any] | InvalidRow


def parse_json_rows(
    lines: Iterator[str], is_article: Callable[[Iterable[str]], bool]
) -> Iterator[Row]:
    """`is_article` takes an object's keys, and returns False for one that may wrap the array."""
    lines = _blank_preamble(lines)
    head: list[str] = []
    content_lines: list[str] = []
    while len(content_lines) < 2 and (line := next(lines, "")):
        head.append(line)
        content_lines += filter(None, [line.strip()])
    first, second, *_ = [*content_lines, "", ""]
    is_document = first.startswith("[") or (
        first.startswith("{")
        and (
            len(first) > limits.MAX_ROW_CHARACTERS / 2
            or first.endswith(("{", "["))
            or (second.startswith('"') and not first.endswith("}"))
        )
    )
    all_lines = chain(head, lines)
    values = _DocumentReader(all_lines).iter_values() if is_document else _decode_lines(all_lines)
    item_numbers = count(1)
    for location, value in values:
        items = _unwrap_array(value, is_article)
        for index, item in enumerate([value] if items is None else items, start=1):
            if is_document:
                yield Row(f"item {next(item_numbers)}", _parse_object(item))
            else:
                yield Row(location + f", item {index}" * bool(items), _parse_object(item))


def _blank_preamble(lines: Iterable[str]) -> Iterator[str]:
    """Blank out Markdown code fences, and comment lines before the first value."""
    is_preamble = True
    for line in lines:
        is_preamble = is_preamble and (line.isspace() or line.startswith(("#", "//", "```")))
        yield "\n" if is_preamble or (line.startswith("```") and line.rstrip() == "```") else line


def _unwrap_array(value: object, is_article: Callable[[Iterable[str]], bool]) -> list | None:
    """Return the articles in `value`, or None if it is not a container of articles."""
    if isinstance(value, dict) and not is_article(value):
        # The Guardian's and the New York Times's APIs nest the array in "response".
        children = (v for key, v in value.items() if key.lower() in (*ARRAY_KEYS, "response"))
        return next(filter(None, (_unwrap_array(child, is_article) for child in children)), None)
    is_array = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    return value if is_array else None  # type: ignore[return-value]


def _parse_object(value: object) -> dict[str, Any] | InvalidRow:
    if isinstance(value, Exception):
        return InvalidRow(f"not JSON ({getattr(value, 'msg', value)})")
    if not isinstance(value, dict):
        return InvalidRow("not a JSON object; write one object on each line")
    return {normalize_text(key): field for key, field in value.items()}


def _decode_lines(lines: Iterable[str]) -> Iterator[tuple[str, object]]:
    """Yield each line's location, and its value or the exception from decoding it."""
    for number, line in enumerate(lines, start=1):
        if line := line.strip().strip("\ufeff,"):
            try:
                yield f"line {number}", _DECODER.decode(line)
            except (ValueError, RecursionError) as error:
                yield f"line {number}", error


class _DocumentReader:
    """Decodes consecutive values. An array too large to decode at once is read item by item."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._buffer = ""
        self._offset = 0

    def iter_values(self) -> Iterator[tuple[str, object]]:
        array_start = None
        while self._skip_separators():
            if array_start and self._buffer[self._offset] == "]":
                if array_start[0] != "[":
                    return
                array_start, self._offset = None, self._offset + 1
                continue
            try:
                yield "", self._decode_value()
            except (ValueError, RecursionError) as error:
                match = None if array_start else _ARRAY_START.match(self._buffer, self._offset)
                if not match:
                    reason = getattr(error, "msg", error)
                    yield "", ValueError(f"{reason}; the rest of the file was not read")
                    return
                array_start, self._offset = match, match.end()
        if array_start:
            yield "", ValueError("the file ends inside the array")

    def _skip_separators(self) -> bool:
        """Return False at the end of the file."""
        while True:
            self._offset = _SEPARATOR.match(self._buffer, self._offset).end()  # type: ignore[union-attr]
            if self._offset < len(self._buffer):
                return True
            if not self._extend_buffer():
                return False

    def _decode_value(self) -> object:
        while True:
            try:
                value, self._offset = _DECODER.raw_decode(self._buffer, self._offset)
            except ValueError:
                is_full = len(self._buffer) - self._offset >= limits.MAX_ROW_CHARACTERS
                if is_full or not self._extend_buffer():
                    raise
            else:
                return value

    def _extend_buffer(self) -> bool:
        """At least double the unread text. Return False at the end of the file."""
        pieces = [self._buffer[self._offset :]]
        missing_count = max(len(pieces[0]), limits.MEGABYTE)
        while missing_count > 0 and (line := next(self._lines, "")):
            pieces.append(line)
            missing_count -= len(line)
        self._buffer, self._offset = "".join(pieces), 0
        return len(pieces) > 1
