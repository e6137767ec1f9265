"""The first layers of RoBERTa in plain PyTorch, with fused QKV and memory-mapped weights."""

import json
from pathlib import Path
from typing import NamedTuple, Self

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

BOS_TOKEN_ID, PAD_TOKEN_ID, EOS_TOKEN_ID = 0, 1, 2
# RoBERTa reserves the position ids below this one.
POSITION_OFFSET = 2

# Each EncoderLayer submodule, and the checkpoint modules that are concatenated to build it. The
# submodule names are keys of ranges.safetensors, so they cannot be renamed.
_CHECKPOINT_NAMES = {
    "attend": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "mix_norm": ("attention.output.LayerNorm",),
    "expand": ("intermediate.dense",),
    "reduce": ("output.dense",),
    "reduce_norm": ("output.LayerNorm",),
}


class RobertaConfig(NamedTuple):
    """The fields of the checkpoint's config.json that determine tensor shapes."""

    vocab_size: int
    max_position_embeddings: int
    hidden_size: int
    intermediate_size: int
    num_attention_heads: int


class EncoderLayer(nn.Module):
    def __init__(self, config: RobertaConfig) -> None:
        super().__init__()
        hidden_size = config.hidden_size
        self.head_count = config.num_attention_heads
        self.attend = nn.Linear(hidden_size, 3 * hidden_size)
        self.mix = nn.Linear(hidden_size, hidden_size)
        self.mix_norm = nn.LayerNorm(hidden_size)
        self.expand = nn.Linear(hidden_size, config.intermediate_size)
        self.reduce = nn.Linear(config.intermediate_size, hidden_size)
        self.reduce_norm = nn.LayerNorm(hidden_size)

    def forward(self, hidden_states: Tensor, attention_mask: Tensor) -> Tensor:
        qkv = self.attend(hidden_states).unflatten(2, (3, self.head_count, -1))
        query, key, value = qkv.permute(2, 0, 3, 1, 4)  # Each [batch, heads, tokens, head_size].
        context = scaled_dot_product_attention(query, key, value, attention_mask[:, None, None])
        hidden_states = self.mix_norm(hidden_states + self.mix(context.transpose(1, 2).flatten(2)))
        return self.reduce_norm(hidden_states + self.reduce(gelu(self.expand(hidden_states))))


class Roberta(nn.Module):
    words: Tensor
    positions: Tensor

    def __init__(self, config: RobertaConfig, layer_count: int) -> None:
        super().__init__()
        self.register_buffer("words", torch.empty(config.vocab_size, config.hidden_size))
        position_count = config.max_position_embeddings - POSITION_OFFSET
        self.register_buffer("positions", torch.empty(position_count, config.hidden_size))
        self.norm = nn.LayerNorm(config.hidden_size)
        self.layers = nn.ModuleList(EncoderLayer(config) for _ in range(layer_count))

    @classmethod
    def load(cls, checkpoint_directory: Path, layer_count: int) -> Self:
        """Load the first `layer_count` layers. Memory mapping skips unused weights."""
        config = json.loads((checkpoint_directory / "config.json").read_bytes())
        with torch.device("meta"):
            model = cls(
                RobertaConfig(*(config[name] for name in RobertaConfig._fields)), layer_count
            )
        with safe_open(checkpoint_directory / "model.safetensors", "pt") as file:

            def read_tensor(name: str) -> Tensor:
                return file.get_tensor(f"roberta.{name}")

            positions = read_tensor("embeddings.position_embeddings.weight")[POSITION_OFFSET:]
            state_dict = {
                "words": read_tensor("embeddings.word_embeddings.weight"),
                "positions": positions + read_tensor("embeddings.token_type_embeddings.weight"),
            }
            for parameter_name in ("weight", "bias"):
                state_dict[f"norm.{parameter_name}"] = read_tensor(
                    f"embeddings.LayerNorm.{parameter_name}"
                )
                for layer in range(layer_count):
                    for module_name, names in _CHECKPOINT_NAMES.items():
                        tensors = [
                            read_tensor(f"encoder.layer.{layer}.{name}.{parameter_name}")
                            for name in names
                        ]
                        state_dict[f"layers.{layer}.{module_name}.{parameter_name}"] = torch.cat(
                            tensors
                        )
        model.load_state_dict(state_dict, assign=True)
        return model

    def forward(self, ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Return the last loaded layer's hidden states.

        Shape:
            ids, attention_mask: [texts, tokens], right-padded; result: [texts, tokens, hidden_size]
        """
        hidden_states = self.norm(self.words[ids] + self.positions[: ids.shape[1]])
        for layer in self.layers:
            hidden_states = layer(hidden_states, attention_mask)
        return hidden_states
