"""Equations 7 and 8: document-wide infusion of walks into paragraphs."""

import torch
from torch import Tensor, nn

from kcdwatch.presets import NetworkSettings


class Infusion(nn.Module):
    """The paragraph rows of MultiHead(T, T, T), where T is an article's paragraphs and walks.

    There is no positional encoding, so the order of T is irrelevant. The walk rows are never
    computed. Max and mean pooling (figure 4) combine each paragraph with its own walks only.
    """

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        self.pooling, self.residual = settings.infusion_pooling, settings.residual_infusion
        if self.pooling == "attention":
            self.attention = nn.MultiheadAttention(settings.infusion_size, settings.heads)

    def forward(
        self, text: Tensor, walks: Tensor, has_walks: Tensor, article_index: Tensor
    ) -> Tensor:
        """Return the paragraph vectors after attention within each article.

        Shape:
            text, walks, result: [paragraphs, size]
            has_walks: [paragraphs], False for a paragraph that contributes no walk token
            article_index: [paragraphs]
        """
        if self.pooling != "attention":
            merged = text.maximum(walks) if self.pooling == "max" else (text + walks) / 2
            return merged.where(has_walks.unsqueeze(1), text)
        attention_mask = article_index.unsqueeze(1) != torch.cat(
            [article_index, article_index[has_walks]]
        )
        tokens = torch.cat([text, walks[has_walks]])
        attention_output, _ = self.attention(
            text, tokens, tokens, attn_mask=attention_mask, need_weights=False
        )
        return text + attention_output if self.residual else attention_output
