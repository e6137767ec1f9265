"""Build a knowledge graph from sources that spell the same person's name differently."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from kcdwatch.knowledge.graph import Entity, KnowledgeGraph, Relation
from kcdwatch.knowledge.names import (
    extract_given_name,
    extract_surname,
    fold_accents,
    is_same_given_name,
)

PARTIES = {
    "Republican": "Republican Party",
    "R": "Republican Party",
    "Democrat": "Democratic Party",
    "Democratic": "Democratic Party",
    "Democratic-Farmer-Labor": "Democratic Party",
    "Independent": "independents",
    "Libertarian": "Libertarian Party",
}
STANCES = ("strongly_favor", "favor", "neutral", "oppose", "strongly_oppose")
# News articles usually omit the middle initial.
_MIDDLE_INITIAL = re.compile(r"^(\w+) [A-Z]\. (\S+)$")


class GraphBuilder:
    def __init__(self, canonical_names: Mapping[str, str]) -> None:
        self.canonical_names = canonical_names
        self.entities: dict[str, Entity] = {}
        self.tails: dict[tuple[str, str], set[str]] = defaultdict(set)
        # Maps a Biographical Directory of Congress id to an entity name.
        self.by_bioguide: dict[str, str] = {}
        self._by_last_word: dict[str, dict[str, None]] = defaultdict(dict)

    def add_entity(self, name: str, **names_by_field: Iterable[str]) -> None:
        """Create the entity `name` if it is new, and append `names_by_field` to its fields."""
        entity = self.entities.get(name) or Entity(name=name)
        self.entities[name] = entity.model_copy(
            update={
                field_name: tuple(dict.fromkeys([*getattr(entity, field_name), *names]))
                for field_name, names in names_by_field.items()
            }
        )

    def add_person(self, name: str, spellings: Sequence[str], surname: str | None = None) -> None:
        if name not in self.entities:
            self.entities[name] = Entity(name=name, surname=surname or extract_surname(name))
        self.add_entity(name, aliases=spellings)
        for spelling in spellings:
            self._by_last_word[fold_accents(extract_surname(spelling))][name] = None

    def resolve_person(self, spelling: str, state: str | None = None) -> str:
        """Return the entity name for `spelling`, adding a person if none matches."""
        spelling = self.canonical_names.get(spelling, spelling)
        given_name = extract_given_name(spelling)
        candidates = [
            name
            for name in self._by_last_word[fold_accents(extract_surname(spelling))]
            if any(
                is_same_given_name(given_name, extract_given_name(alias))
                for alias in self.entities[name].aliases
            )
            and (not state or state in (self.tails[name, "from"] or {state}))
        ]
        name = spelling if spelling in candidates or not candidates else candidates[0]
        if name not in candidates:
            name = _MIDDLE_INITIAL.sub(r"\1 \2", name)
        self.add_person(name, [name, spelling] if name not in self.entities else [spelling])
        return name

    def add_fact(self, head: str, relation: str, tail: str) -> None:
        self.tails[head, relation].add(tail)

    def has_stance(self, person: str, values: str) -> bool:
        return any(values in self.tails[person, stance] for stance in STANCES)

    def set_party(self, person: str, party: str | None) -> None:
        """Set `party` unless `person` already has one or it is not in PARTIES."""
        if party in PARTIES and not self.tails[person, "affiliated_to"]:
            self.add_fact(person, "affiliated_to", PARTIES[party])

    def build_graph(
        self, source: str, relations: Sequence[Relation], decoys: Sequence[str]
    ) -> KnowledgeGraph:
        # A shared alias belongs to the entity with that name, or else to the first one added.
        owners = {fold_accents(name): name for name in self.entities}
        for entity in self.entities.values():
            for alias in entity.aliases:
                owners.setdefault(fold_accents(alias), entity.name)
        entities = [
            entity.model_copy(
                update={
                    "aliases": tuple(
                        alias for alias in entity.aliases if owners[fold_accents(alias)] == name
                    )
                }
            )
            for name, entity in sorted(self.entities.items())
        ]
        entity_indices = {entity.name: index for index, entity in enumerate(entities)}
        relation_names = [relation.name for relation in relations]
        triples = sorted(
            (entity_indices[head], relation_names.index(relation), entity_indices[tail])
            for (head, relation), tails in self.tails.items()
            for tail in tails
        )
        return KnowledgeGraph(
            source=source,
            entities=tuple(entities),
            relations=tuple(relations),
            triples=tuple(triples),
            decoys=tuple(decoys),
        )
