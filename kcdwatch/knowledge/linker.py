"""A rule-based offline entity linker, which replaces the paper's TagMe."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ahocorasick_rs import AhoCorasick, MatchKind

from kcdwatch.knowledge.context import TITLES, MentionContext, NamePrefix, is_headline
from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.knowledge.names import (
    COMMON_SURNAMES,
    COMMON_WORDS,
    GIVEN_NAMES,
    extract_given_name,
    fold_accents,
    is_same_given_name,
)


class Mention(NamedTuple):
    """A name in the text. With `surname` but no `entity`, the rest of the article resolves it."""

    entity: int | None
    surname: str | None = None
    title: str | None = None


# A person who is not in the graph, but shares a surname with one who is.
UNKNOWN_ENTITY = -1


class Linker:
    def __init__(self, graph: KnowledgeGraph) -> None:
        def build_index(field_name: str) -> dict[str, int]:
            entities = enumerate(graph.entities)
            return {
                fold_accents(name): entity_index
                for entity_index, entity in entities
                for name in getattr(entity, field_name)
            }

        self.aliases, self.short_names = build_index("aliases"), build_index("short_names")
        self.shared_names, self.abbreviations = (
            build_index("shared_names"),
            build_index("abbreviations"),
        )
        self.surnames = {
            entity_index: fold_accents(e.surname)
            for entity_index, e in enumerate(graph.entities)
            if e.surname
        }
        self.surname_index: dict[str, list[int]] = defaultdict(list)
        for entity_index, surname in self.surnames.items():
            self.surname_index[surname].append(entity_index)
        self.entity_given_names: dict[int, set[str]] = defaultdict(set)
        for alias, entity_index in self.aliases.items():
            if entity_index in self.surnames and " " in alias:
                self.entity_given_names[entity_index].add(extract_given_name(alias))
        self.given_names = GIVEN_NAMES.union(*self.entity_given_names.values())
        self.related_entities: dict[int, set[str]] = defaultdict(set)
        for head, _, tail in graph.triples:
            self.related_entities[head].add(graph.entities[tail].name)
        self.states = tuple(
            {graph.entities[entity_index].name for entity_index in self.abbreviations.values()}
        )

        names = {
            *self.aliases,
            *self.short_names,
            *self.surname_index,
            *map(fold_accents, graph.decoys),
        }
        # Maps each search pattern to its canonical spelling. Datelines are uppercase: "WASHINGTON".
        self.spellings = {name.upper(): name for name in names if name not in self.shared_names}
        self.spellings |= {name.capitalize(): name for name in self.aliases if name.islower()}
        self.spellings |= {name: name for name in (*names, *self.shared_names, *self.abbreviations)}
        self.automaton = AhoCorasick(sorted(self.spellings), matchkind=MatchKind.LeftmostLongest)

    def __call__(self, paragraphs: Sequence[str]) -> list[list[int]]:
        """Return the entity indices of each paragraph of one article, in order of mention."""
        mentions = [list(self._find_mentions(fold_accents(paragraph))) for paragraph in paragraphs]
        # The entities with each surname, most recently introduced last. Before any introduction, as
        # in a headline, the last one is the entity that the article introduces first.
        entities_by_surname: dict[str, list[int]] = defaultdict(list)
        for entity, surname, _ in (
            mention for paragraph_mentions in mentions for mention in paragraph_mentions
        ):
            if entity is not None and surname and entity not in entities_by_surname[surname]:
                entities_by_surname[surname].insert(0, entity)
        paragraph_entities = []
        for paragraph_mentions in mentions:
            entities = []
            for entity, surname, title in paragraph_mentions:
                if surname and entity is None:
                    entity = self._resolve_surname(surname, title, entities_by_surname[surname])
                elif surname and entity is not None:
                    entities_by_surname[surname].remove(entity)
                    entities_by_surname[surname].append(entity)
                if entity is not None and entity != UNKNOWN_ENTITY:
                    entities.append(entity)
            paragraph_entities.append(list(dict.fromkeys(entities)))
        return paragraph_entities

    def _find_mentions(self, text: str) -> Iterator[Mention]:
        headline = is_headline(text)
        for _, start, end in self.automaton.find_matches_as_indexes(text):
            context = MentionContext(text, start, end, headline)
            if context.is_whole_word() and (
                mention := self._parse_mention(text[start:end], context)
            ):
                yield mention

    def _parse_mention(self, matched_text: str, context: MentionContext) -> Mention | None:
        name = self.spellings[matched_text]
        if name in self.abbreviations and name not in self.aliases:
            return Mention(self.abbreviations[name]) if context.is_abbreviation() else None
        # Within a sentence, Conservatives and Liberals are other countries' parties.
        is_foreign_party = (
            name != matched_text and name.islower() and not context.is_capital_forced()
        )
        if is_foreign_party or context.is_namesake():
            return None
        if name in self.aliases:
            return self._resolve_alias(name, context)
        if name in self.shared_names and context.is_state_reference(self.states):
            return Mention(self.shared_names[name])
        short_name_entity = self.short_names.get(name)
        if name in self.surname_index or short_name_entity in self.surnames:
            return self._resolve_person(
                name, context, has_short_name=short_name_entity in self.surnames
            )
        if short_name_entity is None or (
            context.parse_name_prefix(self.given_names).given_names
            and not context.is_election_name()
        ):
            return None
        return Mention(short_name_entity)

    def _resolve_alias(self, name: str, context: MentionContext) -> Mention:
        entity = self.aliases[name]
        surname = self.surnames.get(entity)
        if surname and len(self.surname_index[surname]) > 1 and name.count(" ") == 1:
            # The title distinguishes President John Kennedy from Senator John Kennedy.
            title = context.parse_name_prefix(self.given_names).title
            if title and not self._filter_by_title([entity], title):
                title_match = self._match_given_name(
                    surname, NamePrefix(title, (extract_given_name(name),))
                )
                entity = entity if title_match is None else title_match
        return Mention(entity, surname)

    def _resolve_person(
        self, name: str, context: MentionContext, has_short_name: bool
    ) -> Mention | None:
        prefix = context.parse_name_prefix(self.given_names, require_known=has_short_name)
        if prefix.given_names:
            if (entity := self._match_given_name(name, prefix)) is not None:
                return Mention(entity, name)
            return (
                Mention(UNKNOWN_ENTITY, name) if prefix.given_names[0] in self.given_names else None
            )
        if prefix.title:
            holder = self._find_unique_title_holder(name, prefix.title)
            if not has_short_name and context.has_name_continuation():
                return None
            # "President Clinton" resolves now. A common surname ("Senator Brown") is resolved
            # later.
            return Mention(
                holder if has_short_name or name not in COMMON_SURNAMES else None,
                name,
                prefix.title,
            )
        if context.has_name_continuation() or (
            name in COMMON_WORDS and not context.has_person_context()
        ):
            return None
        if name in self.shared_names and context.preceding_text.endswith(
            (" in ", "In ", " to ", " from ")
        ):
            return Mention(self.short_names.get(name))
        return Mention(None, name)

    def _match_given_name(self, surname: str, prefix: NamePrefix) -> int | None:
        """Resolve a full name whose nickname, initial or middle name matches no alias."""
        for given_name in prefix.given_names:
            exact_match = self.aliases.get(f"{given_name} {surname}")
            candidates = [
                entity_index
                for entity_index in self.surname_index.get(surname, ())
                if any(
                    is_same_given_name(given_name, known_name)
                    for known_name in self.entity_given_names[entity_index]
                )
            ]
            if prefix.title:
                candidates = self._filter_by_title(candidates, prefix.title) or candidates
            elif surname in COMMON_SURNAMES:
                continue
            if candidates:
                return exact_match if exact_match in candidates else candidates[0]
        return None

    def _filter_by_title(self, people: Sequence[int], title: str) -> list[int]:
        return [
            entity_index
            for entity_index in people
            if not self.related_entities[entity_index].isdisjoint(TITLES[title])
        ]

    def _find_unique_title_holder(self, surname: str, title: str) -> int | None:
        holders = self._filter_by_title(self.surname_index.get(surname, ()), title)
        return holders[0] if len(holders) == 1 else None

    def _resolve_surname(self, name: str, title: str | None, candidates: list[int]) -> int | None:
        """Resolve a surname that has no given name, preferring the latest of `candidates`."""
        short_name_entity = self.short_names.get(name)
        if title and (holders := self._filter_by_title(candidates, title)):
            return holders[-1]
        if candidates:
            return short_name_entity if short_name_entity in candidates else candidates[-1]
        holder = self._find_unique_title_holder(name, title) if title else None
        return short_name_entity if holder is None else holder
