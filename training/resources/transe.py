"""The entity cue's vectors: TransE (Bordes et al. 2013) on the knowledge graph."""

import torch
from torch import Tensor
from torch.nn.functional import normalize
from torch_geometric.nn import TransE

from kcdwatch.knowledge.graph import KnowledgeGraph

EPOCHS = 150
BATCH_SIZE = 1024


def train_transe(graph: KnowledgeGraph, size: int, seed: int) -> Tensor:
    """Return entity embeddings, [entities, size], L2-normalised as in TransE's score function."""
    torch.manual_seed(seed)
    triples = torch.tensor(graph.triples)
    model = TransE(len(graph.entities), len(graph.relations), size, p_norm=2.0)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(EPOCHS):
        for batch in triples[torch.randperm(len(triples))].split(BATCH_SIZE):
            optimiser.zero_grad()
            model.loss(*batch.T).backward()
            optimiser.step()
    return normalize(model.node_emb.weight.detach())
