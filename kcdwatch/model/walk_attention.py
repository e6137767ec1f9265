"""Equations 5 and 6: semantic-guided selection of a paragraph's walks."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from kcdwatch.model.graph_batch import scatter_sum
from kcdwatch.presets import Pooling


class WalkAttention(nn.Module):
    """q_i = W s_i + b;  p_i = sum_j softmax_j(q_i . k_j) k_j over the walks j of paragraph i.

    As in the authors' code, q has no activation. Max and mean pooling reproduce figure 4.
    """

    def __init__(self, text_size: int, walk_size: int, pooling: Pooling) -> None:
        super().__init__()
        self.pooling = pooling
        self.query = nn.Linear(text_size, walk_size)

    def forward(
        self, text: Tensor, walk_embeddings: Tensor, walk_row: Tensor, paragraph_index: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return each paragraph's pooled walk vector, and each pair's attention weight.

        Shape:
            text: [paragraphs, text_size]; walk_embeddings: [walks, walk_size]
            walk_row, paragraph_index: [pairs], sorted by `paragraph_index`
            result: [paragraphs, walk_size], zero for a paragraph without walks; and [pairs]
        """
        walk_counts = torch.bincount(paragraph_index, minlength=len(text))
        offsets = walk_counts.cumsum(0) - walk_counts
        if self.pooling != "attention":
            return embedding_bag(
                walk_row, walk_embeddings, offsets, mode=self.pooling
            ), 1 / walk_counts[paragraph_index]
        queries = self.query(text).float()
        # Many paragraphs mention the same entities, so gather each distinct walk once.
        unique_rows, inverse_index = walk_row.unique(return_inverse=True)
        with torch.autocast(text.device.type, enabled=False):
            scores = (queries @ walk_embeddings[unique_rows].T)[paragraph_index, inverse_index]
        max_scores = scores.new_zeros(len(text)).scatter_reduce(
            0, paragraph_index, scores.detach(), "amax", include_self=False
        )
        exp_scores = (scores - max_scores[paragraph_index]).exp()
        weights = exp_scores / scatter_sum(exp_scores, paragraph_index, len(text))[paragraph_index]
        return embedding_bag(
            walk_row, walk_embeddings, offsets, mode="sum", per_sample_weights=weights
        ), weights
