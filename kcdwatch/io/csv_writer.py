"""Write CSV in which untrusted text cannot act as a formula or a terminal escape."""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from kcdwatch.io.terminal import strip_control_characters

Record = Mapping[str, Any]

# Text that already starts with an apostrophe is escaped too, so that escaping is reversible.
_FORMULA_START = re.compile(r"[\s']*[=+@-]")


def write_rows(header: Sequence[str], records: Iterable[Record], stream: TextIO) -> None:
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow(map(_escape_cell, header))
    writer.writerows([_escape_cell(record[field]) for field in header] for record in records)


def _escape_cell(value: object) -> object:
    if isinstance(value, dict):
        return json.dumps(value)
    if isinstance(value, list):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    text = "\n".join(map(strip_control_characters, value.split("\n")))
    return f"'{text}" if _FORMULA_START.match(text) else text


def unescape_cell(text: str) -> str:
    """Remove the apostrophe that `write_rows` puts before text that starts like a formula."""
    return text.removeprefix("'") if _FORMULA_START.match(text) else text
