"""Section 3.2: an article as a graph of paragraph nodes and cue nodes, with six relations."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from kcdwatch.types import TENSES


class NodeType(IntEnum):
    """The type of a node, and the relation of an edge between a paragraph and that node."""

    PARAGRAPH = 0
    TOPIC = 1
    SENTIMENT = 2
    TENSE = 3
    QUOTATION = 4
    ENTITY = 5


# Every graph contains all 21 of these nodes. Their embeddings are learned.
LEARNED_NODE_COUNTS = {NodeType.SENTIMENT: 2, NodeType.TENSE: len(TENSES), NodeType.QUOTATION: 2}


@dataclass(frozen=True, slots=True)
class ParagraphLinks:
    """One paragraph's cues and walks, as row indices into the network's embedding tables."""

    cues: dict[NodeType, Sequence[int]]
    walks: Sequence[int]


@dataclass(frozen=True, slots=True)
class ArticleGraph:
    """An undirected graph whose first nodes are the paragraphs.

    Shape:
        text: [paragraphs, text_size]
        nodes: [nodes, 2], a NodeType and a row of that type's embedding table
        edges: [edges, 2], a paragraph index and a node index
        walks: [pairs, 2], a paragraph index and a row of the walk table
    """

    text: np.ndarray
    nodes: np.ndarray
    edges: np.ndarray
    walks: np.ndarray


def build_graph(text: np.ndarray, links: Sequence[ParagraphLinks]) -> ArticleGraph:
    """Connect consecutive paragraphs to each other, and each paragraph to its cue nodes."""
    node_counts = {NodeType.PARAGRAPH: len(links), **LEARNED_NODE_COUNTS}
    fixed_nodes = (
        (node_type, row) for node_type, count in node_counts.items() for row in range(count)
    )
    node_indices = {node: index for index, node in enumerate(fixed_nodes)}
    edges = [(index, index + 1) for index in range(len(links) - 1)]
    edges += [
        (index, node_indices.setdefault((node_type, row), len(node_indices)))
        for index, paragraph in enumerate(links)
        for node_type, rows in paragraph.cues.items()
        for row in rows
    ]
    walks = [(index, walk) for index, paragraph in enumerate(links) for walk in paragraph.walks]
    return ArticleGraph(
        text, _make_pair_array(list(node_indices)), _make_pair_array(edges), _make_pair_array(walks)
    )


def _make_pair_array(rows: ArrayLike) -> np.ndarray:
    return np.array(rows, np.int64).reshape(-1, 2)
