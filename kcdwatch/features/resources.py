"""The featuriser's inputs, which training computes before it fits the network."""

from dataclasses import dataclass
from typing import Any

from torch import Tensor

from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.network import EmbeddingTables


@dataclass(frozen=True)
class FeatureResources:
    """A model's knowledge graph, tagger, topics, statistics and embedding tables.

    Shape:
        mean, spread: [text_size], the mean and standard deviation of the training vectors
        centroids: [topics, text_size], in the standardised space
        walk_projection: [text_size, walk_size]; walk_offset: [walk_size]. A row of `tables.walks`
            is the encoded sentence @ walk_projection + walk_offset.
    """

    knowledge: KnowledgeGraph
    walks: list[list[int]]
    tagger: list[Any]
    topics: list[str]
    mean: Tensor
    spread: Tensor
    centroids: Tensor
    walk_projection: Tensor
    walk_offset: Tensor
    # The state dict of a `SentimentHead`. Empty unless `distil_sentiment` is set.
    sentiment_head: dict[str, Tensor]
    tables: EmbeddingTables
    # Activation statistics of the encoder's linear layers. Empty if int8 is disabled.
    ranges: dict[str, Tensor]
    # None if the model uses a pretrained encoder from the hub.
    encoder: EncoderWeights | None = None

    def standardise_vectors(self, vectors: Tensor) -> Tensor:
        return (vectors - self.mean) / self.spread
