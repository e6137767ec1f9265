"""Read the model-written facts in supplement.toml, whose header describes its format."""

import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kcdwatch.knowledge.facts import split_fact
from kcdwatch.knowledge.graph import Relation
from kcdwatch.training.graph.builder import GraphBuilder


def read_supplement() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def add_groups(
    builder: GraphBuilder, groups: Sequence[dict[str, list[str]]], relations: Sequence[Relation]
) -> None:
    for group in groups:
        for section in ("people", "things"):
            for line in group.get(section, ()):
                names, *facts = line.split("; ")
                name = _add_entity(builder, names.split(" | "), is_person=section == "people")
                for fact in (*facts, *group.get("facts", ())):
                    relation, is_backward, other_name = split_fact(relations, fact)
                    head, tail = (other_name, name) if is_backward else (name, other_name)
                    builder.add_fact(head, relations[relation].name, tail)


def _add_entity(builder: GraphBuilder, names: list[str], is_person: bool) -> str:
    name = names[0]
    short_names = [alias[1:] for alias in names if alias.startswith("*")]
    aliases = [alias for alias in names if not alias.startswith("*") and alias not in short_names]
    if is_person:
        builder.add_person(name, aliases)
    # A lowercase name is a common phrase: it is never linked, and occurs only in walks.
    builder.add_entity(name, aliases=[] if name.islower() else aliases, short_names=short_names)
    return name
