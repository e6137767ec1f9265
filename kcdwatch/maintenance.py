"""The API functions behind `prune`, `outlets`, `feeds`, `init`, `check-device` and `knowledge`.

See `api` for the parameters that they share.
"""

import logging
from collections.abc import Sequence
from datetime import date
from importlib.resources import files
from os import fspath
from pathlib import Path
from typing import TYPE_CHECKING

from kcdwatch import api
from kcdwatch.api import StrPath
from kcdwatch.jobs.results import OutletSummary, PruneResult
from kcdwatch.types import Device

if TYPE_CHECKING:
    from kcdwatch.jobs.check_device import DeviceComparison
    from kcdwatch.report.health import FeedHealth

logger = logging.getLogger(__name__)


def prune_database(
    database: StrPath | None = None,
    *,
    text_before: date | str | None = None,
    dry_run: bool = False,
    model: StrPath | None = None,
    config: StrPath | None = None,
) -> PruneResult:
    """Free space. With `text_before`, also delete older articles' text if `model` processed it."""
    from kcdwatch.jobs import prune

    settings = api._load_settings(database, config)
    cutoff_day = api._parse_day("text_before", text_before)
    model_name = fspath(model or settings.classify.model)
    return prune.prune_database(settings.database, model_name, cutoff_day, dry_run)


def list_outlets(
    database: StrPath | None = None, *, config: StrPath | None = None
) -> list[OutletSummary]:
    """Return each outlet with its site, former names, and numbers of articles and feeds."""
    from kcdwatch.jobs import outlets

    return outlets.list_outlets(api._load_settings(database, config))


def rename_outlet(
    database: StrPath | None, old_name: str, new_name: str, *, config: StrPath | None = None
) -> None:
    """Rename the outlet whose name or site is `old_name`."""
    from kcdwatch.jobs import outlets

    outlets.rename_outlet(api._load_settings(database, config), old_name, new_name)


def merge_outlets(
    database: StrPath | None,
    sources: str | Sequence[str],
    target: str,
    *,
    config: StrPath | None = None,
) -> None:
    """Move the articles and feeds of the outlets `sources` to `target`. This is irreversible."""
    from kcdwatch.jobs import outlets

    source_names = [sources] if isinstance(sources, str) else sources
    outlets.merge_outlets(api._load_settings(database, config), source_names, target)


# The remaining functions serve kcdwatch's own commands, and are not exported.


def get_feed_health(database: StrPath | None, *, config: StrPath | None) -> list["FeedHealth"]:
    from kcdwatch.report import health
    from kcdwatch.store.database import Database

    database_path = api._load_settings(database, config).database
    with Database(database_path, create=False) as store, store.begin_read() as connection:
        return health.get_feed_health(connection)


def write_starter_files() -> None:
    """Create feeds.txt and kcdwatch.toml in the working directory, unless they exist."""
    for name in ("feeds.txt", "kcdwatch.toml"):
        content = (files("kcdwatch") / "data" / name).read_bytes()
        try:
            with Path(name).open("xb") as file:
                file.write(content)
            logger.info("Wrote %s.", name)
        except FileExistsError:
            logger.info("Kept the %s that is already here.", name)


def check_device(
    model: StrPath | None, device: Device | None, *, config: StrPath | None
) -> "DeviceComparison":
    """Compare `device` with the CPU. Raises KcdwatchError if they differ by over the tolerance."""
    from kcdwatch.bundle.manifest import find_model_directory

    settings = api._override_classify_settings(api._load_settings(None, config), model, device)
    # Resolved first, so that a wrong name fails before PyTorch is imported.
    model_directory = find_model_directory(settings.model)

    from kcdwatch.jobs.check_device import verify_device

    return verify_device(model_directory, settings.device)


def describe_entity(name: str, model: StrPath | None, *, config: StrPath | None) -> list[str]:
    """Return lines with the aliases, facts and sample walks of the entity `name`."""
    from kcdwatch.jobs.describe_entity import describe_model_entity

    settings = api._override_classify_settings(api._load_settings(None, config), model, None)
    return describe_model_entity(settings, name)
