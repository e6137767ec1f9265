"""Read a file's records. `ingest.records` turns them into articles, possibly in a worker."""

import logging
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from kcdwatch import limits
from kcdwatch.errors import UsageError
from kcdwatch.ingest.columns import ColumnMapping
from kcdwatch.ingest.dates import DATE_ORDERS, has_numeric_date, infer_date_orders
from kcdwatch.ingest.discovery import PAGE_SUFFIXES
from kcdwatch.ingest.json_rows import InvalidRow
from kcdwatch.ingest.records import SourceRecord
from kcdwatch.ingest.rows import (
    CSV_SUFFIXES,
    MissingHeaderError,
    get_format_suffix,
    iter_rows,
)
from kcdwatch.io.text_file import read_bytes, read_text
from kcdwatch.types import DateOrder

logger = logging.getLogger(__name__)

_COLUMN_ADVICE = "Name the column with --column text=NAME."


def iter_records(
    path: Path, mapping: ColumnMapping, date_order: DateOrder | None
) -> Iterator[SourceRecord]:
    """Yield the records of `path`. An error that ends the file is raised as UsageError."""
    suffix = get_format_suffix(path)
    if suffix in PAGE_SUFFIXES:
        yield SourceRecord(str(path), html=read_bytes(path, limits.MAX_PAGE_BYTES))
    elif suffix == ".txt":
        yield SourceRecord(str(path), {"text": read_text(path, limits.MAX_PAGE_BYTES)})
    else:
        try:
            yield from _iter_row_records(path, mapping, date_order)
        except MissingHeaderError as error:
            raise UsageError(f"{error} {_COLUMN_ADVICE}") from error


def _iter_row_records(
    path: Path, mapping: ColumnMapping, date_order: DateOrder | None
) -> Iterator[SourceRecord]:
    def iter_values(field: str) -> Iterator[object]:
        for _, values in iter_rows(path, mapping.has_text_column):
            if isinstance(values, dict) and field in (columns := mapping.resolve_columns(values)):
                yield values[columns[field]]

    @cache
    def get_date_orders() -> frozenset[str]:
        """Read the file a second time, which only numeric dates such as 03/04/2024 require."""
        if date_order:
            return frozenset([date_order])
        return infer_date_orders(map(str, iter_values("published")))

    for field, name in mapping.overrides.items():
        if name and not any(True for _ in iter_values(field)):
            raise UsageError(f"{path} has no column named '{name}'.")
    is_escaped = get_format_suffix(path) in (*CSV_SUFFIXES, ".xlsx")
    logged_columns: set[tuple[str, str]] = set()
    for location, values in iter_rows(path, mapping.has_text_column):
        location = f"{path}, {location}"
        if isinstance(values, InvalidRow):
            yield SourceRecord(location, error=values.reason)
            continue
        columns = mapping.resolve_row(values)
        if "text" not in columns:
            yield SourceRecord(location, error=f"no text. {_COLUMN_ADVICE}")
            continue
        if new_columns := [pair for pair in columns.items() if pair not in logged_columns]:
            logged_columns.update(new_columns)
            _log_columns(path, new_columns)
        fields = {field: values.pop(name) for field, name in columns.items()}
        values.pop("", None)
        needs_order = has_numeric_date(str(fields.get("published")))
        date_orders = get_date_orders() if needs_order else DATE_ORDERS
        yield SourceRecord(location, fields, values, date_orders, is_escaped)


def _log_columns(path: Path, columns: list[tuple[str, str]]) -> None:
    descriptions = [
        f"'{name}' as {field}"
        for field, name in columns
        if name.lower() not in (field, "paragraphs")
    ]
    if descriptions:
        logger.info("%s: reading %s.", path, ", ".join(descriptions))
