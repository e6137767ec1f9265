"""The trained encoder as a model directory stores it: each matrix in int8, with a scale per row."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from zlib import crc32

import torch
from torch import Tensor, nn

from kcdwatch.model.modernbert import ModernBert, ModernBertConfig

SCALE_SUFFIX = ".scale"


class Int8Embedding(nn.Module):
    """Scale the rows on lookup. In float32 the table would take 77 MB."""

    levels: Tensor
    scales: Tensor

    def __init__(self, levels: Tensor, scales: Tensor) -> None:
        super().__init__()
        self.register_buffer("levels", levels)
        self.register_buffer("scales", scales)

    def forward(self, token_ids: Tensor) -> Tensor:
        return self.levels[token_ids] * self.scales[token_ids]


@dataclass(frozen=True)
class EncoderWeights:
    config: ModernBertConfig
    # As `tokenizers.Tokenizer.to_str` writes it.
    tokenizer_json: str
    tensors: Mapping[str, Tensor]

    @classmethod
    def from_model(cls, model: ModernBert, tokenizer_json: str) -> Self:
        tensors = {}
        for name, weight in model.state_dict().items():
            weight = weight.float().cpu()
            if weight.dim() == 2 and not name.startswith("head."):
                scales = weight.abs().amax(1, keepdim=True).clamp(min=1e-8) / 127
                tensors[name + SCALE_SUFFIX] = scales
                weight = (weight / scales).round().to(torch.int8)
            tensors[name] = weight
        return cls(model.config, tokenizer_json, tensors)

    def compute_checksum(self) -> list[int]:
        return [crc32(tensor.numpy().data) for _, tensor in sorted(self.tensors.items())]

    def build_model(self) -> ModernBert:
        """Return a new model for inference, with its layers in float32."""
        with torch.device("meta"):
            model = ModernBert(self.config)
        del model.embeddings
        state = {
            name: self.tensors[name].float() * self.tensors.get(name + SCALE_SUFFIX, 1.0)
            for name in model.state_dict()
        }
        model.load_state_dict(state, assign=True)
        table = (self.tensors["embeddings.weight" + suffix] for suffix in ("", SCALE_SUFFIX))
        model.add_module("embeddings", Int8Embedding(*table))
        return model.eval()
