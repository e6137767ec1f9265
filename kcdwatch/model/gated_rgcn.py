"""Section 3.3: one layer of the gated relational graph convolution."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from kcdwatch.model.graph import NodeType
from kcdwatch.model.graph_batch import GraphBatch


class RelationalConvolution(nn.Module):
    """u = W_0 h + b + sum_r mean_r(W_r h), equivalent to PyG's `RGCNConv`.

    `RGCNConv` multiplies every node by every W_r. Here an edge's relation is the type of its cue
    endpoint (PARAGRAPH if it has none), so each node needs only the matrix of its own type.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        glorot_bound = (3 / size) ** 0.5
        self.weight = nn.Parameter(
            torch.empty(len(NodeType), size, size).uniform_(-glorot_bound, glorot_bound)
        )
        self.root = nn.Parameter(torch.empty(size, size).uniform_(-glorot_bound, glorot_bound))
        self.bias = nn.Parameter(torch.zeros(size))

    def forward(self, nodes: Tensor, graphs: GraphBatch, type_count: int) -> Tensor:
        """Compute u for the nodes of the first `type_count` node types.

        Shape:
            nodes: [nodes, size]; result: [nodes of those types, size]
        """
        node_counts, weights = graphs.node_counts, self.weight.unbind()
        output_count = sum(node_counts[:type_count])
        paragraph_messages = graphs.paragraph_edges.aggregate_mean(nodes, len(nodes))[:output_count]
        cue_messages = _transform_by_node_type(
            nodes[node_counts[0] :], node_counts[1:], weights[1:]
        )
        update = graphs.cue_edges.aggregate_mean(cue_messages, output_count) + self.bias
        return (
            update
            + nodes[:output_count] @ self.root
            + _transform_by_node_type(paragraph_messages, node_counts[:type_count], weights)
        )


def _transform_by_node_type(
    nodes: Tensor, node_counts: list[int], weights: Sequence[Tensor]
) -> Tensor:
    return torch.cat(
        [
            type_nodes @ weight
            for type_nodes, weight in zip(nodes.split(node_counts), weights, strict=False)
        ]
    )


class GatedRGCN(nn.Module):
    """g = sigmoid(w . [u; h] + c);  g tanh(u) + (1 - g) h."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.convolution = RelationalConvolution(size)
        self.gate = nn.Linear(2 * size, 1)

    def forward(self, nodes: Tensor, graphs: GraphBatch, type_count: int) -> Tensor:
        update = self.convolution(nodes, graphs, type_count)
        nodes = nodes[: len(update)]
        gate = self.gate(torch.cat([update, nodes], 1)).float().sigmoid()
        return nodes.lerp(update.tanh(), gate)
