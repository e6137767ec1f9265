"""The KCD network: from a batch of article graphs to logits for each task."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from kcdwatch.model.gated_rgcn import GatedRGCN
from kcdwatch.model.graph import LEARNED_NODE_COUNTS, NodeType
from kcdwatch.model.graph_batch import GraphBatch, scatter_sum
from kcdwatch.model.infusion import Infusion
from kcdwatch.model.walk_attention import WalkAttention
from kcdwatch.presets import NetworkSettings


class EmbeddingTables(NamedTuple):
    """Frozen embeddings that graphs index by row.

    Shape:
        walks: [walks, walk_size]; topics: [topics, text_size]; entities: [entities, entity_size]
    """

    walks: Tensor
    topics: Tensor
    entities: Tensor


class NetworkOutput(NamedTuple):
    """The result of `KCD.forward`.

    Shape:
        logits: [articles, labels] for each task
        node_logits: [nodes in the readout, labels] for each task. An article's rows plus the head's
            bias sum to its logits.
        walk_weights: [pairs], the attention weight of each (paragraph, walk) pair
    """

    logits: dict[str, Tensor]
    node_logits: dict[str, Tensor]
    walk_weights: Tensor


def _make_projection(input_size: int, output_size: int) -> nn.Module:
    return nn.Identity() if input_size == output_size else nn.Linear(input_size, output_size)


class KCD(nn.Module):
    """Walk attention, infusion, gated R-GCN layers and a linear head per task.

    Attribute names are the keys of network.safetensors, so they cannot be renamed.
    """

    walks: Tensor
    topics: Tensor
    entities: Tensor

    def __init__(
        self, settings: NetworkSettings, tasks: Mapping[str, Sequence[str]], tables: EmbeddingTables
    ) -> None:
        super().__init__()
        infusion_size, hidden_size = settings.infusion_size, settings.hidden_size
        self.readout = settings.readout
        self.input_size = settings.input_size or settings.text_size
        self.set_embedding_tables(tables)
        self.input_dropout = nn.Dropout(settings.input_dropout)
        self.text_in = _make_projection(self.input_size, infusion_size)
        self.walk_attention = WalkAttention(
            infusion_size, settings.walk_size, settings.walk_pooling
        )
        self.walk_in = _make_projection(settings.walk_size, infusion_size)
        self.infusion = Infusion(settings)
        self.paragraph_in = nn.Linear(infusion_size, hidden_size)
        self.topic_in = nn.Linear(settings.text_size, hidden_size)
        self.entity_in = nn.Linear(settings.entity_size, hidden_size)
        self.learned = nn.ModuleDict(
            {
                node_type.name: nn.Embedding(count, hidden_size)
                for node_type, count in LEARNED_NODE_COUNTS.items()
            }
        )
        self.layers = nn.ModuleList(GatedRGCN(hidden_size) for _ in range(settings.layers))
        self.activate = nn.Sequential(nn.LeakyReLU(), nn.Dropout(settings.dropout))
        self.heads = nn.ModuleDict(
            {task: nn.Linear(hidden_size, len(labels)) for task, labels in tasks.items()}
        )

    def set_embedding_tables(self, tables: EmbeddingTables) -> None:
        """Replace the frozen `tables`. They may have more rows than in training."""
        for name, table in tables._asdict().items():
            self.register_buffer(name, table, persistent=False)

    def get_head(self, task: str) -> nn.Linear:
        head = self.heads[task]
        assert isinstance(head, nn.Linear)
        return head

    def forward(self, graphs: GraphBatch) -> NetworkOutput:
        paragraphs, walk_weights = self._encode_paragraphs(graphs)
        nodes = torch.cat([paragraphs, *self._embed_cues(graphs)]).float()
        for layer in self.layers:
            # The PA readout does not use the last layer's cue nodes, so they are not computed.
            type_count = 1 if self.readout == "PA" and layer is self.layers[-1] else len(NodeType)
            nodes = self.activate(layer(nodes, graphs, type_count))
        # Equation 9: the mean over paragraph, cue or all nodes.
        paragraph_count = len(paragraphs)
        readout_slice = {
            "PA": slice(paragraph_count),
            "CA": slice(paragraph_count, None),
            "GA": slice(None),
        }[self.readout]
        article_index = graphs.article_index[readout_slice]
        scaled_nodes = nodes[readout_slice] / torch.bincount(article_index)[
            article_index
        ].unsqueeze(1)
        node_logits = {
            task: (scaled_nodes @ self.get_head(task).weight.T).float() for task in self.heads
        }
        logits = {
            task: scatter_sum(task_logits, article_index, graphs.article_count)
            + self.get_head(task).bias
            for task, task_logits in node_logits.items()
        }
        return NetworkOutput(logits, node_logits, walk_weights)

    def _encode_paragraphs(self, graphs: GraphBatch) -> tuple[Tensor, Tensor]:
        text = self.text_in(self.input_dropout(graphs.text[:, : self.input_size]))
        paragraph_index = graphs.walk_paragraph
        walks, weights = self.walk_attention(text, self.walks, graphs.walk_row, paragraph_index)
        has_walks = torch.bincount(paragraph_index, minlength=len(text)) > 0
        infused = self.infusion(
            text, self.walk_in(walks), has_walks, graphs.article_index[: len(text)]
        )
        return self.activate(self.paragraph_in(self.activate(infused))), weights

    def _embed_cues(self, graphs: GraphBatch) -> Iterator[Tensor]:
        for node_type, rows in zip(
            NodeType, graphs.table_row.split(graphs.node_counts), strict=True
        ):
            if node_type is NodeType.TOPIC:
                yield self.activate(self.topic_in(self.topics[rows]))
            elif node_type is NodeType.ENTITY:
                yield self.activate(self.entity_in(self.entities[rows]))
            elif node_type in LEARNED_NODE_COUNTS:
                yield self.learned[node_type.name](rows)
