"""One training run on one split, with predictions after every epoch."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import torch
from pydantic import Field

from kcdwatch.model.graph import ArticleGraph, NodeType
from kcdwatch.model.network import KCD, EmbeddingTables
from kcdwatch.presets import FrozenModel, Preset
from kcdwatch.training.cache import Cache
from kcdwatch.training.fit import Dataset, DatasetSplits, History, fit_network

CUES = tuple(
    node_type.name.lower() for node_type in NodeType if node_type is not NodeType.PARAGRAPH
)


class ExperimentConfig(FrozenModel):
    """The settings that a study's variants can override."""

    preset: Preset
    model: Literal["network", "tf-idf"] = "network"
    # The probability that an edge of each of these cues, or a paragraph's walk, is removed.
    removed: dict[str, float] = Field(default_factory=dict)
    # The fraction of the training articles to use.
    share: float = 1.0


def drop_edges(graph: ArticleGraph, drop_rates: Mapping[str, float], seed: str) -> ArticleGraph:
    """Drop edges and walks at `drop_rates`, then any topic or entity node left without edges."""
    if not drop_rates:
        return graph
    rng = np.random.default_rng(random.Random(seed).getrandbits(64))
    node_types = graph.nodes[:, 0]
    type_rates = np.array([drop_rates.get(node_type.name.lower(), 0) for node_type in NodeType])
    # One index per statement: mypy takes exponential time on nested NumPy indexing.
    edge_targets = graph.edges[:, 1]
    edge_types = node_types[edge_targets]
    edge_mask = rng.random(len(graph.edges)) >= type_rates[edge_types]
    edges = graph.edges[edge_mask]
    node_mask = ~np.isin(node_types, [NodeType.TOPIC, NodeType.ENTITY])
    node_mask[edges[:, 1]] = True
    walks = graph.walks[rng.random(len(graph.walks)) >= drop_rates.get("walks", 0)]
    return replace(
        graph, nodes=graph.nodes[node_mask], edges=(node_mask.cumsum() - 1)[edges], walks=walks
    )


@dataclass(frozen=True)
class Trial:
    """A picklable unit of work for a worker process."""

    key: str
    config: ExperimentConfig
    tasks: Mapping[str, Sequence[str]]
    tables: EmbeddingTables
    datasets: DatasetSplits
    seed: int
    cache: Cache
    device: torch.device

    def run(self) -> None:
        """Train and cache the history, on one thread so that results ignore the core count."""
        thread_count, checkpoint_key = torch.get_num_threads(), f"{self.key}-checkpoint"
        torch.set_num_threads(1)
        try:
            torch.manual_seed(self.seed)
            preset = self.config.preset
            network = KCD(preset.network, self.tasks, self.tables).to(self.device)
            datasets = DatasetSplits(*map(self._drop_dataset_edges, self.datasets))
            history = fit_network(
                network, datasets, preset.fit, self.seed, (self.cache, checkpoint_key)
            )
        finally:
            torch.set_num_threads(thread_count)
        self.cache.save(self.key, tuple(history))
        self.cache.discard(checkpoint_key)

    def load_history(self) -> History | None:
        history_fields: tuple | None = self.cache.load(self.key)
        return History(*history_fields) if history_fields else None

    def _drop_dataset_edges(self, dataset: Dataset) -> Dataset:
        pairs = zip(dataset.examples, dataset.graphs, strict=True)
        drop_rates = self.config.removed
        return replace(
            dataset,
            graphs=[
                drop_edges(graph, drop_rates, f"{self.seed} {example.id}")
                for example, graph in pairs
            ],
        )
