"""Free space in the database."""

from dataclasses import asdict
from datetime import date
from pathlib import Path

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.jobs.results import PruneResult
from kcdwatch.store import pruning
from kcdwatch.store.database import Database
from kcdwatch.store.labels import find_stored_model


def prune_database(
    database_path: Path, model: str, text_before: date | None, dry_run: bool
) -> PruneResult:
    """Delete what is prunable, unless `dry_run`. Text that `model` has not processed is kept."""
    with Database(database_path, create=False) as database:
        with database.begin_read() as connection:
            if text_before and not find_stored_model(connection, model):
                model = read_manifest(find_model_directory(model)).identity
            estimate = pruning.estimate_prunable(connection, model, text_before)
        if not dry_run:
            with database.begin_write() as connection:
                pruning.delete_prunable(connection, model, text_before)
            database.vacuum()
    return PruneResult(model, **asdict(estimate))
