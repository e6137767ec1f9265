"""The public functions behind `validate`, `panel` and `coverage`. See `api` for the parameters."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kcdwatch import api
from kcdwatch.api import ReportFilters, StrPath, TrendUnit
from kcdwatch.types import Device

if TYPE_CHECKING:
    from kcdwatch.report.research_types import Panel, Validation


def validate_model(
    database: StrPath | None,
    path: StrPath,
    *,
    model: StrPath | None = None,
    device: Device | None = None,
    columns: Mapping[str, str] | None = None,
    label_map: Mapping[str, str] | None = None,
    config: StrPath | None = None,
) -> "Validation":
    """Score `model` on the labelled file at `path`. Nothing is trained or stored.

    Args:
        database: Read only for rows that have a `url` or an `id` and no text.
        columns: The column name for `label`, `text`, `title`, `url`, `id` or `outlet`.
        label_map: The model's label for each of the file's labels that differs from it.
    """
    from kcdwatch.bundle.manifest import find_model_directory, read_manifest
    from kcdwatch.ingest.labelled_rows import read_labelled_rows
    from kcdwatch.jobs.label_pairs import pair_labels
    from kcdwatch.report.analysis.agreement import compute_validation

    settings = api._load_settings(database, config)
    classify_settings = api._override_classify_settings(settings, model, device)
    manifest = read_manifest(find_model_directory(classify_settings.model))
    rows = read_labelled_rows(
        Path(path).expanduser(), manifest.labels, columns or {}, label_map or {}
    )
    pairs, unscored = pair_labels(rows, settings.database, classify_settings, manifest)
    return compute_validation(pairs, manifest.labels, manifest.identity, unscored)


def build_panel(
    database: StrPath | None = None,
    *,
    by: TrendUnit | None = None,
    min_articles: int = 0,
    config: StrPath | None = None,
    **filters: Unpack[ReportFilters],
) -> "Panel":
    """Compute a row for every outlet in every period of length `by`, including empty ones.

    With a `words`, `entity`, `topic` or `story` filter, a row has the matching share of the output.
    """
    from kcdwatch.report.analysis.panel import compute_panel

    api._check_choice("by", by, TrendUnit)
    with api.open_query(database, config=config, **filters) as (connection, query):
        return compute_panel(connection, query, by, min_articles)
