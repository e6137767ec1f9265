"""Apply a user's TOML edits to a model's graph. docs/knowledge.md describes the format."""

import hashlib
import json
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError

from kcdwatch import limits
from kcdwatch.errors import UsageError
from kcdwatch.io.messages import format_validation_error
from kcdwatch.io.text_file import read_text
from kcdwatch.knowledge import walks
from kcdwatch.knowledge.facts import (
    MAX_NAME_CHARACTERS,
    EntityIndex,
    format_suggestion,
    make_lookup_key,
    split_fact,
)
from kcdwatch.knowledge.graph import Entity, KnowledgeGraph
from kcdwatch.knowledge.names import extract_surname
from kcdwatch.presets import FrozenModel, WalkSettings

# About ten thousand entities.
MAX_FILE_BYTES = limits.MEGABYTE


def _normalize_whitespace(text: str) -> str:
    normalized = " ".join(text.split())
    if not (any(map(str.isalpha, normalized)) and normalized.isprintable()):
        raise ValueError("should be printable and have a letter")
    return normalized


NameText = Annotated[
    str, Field(max_length=MAX_NAME_CHARACTERS), AfterValidator(_normalize_whitespace)
]
NameList = Annotated[
    tuple[NameText, ...],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
Importance = Annotated[float, Field(ge=-10, le=10)]


class _EntityEntry(FrozenModel):
    aliases: NameList = ()
    facts: NameList = ()


class _EditsFile(FrozenModel):
    people: dict[NameText, _EntityEntry] = Field(default_factory=dict)
    groups: dict[NameText, _EntityEntry] = Field(default_factory=dict)
    importance: dict[str, Importance] = Field(default_factory=dict)


@dataclass(frozen=True)
class GraphOverlay:
    """A model's graph with edits applied. New entities and triples are appended."""

    original: KnowledgeGraph
    graph: KnowledgeGraph
    # p(r), for the relations that the file lists.
    importance: dict[str, float] = field(default_factory=dict)
    # Indices of the entities whose entry in the file adds a fact.
    changed_entities: tuple[int, ...] = ()

    @property
    def identity(self) -> str:
        """A content hash: "3fa85f64" without edits, or "3fa85f64+9b2d41c7" with them."""
        original_hash = _hash_graph(self.original)
        if self.graph == self.original and not self.importance:
            return original_hash
        edit_hash = _hash_graph(self.graph, sorted(self.importance.items()), self.changed_entities)
        return f"{original_hash}+{edit_hash}"

    def update_walks(
        self, model_walks: list[list[int]], settings: WalkSettings, seed: int
    ) -> list[list[int]]:
        """Regenerate the walks of `changed_entities`, or of all entities if p(r) changed."""
        if any(
            settings.importance.get(name, 0) != value for name, value in self.importance.items()
        ):
            importance = settings.importance | self.importance
            return walks.generate_walks(
                self.graph, settings.model_copy(update={"importance": importance}), seed
            )
        changed_entities = set(self.changed_entities)
        unchanged_walks = [
            walk
            for walk in model_walks
            if walks.get_endpoints(self.graph, walk[0])[0] not in changed_entities
        ]
        return unchanged_walks + walks.generate_walks(
            self.graph, settings, seed, self.changed_entities
        )

    def order_new_entities(self) -> list[int]:
        """Return the new entities reachable from the original graph, in breadth-first order."""
        adjacency_list, original_count = (
            walks.build_adjacency_list(self.graph),
            len(self.original.entities),
        )
        order, visited = list(range(original_count)), set(range(original_count))
        for entity in order:
            for step in adjacency_list[entity]:
                if (neighbor := walks.get_endpoints(self.graph, step)[1]) not in visited:
                    visited.add(neighbor)
                    order.append(neighbor)
        return order[original_count:]


def read_overlay(path: Path | None, graph: KnowledgeGraph) -> GraphOverlay:
    """Apply the edits file at `path` to `graph`. With None, return an empty overlay."""
    if path is None:
        return GraphOverlay(graph, graph)
    text = read_text(path, MAX_FILE_BYTES)
    with _prefix_errors(str(path)):
        return _apply_edits(_parse_edits(text), graph)


@contextmanager
def _prefix_errors(location: str) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise UsageError(f"{location}: {error}") from error


def _parse_edits(text: str) -> _EditsFile:
    try:
        return _EditsFile.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"not valid TOML: {error}") from error
    except ValidationError as error:
        model = _EntityEntry if len(error.errors()[0]["loc"]) > 1 else _EditsFile
        table_message = 'should be a table, such as [people."Jane Doe"]'
        messages = {
            "extra_forbidden": f"not one of {', '.join(model.model_fields)}",
            "model_type": table_message,
            "dict_type": table_message,
            "tuple_type": "should be a list of phrases in quotes",
        }
        raise UsageError(f"{format_validation_error(error, messages)}.") from error


