"""List, rename and merge outlets."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection, func, select

from kcdwatch.config import Settings
from kcdwatch.errors import UsageError
from kcdwatch.jobs.results import OutletSummary
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.store import outlet_changes
from kcdwatch.store.database import Database
from kcdwatch.store.outlets import (
    SITE_PREFIX,
    Outlet,
    find_outlet_by_key,
    find_outlets,
    get_outlets,
    make_outlet_key,
)
from kcdwatch.store.schema import articles, feeds, outlet_aliases
from kcdwatch.types import ArticleState

logger = logging.getLogger(__name__)


def list_outlets(settings: Settings) -> list[OutletSummary]:
    with Database(settings.database, create=False) as database, database.begin_read() as connection:
        article_counts, feed_counts = (
            dict(
                connection.execute(
                    select(table.c.outlet_id, func.count()).where(condition).group_by("outlet_id")
                ).all()
            )
            for table, condition in (
                (articles, articles.c.state != ArticleState.DUPLICATE),
                (feeds, feeds.c.listed_in.is_not(None)),
            )
        )
        aliases = defaultdict(list)
        for key, outlet_id in connection.execute(select(outlet_aliases).order_by("key")):
            aliases[outlet_id].append(key)
        return [
            OutletSummary(
                outlet.name,
                outlet.site,
                article_counts.get(outlet.id, 0),
                feed_counts.get(outlet.id, 0),
                [key.removeprefix(SITE_PREFIX) for key in aliases[outlet.id] if key != outlet.key],
            )
            for outlet in sorted(get_outlets(connection), key=lambda outlet: outlet.name.casefold())
        ]


def rename_outlet(settings: Settings, old_name: str, new_name: str) -> None:
    if not (new_name := normalize_text(new_name)):
        raise UsageError("The new name is empty.")
    with (
        Database(settings.database, create=False) as database,
        database.begin_write() as connection,
    ):
        outlet = _resolve_outlet(connection, old_name, settings)
        outlet_changes.rename_outlet(connection, outlet.id, new_name)
    logger.info("Renamed %s to %s.", outlet.name, new_name)


def merge_outlets(settings: Settings, source_names: Sequence[str], target_name: str) -> None:
    with (
        Database(settings.database, create=False) as database,
        database.begin_write() as connection,
    ):
        target = _resolve_outlet(connection, target_name, settings)
        sources = dict.fromkeys(_resolve_outlet(connection, n, settings) for n in source_names)
        if target in sources:
            raise UsageError(f"Cannot merge {target.name} into itself.")
        for source in sources:
            outlet_changes.merge_outlet(connection, source.id, target.id)
        duplicate_count = outlet_changes.reconcile_outlet(connection, target.id)
    note = f" Identical texts that are now duplicates: {duplicate_count}." * bool(duplicate_count)
    logger.info("Merged %s into %s.%s", ", ".join(s.name for s in sources), target.name, note)


def _resolve_outlet(connection: Connection, name: str, settings: Settings) -> Outlet:
    """An exact name takes precedence, so that "npr.org" and "NPR" can be told apart."""
    outlets = {outlet.id: outlet for outlet in get_outlets(connection)}
    if (exact_id := find_outlet_by_key(connection, make_outlet_key(name.strip(), ""))) in outlets:
        return outlets[exact_id]
    matches = [outlets[id] for id in find_outlets(connection, [name], settings.aliases)]
    if len(matches) > 1:
        names = ", ".join(outlet.name for outlet in matches)
        raise UsageError(f"'{name}' matches several outlets: {names}. Name one.")
    return matches[0]
