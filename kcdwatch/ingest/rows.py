"""Stream the rows of a CSV, Excel or JSON file."""

import csv
import logging
import zipfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BytesIO
from itertools import chain, islice
from operator import eq
from pathlib import Path
from typing import Any

from kcdwatch import limits
from kcdwatch.errors import UsageError
from kcdwatch.ingest.columns import FIELDS
from kcdwatch.ingest.json_rows import InvalidRow, Row, parse_json_rows
from kcdwatch.io.text_file import check_size, iter_lines, read_bytes
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.urls import is_web_url

logger = logging.getLogger(__name__)

CSV_SUFFIXES = (".csv", ".tsv")
ROW_SUFFIXES = (".jsonl", ".ndjson", ".json", *CSV_SUFFIXES, ".xlsx")
# The header may be preceded by titles and empty rows.
MAX_HEADER_SEARCH_ROWS = 20
MAX_NAME_CHARACTERS = 500

# Takes the column names, and returns True if they include the column that the caller requires.
HeaderPredicate = Callable[[Iterable[str]], bool]


class MissingHeaderError(UsageError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} has no header with a 'text' column.")


def get_format_suffix(path: Path) -> str:
    """Return ".csv" for both "a.CSV" and "a.csv.gz"."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def iter_rows(path: Path, is_header: HeaderPredicate) -> Iterator[Row]:
    suffix = get_format_suffix(path)
    if suffix == ".xlsx":
        return _iter_workbook_rows(path, is_header)
    lines = iter_lines(path, limits.MAX_IMPORT_BYTES)
    if suffix in CSV_SUFFIXES:
        return parse_csv_rows(lines, path, is_header)
    return parse_json_rows(lines, is_header)


def parse_csv_rows(lines: Iterator[str], path: Path, is_header: HeaderPredicate) -> Iterator[Row]:
    csv.field_size_limit(limits.MAX_ROW_CHARACTERS)
    for header_number, line in enumerate(islice(lines, MAX_HEADER_SEARCH_ROWS), start=1):
        splits = {
            delimiter: next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            for delimiter in ",;\t|"
        }
        # Most cells first: unsplit, "article;text" would match the name "article_text".
        for delimiter, cells in sorted(splits.items(), key=lambda split: -len(split[1])):
            if header := _parse_header(cells, is_header, f"{path}, line {header_number}"):
                records = _iter_records(lines, header_number + 1, delimiter, len(header))
                advice = f"; quote text that has '{delimiter}'"
                yield from _build_rows(header, records, "line", advice)
                return
    raise MissingHeaderError(path)


def _parse_header(cells: Iterable[str], is_header: HeaderPredicate, location: str) -> list[str]:
    """Return the column names, or [] if `cells` is not the header."""
    header = list(map(normalize_text, cells))
    # A data row may have a cell such as "article" or "text".
    is_data = any(len(name) > MAX_NAME_CHARACTERS or is_web_url(name) for name in header)
    if is_data or not is_header(header):
        return []
    names = [name.lower() for name in header]
    if repeated := [name for name in (*FIELDS, "label", "fold") if names.count(name) > 1]:
        raise UsageError(f"{location}: two columns are named '{repeated[0]}'.")
    return header


def _build_rows(
    header: list[str], records: Iterable[tuple[int, list[str] | None]], unit: str, advice: str = ""
) -> Iterator[Row]:
    lowercase_header = [name.lower() for name in header]
    header = list(_number_repeated_names(header))
    for number, cells in records:
        location = f"{unit} {number}"
        if cells is None:
            reason = "unmatched quotation mark; skipped up to the next complete row"
            yield Row(location, InvalidRow(reason))
        elif any(map(str.strip, cells[len(header) :])):
            yield Row(location, InvalidRow(f"more cells than the header has{advice}"))
        elif any(map(str.strip, cells)) and not _is_repeated_header(lowercase_header, cells):
            yield Row(location, dict(zip(header, chain(cells, [""] * len(header)), strict=False)))


def _number_repeated_names(header: list[str]) -> Iterator[str]:
    """Rename a second "note" to "note.1", as pandas does, so that it does not replace the first."""
    counts = Counter[str]()
    for name in header:
        yield f"{name}.{counts[name]}" if name and counts[name] else name
        counts[name] += 1


def _is_repeated_header(header: list[str], cells: list[str]) -> bool:
    names = (normalize_text(cell[:200]).lower() for cell in cells)
    return len(cells) >= len(header) and all(map(eq, header, names))


def _iter_records(
    lines: Iterator[str], line_number: int, delimiter: str, width: int
) -> Iterator[tuple[int, list[str] | None]]:
    """Yield each record's line number and its cells, or None if its quotes are unbalanced."""
    replay_lines: deque[str] = deque()
    record_lines: list[str] = []

    def iter_source_lines() -> Iterator[str]:
        while line := replay_lines.popleft() if replay_lines else next(lines, ""):
            record_lines.append(line)
            yield line

    is_resynchronizing, last_error_line = False, 0
    while True:
        record_lines.clear()
        source = iter_source_lines()
        try:
            cells = next(
                csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except StopIteration:
            return
        except csv.Error:
            yield line_number, None
            # An unclosed quote consumes valid rows. For linear time, they are replayed only once.
            skip_count = max(1, min(last_error_line - line_number, len(record_lines)))
            replay_lines.extendleft(reversed(record_lines[skip_count:]))
            last_error_line = max(last_error_line, line_number + len(record_lines) - 1)
            line_number += skip_count
            is_resynchronizing = True
            continue
        # The lines after a malformed row may be the rest of its text.
        is_resynchronizing = is_resynchronizing and (
            len(cells) != width or _is_prose("".join(record_lines), delimiter)
        )
        if not is_resynchronizing:
            yield line_number, cells
        line_number += len(record_lines)


def _is_prose(record: str, delimiter: str) -> bool:
    """A real row has balanced quotes, or has delimiters with no space after them."""
    if quote_count := record.replace('""', "").count('"'):
        return quote_count % 2 == 1
    return delimiter not in record or f"{delimiter} " in record


def _iter_workbook_rows(path: Path, is_header: HeaderPredicate) -> Iterator[Row]:
    skipped_sheets, has_header = [], False
    for sheet_name, sheet_rows in _iter_sheets(path):
        records = enumerate(sheet_rows, start=1)
        for number, cells in islice(records, MAX_HEADER_SEARCH_ROWS):
            if header := _parse_header(cells, is_header, f"{path}, {sheet_name} row {number}"):
                has_header = True
                yield from _build_rows(header, records, f"{sheet_name} row")
                break
        else:
            skipped_sheets.append(sheet_name)
    if not has_header:
        raise MissingHeaderError(path)
    for sheet_name in skipped_sheets:
        logger.info("%s: skipped the sheet %s, which has no text column.", path, sheet_name)


def _iter_sheets(path: Path) -> Iterator[tuple[str, Iterator[list[str]]]]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    def iter_cells(sheet: Any) -> Iterator[list[str]]:
        sheet.reset_dimensions()  # Some writers record a wrong size.
        try:
            row: Sequence[object]
            for row in sheet.values:
                yield ["" if value is None else unescape(str(value)) for value in row]
        except Exception as error:
            raise UsageError(f"{path}: the sheet {sheet.title} is damaged ({error}).") from error

    content = BytesIO(read_bytes(path, limits.MAX_WORKBOOK_BYTES))
    try:
        size = sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        check_size(path, size, limits.MAX_WORKBOOK_BYTES)
        workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except UsageError:
        raise
    except Exception as error:  # openpyxl propagates the errors of its ZIP and XML parsers.
        raise UsageError(f"{path} is not an Excel workbook ({error}).") from error
    for sheet in workbook.worksheets:
        yield sheet.title, iter_cells(sheet)