def _apply_edits(file: _EditsFile, graph: KnowledgeGraph) -> GraphOverlay:
    relations = {relation.name: relation.name for relation in graph.relations}
    for name in file.importance.keys() - relations:
        suggestion = (
            format_suggestion(name, relations) or f" The relations: {', '.join(relations)}."
        )
        raise UsageError(f"importance: '{name}' is not a relation.{suggestion}")

    # Sorted, so that the order of the file's lines changes neither results nor identity.
    entries = sorted([*file.people.items(), *file.groups.items()], key=lambda item: item[0])
    entity_index = EntityIndex(graph.entities)
    entities = {entity.name: entity for entity in graph.entities}
    for spelling, entry in entries:
        with _prefix_errors(spelling):
            entity = entities.get(entity_index.get_name(spelling) or "") or _create_entity(
                spelling, spelling in file.people, entry, entity_index
            )
            for alias in entry.aliases:
                entity_index.add_spelling(alias, entity.name)
        aliases = (*entity.aliases, *sorted(set(entry.aliases) - set(entity.aliases)))
        entities[entity.name] = entity.model_copy(update={"aliases": aliases})

    entity_indices = {name: index for index, name in enumerate(entities)}
    existing_triples, new_triples, changed_entities = set(graph.triples), set(), set()
    for spelling, entry in entries:
        subject = entity_indices[entity_index.require_name(spelling)]
        for fact in entry.facts:
            with _prefix_errors(spelling):
                relation, is_backward, name = split_fact(graph.relations, fact)
                neighbor = entity_indices[entity_index.require_name(name)]
            triple = (neighbor, relation, subject) if is_backward else (subject, relation, neighbor)
            if triple not in existing_triples:
                new_triples.add(triple)
                changed_entities.add(subject)

    update = {
        "entities": tuple(entities.values()),
        "triples": (*graph.triples, *sorted(new_triples)),
    }
    overlay = GraphOverlay(
        graph, graph.model_copy(update=update), file.importance, tuple(sorted(changed_entities))
    )
    if unreachable_entities := set(range(len(graph.entities), len(entities))) - set(
        overlay.order_new_entities()
    ):
        name = overlay.graph.entities[min(unreachable_entities)].name
        raise UsageError(f"{name}: needs a fact that leads to an entity of the model's graph.")
    return overlay


def _create_entity(
    name: str, is_person: bool, entry: _EntityEntry, entity_index: EntityIndex
) -> Entity:
    if not entry.facts:
        suggestion = format_suggestion(name, entity_index.names)
        raise UsageError(f"not in the graph, and a new entity needs facts.{suggestion}")
    entity_index.add_spelling(name, name)
    surname = extract_surname(name) if is_person and " " in make_lookup_key(name) else None
    return Entity(name=name, aliases=(name,), surname=surname)


def _hash_graph(graph: KnowledgeGraph, *extra_values: Sequence[object]) -> str:
    content = json.dumps([graph.model_dump(exclude_defaults=True), *extra_values])
    return hashlib.sha256(content.encode()).hexdigest()[:8]
