"""Resolve the outlet groups of the settings."""

import logging
from collections.abc import Mapping, Sequence

from sqlalchemy import Connection

from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.io.messages import suggest_names
from kcdwatch.report.analysis.phrases import format_name_list
from kcdwatch.store.outlets import find_outlets

logger = logging.getLogger(__name__)


def resolve_groups(
    connection: Connection,
    requested_names: Sequence[str],
    groups: Mapping[str, Sequence[str]],
    aliases: Mapping[str, str],
) -> dict[str, list[int]]:
    """Return the outlet ids of each requested group. A member that is not stored is skipped."""
    names_by_key = {name.casefold(): name for name in groups}
    outlet_ids = {}
    for requested_name in requested_names:
        key = requested_name.strip().casefold()
        name = requested_name if requested_name in groups else names_by_key.get(key)
        if name is None:
            advice = suggest_names(key, names_by_key) or "Define it under [groups]."
            raise UsageError(f"The settings have no group '{requested_name}'. {advice}")
        missing_names: list[str] = []
        outlet_ids[name] = find_outlets(connection, groups[name], aliases, missing_names.append)
        if not outlet_ids[name]:
            raise KcdwatchError(f"No outlet of the group '{name}' is in the database.")
        if missing_names:
            logger.warning(
                "No outlet matches these members of the group '%s': %s.",
                name,
                format_name_list(missing_names),
            )
    return outlet_ids
