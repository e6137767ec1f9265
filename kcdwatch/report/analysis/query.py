"""Resolve a user's filters to one model and one ArticleFilter."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import chain
from typing import Any

from sqlalchemy import Connection

from kcdwatch.bundle.manifest import HeldOutMetrics, find_model_directory, read_manifest
from kcdwatch.errors import KcdwatchError, UsageError
from kcdwatch.io.messages import MAX_SUGGESTIONS, suggest_names
from kcdwatch.report.analysis.groups import resolve_groups
from kcdwatch.store import schema
from kcdwatch.store.labels import find_stored_model
from kcdwatch.store.lookup import get_names_by_id, get_story_titles
from kcdwatch.store.outlets import find_outlets
from kcdwatch.store.search import parse_search_terms
from kcdwatch.store.selection import ArticleFilter
from kcdwatch.types import has_lean

_SHARED_COPY = {"exclude": (False, "without shared copy"), "only": (True, "shared copy only")}


@dataclass(frozen=True)
class ReportQuery:
    model: str
    labels: Sequence[str]
    trust: HeldOutMetrics | None
    # The number of training articles from each site.
    sites: Mapping[str, int]
    article_filter: ArticleFilter
    # A description of each filter other than outlets and dates.
    filters: list[str]
    # True if outlets were named one by one, and no group.
    is_detailed: bool = False

    def get_probability_columns(self, probabilities: Mapping[str, float] | None) -> dict[str, Any]:
        return {f"p_{label}": probabilities and probabilities[label] for label in self.labels}

    @property
    def has_lean(self) -> bool:
        return has_lean(self.labels)


def resolve_query(
    connection: Connection,
    aliases: Mapping[str, str],
    groups: Mapping[str, Sequence[str]],
    model: str,
    outlet: Sequence[str] | None = None,
    group: Sequence[str] | None = None,
    since: date | None = None,
    until: date | None = None,
    topic: Sequence[str] | None = None,
    entity: Sequence[str] | None = None,
    words: Sequence[str] | None = None,
    story: Sequence[int] | None = None,
    shared_copy: str = "include",
) -> ReportQuery:
    """`model` is a bundled model's name, a model directory, or a stored model's identity."""
    if since and until and since > until:
        raise UsageError(f"--since {since} is after --until {until}.")
    if stored_model := find_stored_model(connection, model):
        identity, labels, manifest_fields = (
            stored_model.identity,
            stored_model.labels,
            stored_model.manifest,
        )
    else:
        manifest = read_manifest(find_model_directory(model))
        identity, labels, manifest_fields = manifest.identity, manifest.labels, dict(manifest)
        stored_model = find_stored_model(connection, identity)
    named_outlets = find_outlets(connection, outlet, aliases) if outlet else []
    group_outlets = resolve_groups(connection, group or (), groups, aliases)
    outlets = list(dict.fromkeys(chain(named_outlets, *group_outlets.values())))
    topics, entities = (
        _resolve_topics(connection, topic or ()),
        _resolve_entities(connection, entity or ()),
    )
    terms = parse_search_terms(" ".join(words)) if words else []
    shared, shared_copy_description = _SHARED_COPY.get(shared_copy, (None, ""))
    stories = resolve_stories(connection, story or ())
    filters = [
        group_outlets and "group " + " or ".join([*group_outlets, *(outlet or ())]),
        stories and "story " + " or ".join(f"{key} '{title}'" for key, title in stories.items()),
        topics and "topic " + " or ".join(f"'{name}'" for name in topics.values()),
        entities and "mentioning " + " and ".join(entities.values()),
        terms and "containing " + " and ".join(map(str, terms)),
        shared_copy_description,
    ]
    return ReportQuery(
        identity,
        labels,
        HeldOutMetrics.model_validate(manifest_fields["trust"])
        if manifest_fields.get("trust")
        else None,
        manifest_fields.get("sites", {}),
        ArticleFilter(
            stored_model.id if stored_model else None,
            outlets,
            since,
            until,
            [*topics],
            [*entities],
            terms,
            shared,
            [*stories],
        ),
        [str(description) for description in filters if description],
        is_detailed=bool(named_outlets and not group_outlets),
    )


def resolve_stories(connection: Connection, story_ids: Sequence[int]) -> dict[int, str]:
    """Return the title of each story, or raise KcdwatchError if one does not exist."""
    titles = get_story_titles(connection, story_ids)
    if missing_ids := [story_id for story_id in story_ids if story_id not in titles]:
        raise KcdwatchError(f"No story has the id {missing_ids[0]}. 'kcdwatch stories' lists them.")
    return titles


def _resolve_topics(connection: Connection, requested_names: Sequence[str]) -> dict[int, str]:
    names_by_id = get_names_by_id(connection, schema.topics) if requested_names else {}
    return {
        name_id: names_by_id[name_id]
        for requested_name in requested_names
        for name_id in _find_matching_ids("topic", requested_name, names_by_id)
    }


def _resolve_entities(connection: Connection, requested_names: Sequence[str]) -> dict[int, str]:
    names_by_id = get_names_by_id(connection, schema.entities) if requested_names else {}
    resolved = {}
    for requested_name in requested_names:
        first_id, *other_ids = matches = _find_matching_ids("entity", requested_name, names_by_id)
        if other_ids:
            names = sorted(names_by_id[name_id] for name_id in matches)
            suffix = ", and others" * (len(names) > MAX_SUGGESTIONS)
            name_list = "; ".join(names[:MAX_SUGGESTIONS])
            raise UsageError(
                f"'{requested_name}' could be several entities: {name_list}{suffix}. Name one."
            )
        resolved[first_id] = names_by_id[first_id]
    return resolved


def _split_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _find_matching_ids(kind: str, requested_name: str, names_by_id: Mapping[int, str]) -> list[int]:
    """Return the exact match if there is one, else every name that contains all the words."""
    words = _split_words(requested_name)
    resolved = (
        [name_id for name_id, name in names_by_id.items() if name == requested_name]
        or [name_id for name_id, name in names_by_id.items() if _split_words(name) == words]
        or [
            name_id
            for name_id, name in names_by_id.items()
            if words and set(words) <= set(_split_words(name))
        ]
    )
    if resolved:
        return resolved
    names_by_word = {
        word: f"'{name}'"
        for name in names_by_id.values()
        for word in (*_split_words(name), name.casefold())
    }
    advice = (
        suggest_names(requested_name.casefold(), names_by_word)
        or "--words searches the text itself."
    )
    raise KcdwatchError(f"No classified article has the {kind} '{requested_name}'. {advice}")
