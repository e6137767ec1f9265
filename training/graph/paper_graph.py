"""Compile the paper's knowledge graph (Feng et al. 2021): readable names, aliases and phrases."""

import re
import unicodedata
from pathlib import Path

from kcdwatch.knowledge.graph import Entity, KnowledgeGraph, Relation

SOURCE = "US political knowledge graph of Feng et al. (2021), 114th to 117th Congress, MIT licence"

PHRASES = {
    "affiliated_to": ("is affiliated to", "includes"),
    "appoint": ("appointed", "was appointed by"),
    "favor": ("favors", "are favored by"),
    "from": ("is from", "is home to"),
    "is_a_member_of": ("served in", "has included"),
    "neutral": ("is neutral on", "are neutral for"),
    "oppose": ("opposes", "are opposed by"),
    "overlap_with": ("overlapped with", "served during"),
    "strongly_favor": ("strongly favors", "are strongly favored by"),
    "strongly_oppose": ("strongly opposes", "are strongly opposed by"),
}

# Entities other than people and states. Those without aliases are common words: they are never
# linked, and occur only in walks.
CONCEPTS = {
    "republican": Entity(name="Republican Party", aliases=("Republican", "Republicans", "GOP")),
    "democrat": Entity(
        name="Democratic Party", aliases=("Democrat", "Democrats", "Democratic", "Dems")
    ),
    "independent": Entity(name="independents"),
    "conservative_values": Entity(
        name="conservative values", aliases=("conservatives", "conservatism")
    ),
    "liberal_values": Entity(
        name="liberal values", aliases=("liberals", "liberalism", "progressives")
    ),
    "senate": Entity(name="Senate", aliases=("Senate",)),
    "house": Entity(
        name="House of Representatives",
        aliases=("House of Representatives",),
        short_names=("House",),
    ),
    "SCOTUS": Entity(name="Supreme Court", aliases=("Supreme Court", "SCOTUS")),
    "president": Entity(name="the presidency"),
    "governor": Entity(name="the governorships"),
    "vacant": Entity(name="a vacant seat"),
    "washington": Entity(
        name="Washington state", aliases=("Washington state", "state of Washington")
    ),
    **{
        f"{n}thcongress": Entity(name=f"{n}th Congress", aliases=(f"{n}th Congress",))
        for n in range(114, 118)
    },
}
# Their surnames are linked without a preceding full name.
PRESIDENTS = ("Barack Obama", "Donald Trump", "Joe Biden")
DECOYS = (
    "White House", "House of Commons", "House of Lords", "state House", "state Senate",
    "state Supreme Court", "New York Times", "New York Post", "New York City", "New York Daily",
    "Kansas City", "Oklahoma City", "Indiana Jones", "Democratic Republic", "Democratic People",
    "Democratic Forces", "Social Democrat", "Social Democrats", "Social Democratic",
    "Christian Democrat", "Christian Democrats", "Christian Democratic", "Liberal Democrat",
    "Liberal Democrats", "Liberal Democratic", "Lib Dems", "Donald Trump Jr", "Donald Trump, Jr",
)  # fmt: skip

# The graph writes names without spaces: "RonDeSantis", "AnthonyG.Brown".
_WORD_START = re.compile(
    r"(?<=[a-zà-ÿ])(?<!Mc)(?<!Mac)(?<!De)(?<!Del)(?<!Des)(?<!La)(?<!Le)(?<!Lo)(?=[A-Z])"
    r"|(?<=\.)(?=[A-Z][a-z])"
)
_IRREGULAR_NAMES = {
    "TJCox": "TJ Cox",
    "MacThornberry": "Mac Thornberry",
    'Jesús"Chuy"García': "Chuy García",
}


def compile_paper_graph(path: Path) -> KnowledgeGraph:
    rows = sorted({tuple(line.split()) for line in path.read_text("utf-8").splitlines() if line})
    keys = sorted({row[0] for row in rows} | {row[2] for row in rows})
    names = {_split_camel_case(key) for key in keys}
    entity_indices = {key: index for index, key in enumerate(keys)}
    relations = sorted({row[1] for row in rows})
    return KnowledgeGraph(
        source=SOURCE,
        entities=tuple(_build_entity(key, names) for key in keys),
        relations=tuple(
            Relation(name=name, forward=PHRASES[name][0], backward=PHRASES[name][1])
            for name in relations
        ),
        triples=tuple(
            (entity_indices[head], relations.index(relation), entity_indices[tail])
            for head, relation, tail in rows
        ),
        decoys=DECOYS,
    )


def _split_camel_case(key: str) -> str:
    return _IRREGULAR_NAMES.get(key) or _WORD_START.sub(" ", key)


def _build_entity(key: str, names: set[str]) -> Entity:
    if key in CONCEPTS:
        return CONCEPTS[key]
    if key.islower():
        state = key.replace("_", " ").title()
        return Entity(name=state, aliases=(state,))
    name = _split_camel_case(key)
    words = [word for word in name.split() if word not in ("Jr.", "II", "III")]
    ascii_name = unicodedata.normalize("NFKD", " ".join(words)).encode("ascii", "ignore").decode()
    # The graph lists some people twice, in two spellings. Each spelling keeps its own node.
    aliases = [name] if ascii_name in names else [name, ascii_name]
    if len(words) == 1:  # A surname alone is too ambiguous to link.
        return Entity(name=name)
    is_president = name in PRESIDENTS
    return Entity(
        name=name,
        aliases=tuple(aliases + ["Donald J. Trump"] * (name == "Donald Trump")),
        short_names=(words[-1],) if is_president else (),
        surname=words[-1],
    )
