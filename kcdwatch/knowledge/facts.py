"""Parse the names and facts that users type, such as "is from Texas"."""

from collections.abc import Iterable, Mapping, Sequence

from kcdwatch.errors import UsageError
from kcdwatch.io.messages import suggest_names
from kcdwatch.knowledge.graph import Entity, Relation
from kcdwatch.knowledge.names import fold_accents

MAX_NAME_CHARACTERS = 200


def split_fact(relations: Sequence[Relation], fact: str) -> tuple[int, bool, str]:
    """Return the relation's index, whether its phrase is the backward one, and the name."""
    relation_by_phrase = {
        phrase: (index, is_backward)
        for index, relation in enumerate(relations)
        for phrase, is_backward in ((relation.forward, False), (relation.backward, True))
    }
    words = fact.split()
    prefixes = [" ".join(words[:length]).lower() for length in range(min(len(words) - 1, 6), 0, -1)]
    for prefix in prefixes:
        if prefix in relation_by_phrase:
            return *relation_by_phrase[prefix], " ".join(words[len(prefix.split()) :])
    choices = ", ".join(relation.forward for relation in relations)
    raise UsageError(f"'{fact}' is not a relation and then a name. The relations: {choices}.")


def format_suggestion(requested_name: str, names: Mapping[str, str]) -> str:
    """Return a sentence to append to an error, or "". `names` maps lookup keys to names."""
    suggestion = suggest_names(make_lookup_key(requested_name), names)
    return f" {suggestion}" if suggestion else ""


def make_lookup_key(name: str) -> str:
    """Normalize the case, accents, whitespace and leading "the" of `name`."""
    return " ".join(fold_accents(name).lower().split()).removeprefix("the ")


class EntityIndex:
    """Look up entity names by name or alias, ignoring case and accents."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        entities = list(entities)
        self.names = {
            make_lookup_key(alias): entity.name
            for entity in entities
            for alias in (*entity.shared_names, *entity.short_names, *entity.aliases)
        } | {make_lookup_key(entity.name): entity.name for entity in entities}

    def get_name(self, spelling: str) -> str | None:
        return self.names.get(make_lookup_key(spelling))

    def require_name(self, spelling: str) -> str:
        if name := self.get_name(spelling):
            return name
        raise UsageError(
            f"'{spelling}' is not in the graph.{format_suggestion(spelling, self.names)}"
        )

    def add_spelling(self, spelling: str, name: str) -> None:
        if (owner := self.names.setdefault(make_lookup_key(spelling), name)) != name:
            raise UsageError(f"'{spelling}' is already a name of {owner}.")
