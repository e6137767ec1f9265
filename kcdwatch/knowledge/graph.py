"""The knowledge graph's schema. Field names are persisted in knowledge.json.gz."""

from kcdwatch.presets import FrozenModel


class Entity(FrozenModel):
    name: str
    # Linked wherever they occur as whole words.
    aliases: tuple[str, ...] = ()
    # Linked unless they are part of a longer name: "Trump", but not "Trump Tower".
    short_names: tuple[str, ...] = ()
    # Linked if the article has the full name, or after a title that matches no other person.
    surname: str | None = None
    # State names that are also city names. Linked if the context indicates the state.
    shared_names: tuple[str, ...] = ()
    # A state's abbreviations, linked after a party's letter or a town: "R-Ky.", "Tampa, Fla."
    abbreviations: tuple[str, ...] = ()


class Relation(FrozenModel):
    """`forward` reads from head to tail ("is from"), `backward` the other way ("is home to")."""

    name: str
    forward: str
    backward: str


class KnowledgeGraph(FrozenModel):
    source: str
    entities: tuple[Entity, ...]
    relations: tuple[Relation, ...]
    # (head, relation, tail), as indices into `entities` and `relations`.
    triples: tuple[tuple[int, int, int], ...]
    # Phrases that contain an alias but mean something else, such as "White House".
    decoys: tuple[str, ...] = ()
