"""Read a file of the user's own labels, for `validate`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

from kcdwatch.errors import UsageError
from kcdwatch.ingest.cells import get_cell_text, get_row_text
from kcdwatch.ingest.columns import ColumnMapping
from kcdwatch.ingest.json_rows import InvalidRow
from kcdwatch.ingest.records import parse_text_fields
from kcdwatch.ingest.rows import ROW_SUFFIXES, MissingHeaderError, get_format_suffix, iter_rows
from kcdwatch.types import Article
from kcdwatch.urls import normalize_name

MAX_LABELLED_ROWS = 200_000
LABELLED_FIELDS = ("label", "text", "title", "url", "id", "outlet")
_LABEL_ALIASES = {"centre": "center"}
# The ratings of AllSides and Ground News, collapsed as for the default model's training.
_COLLAPSED_RATINGS = {
    f"{degree}{separator}{side}": side
    for degree in ("lean", "far")
    for separator in " -_"
    for side in ("left", "right")
}
_ARTICLE_FIELDS = {"text", "url", "id"}


@dataclass(frozen=True, slots=True)
class LabelledRow:
    """`label` is "" if the cell is empty, and `article` is None if the row has no text."""

    label: str
    article: Article | None
    url: str
    id: str
    outlet: str
    # True if the row is from `export` and still has the label that the model gave it.
    has_exported_label: bool


def normalize_label(text: str) -> str:
    # A spreadsheet or a data frame may have saved 1 as 1.0.
    label = text.strip().lower().removesuffix(".0")
    return _LABEL_ALIASES.get(label, label)


def read_labelled_rows(
    path: Path, labels: Sequence[str], columns: Mapping[str, str], label_map: Mapping[str, str]
) -> list[LabelledRow]:
    """Return the rows of `path`. Any invalid row raises UsageError.

    Args:
        labels: The model's labels.
        columns: The column name of each field in LABELLED_FIELDS that has an unusual one.
        label_map: The model's label for each of the user's labels that differs from it.
    """
    if get_format_suffix(path) not in ROW_SUFFIXES:
        raise UsageError(f"{path} must be one of: {', '.join(ROW_SUFFIXES)}.")
    parser = _RowParser(labels, columns, label_map)
    rows = []
    try:
        for location, values in islice(iter_rows(path, parser.is_header), MAX_LABELLED_ROWS + 1):
            try:
                rows.append(parser.parse_row(values))
            except ValueError as error:
                raise UsageError(f"{path}, {location}: {error}.") from error
    except MissingHeaderError as error:
        raise UsageError(f"{path} has no header with {parser.describe_columns()}.") from error
    if len(rows) > MAX_LABELLED_ROWS:
        raise UsageError(f"{path} is over the limit of {MAX_LABELLED_ROWS:,} rows.")
    if not any(row.label for row in rows):
        raise UsageError(f"{path} has no row with {parser.describe_columns()}.")
    if "label" not in columns and all(row.has_exported_label for row in rows if row.label):
        raise UsageError(
            f"{path} is an export, and its 'label' column still has the model's own labels. "
            "Name the column of your labels with --column label=NAME."
        )
    # Ids that accompany texts may be the user's own numbering, and would match unrelated articles.
    if "id" not in columns and any(row.id and row.article for row in rows):
        return [replace(row, id="") for row in rows]
    return rows


class _RowParser:
    def __init__(
        self, labels: Sequence[str], columns: Mapping[str, str], label_map: Mapping[str, str]
    ) -> None:
        if unknown_fields := [field for field in columns if field not in LABELLED_FIELDS]:
            raise UsageError(
                f"A column's field must be one of {', '.join(LABELLED_FIELDS)}: "
                f"'{unknown_fields[0]}'."
            )
        self.columns = columns
        self.mapping = ColumnMapping({"label": "label", "id": "id", **columns})
        self.labels = labels
        self.label_map = {name: side for name, side in _COLLAPSED_RATINGS.items() if side in labels}
        self.label_map |= {label: label for label in labels} | {
            normalize_label(source): normalize_label(target) for source, target in label_map.items()
        }
        if unknown_targets := set(self.label_map.values()) - set(labels):
            raise UsageError(
                f"Cannot map a label to '{min(unknown_targets)}': "
                f"the model's labels are {', '.join(labels)}."
            )

    def describe_columns(self) -> str:
        names = "".join(
            f", '{name}'" for field, name in self.columns.items() if name and field != "label"
        )
        return (
            f"'{self.columns.get('label', 'label')}'{names} and one of 'text', 'url' and 'id'. "
            "Name other columns with --column FIELD=NAME"
        )

    def is_header(self, names: Iterable[str]) -> bool:
        fields = self.mapping.resolve_columns(names).keys()
        required_fields = {"label", *(field for field, name in self.columns.items() if name)}
        return required_fields <= fields and not _ARTICLE_FIELDS.isdisjoint(fields)

    def parse_row(self, values: dict[str, Any] | InvalidRow) -> LabelledRow:
        if isinstance(values, InvalidRow):
            raise ValueError(values.reason)
        columns = self.mapping.resolve_row(values)
        fields = {field: values[name] for field, name in columns.items()}
        label_text = get_cell_text(fields, "label")
        label = self.label_map.get(normalize_label(label_text), "")
        if label_text and not label:
            raise ValueError(
                f"the label '{label_text[:40]}' is not one of the model's "
                f"({', '.join(self.labels)}). Translate it with --map '{label_text[:40]}=LABEL'"
            )
        if label and _ARTICLE_FIELDS.isdisjoint(fields):
            raise ValueError("no 'text', 'url' or 'id'. Name its column with --column FIELD=NAME")
        outlet = fields.get("outlet")
        return LabelledRow(
            label,
            parse_text_fields(fields) if label and get_row_text(fields).strip() else None,
            url=get_cell_text(fields, "url"),
            id=get_cell_text(fields, "id").removesuffix(".0"),
            outlet=normalize_name(outlet) if isinstance(outlet, str) else "",
            has_exported_label=self._has_exported_label(values, label),
        )

    def _has_exported_label(self, values: Mapping[str, Any], label: str) -> bool:
        try:
            probabilities = {name: float(values[f"p_{name}"]) for name in self.labels}
        except (KeyError, TypeError, ValueError):
            return False
        return "model" in values and probabilities.get(label) == max(probabilities.values())
