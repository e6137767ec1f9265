"""Collate article graphs into one disjoint graph, with nodes sorted by type."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kcdwatch.model.graph import ArticleGraph, NodeType


def scatter_sum(values: Tensor, index: Tensor, size: int) -> Tensor:
    """Return `size` rows, where row i is the sum of `values[index == i]`."""
    return values.new_zeros(size, *values.shape[1:]).index_add_(0, index, values)


class WeightedEdges(NamedTuple):
    """Directed edges. `weight` is 1 / the target's neighbour count under the edge's relation."""

    source: Tensor
    target: Tensor
    weight: Tensor

    def aggregate_mean(self, nodes: Tensor, size: int) -> Tensor:
        messages = nodes.index_select(0, self.source) * self.weight.unsqueeze(1)
        return scatter_sum(messages, self.target, size)


class GraphBatch(NamedTuple):
    """The network's input: a batch of article graphs.

    Shape:
        text: [paragraphs, text_size]
        table_row: [nodes], each node's row in the embedding table of its type
        article_index: [nodes]
        walk_paragraph, walk_row: [pairs], a paragraph index and a row of the walk table
    """

    article_count: int
    # The number of nodes of each NodeType.
    node_counts: list[int]
    text: Tensor
    table_row: Tensor
    article_index: Tensor
    # From paragraphs to any node.
    paragraph_edges: WeightedEdges
    # From cue nodes to paragraphs. Source index 0 is the first cue node.
    cue_edges: WeightedEdges
    walk_paragraph: Tensor
    walk_row: Tensor


def collate_graphs(graphs: Sequence[ArticleGraph], device: torch.device) -> GraphBatch:
    def to_tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(device)

    def build_edges(source: np.ndarray, target: np.ndarray, group: np.ndarray) -> WeightedEdges:
        weight = 1 / np.bincount(group)[group].astype(np.float32)
        return WeightedEdges(to_tensor(source), to_tensor(target), to_tensor(weight))

    sizes = [len(graph.nodes) for graph in graphs]
    node_type, table_row = np.concatenate([graph.nodes for graph in graphs]).T
    order = node_type.argsort(stable=True)
    sorted_index, node_type, node_counts = (
        order.argsort(),
        node_type[order],
        np.bincount(node_type, minlength=len(NodeType)),
    )
    graph_offsets = list(zip(graphs, np.cumsum([0, *sizes[:-1]]), strict=True))
    paragraph, neighbor = sorted_index[
        np.concatenate([graph.edges + offset for graph, offset in graph_offsets])
    ].T
    walks = np.concatenate([graph.walks + np.array([offset, 0]) for graph, offset in graph_offsets])
    is_cue = node_type[neighbor] != NodeType.PARAGRAPH
    source, target = np.r_[paragraph, neighbor[~is_cue]], np.r_[neighbor, paragraph[~is_cue]]
    relation = paragraph[is_cue] * len(NodeType) + node_type[neighbor[is_cue]]
    return GraphBatch(
        article_count=len(graphs),
        node_counts=node_counts.tolist(),
        text=to_tensor(np.concatenate([graph.text for graph in graphs])),
        table_row=to_tensor(table_row[order]),
        article_index=to_tensor(np.repeat(np.arange(len(graphs)), sizes)[order]),
        paragraph_edges=build_edges(source, target, target),
        cue_edges=build_edges(
            neighbor[is_cue] - node_counts[NodeType.PARAGRAPH], paragraph[is_cue], relation
        ),
        walk_paragraph=to_tensor(sorted_index[walks[:, 0]]),
        walk_row=to_tensor(walks[:, 1]),
    )
