"""ModernBERT with one linear head, for the encoder's teacher and its student alike.

The caller supplies the attention function, so the same layers run on padded batches when
classifying and on packed sequences when training.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

CLS, SEP, PAD, MASK = 50281, 50282, 50283, 50284

# (query, key, value, radius) to context. The tensors are [..., tokens, heads, head_size]. A token
# attends to those within `radius` positions or, with None, to its whole sequence.
AttentionFn = Callable[[Tensor, Tensor, Tensor, int | None], Tensor]


@dataclass(frozen=True)
class ModernBertConfig:
    """All but the last two are named as in the checkpoint's config.json."""

    vocab_size: int
    hidden_size: int
    intermediate_size: int
    num_hidden_layers: int
    num_attention_heads: int
    global_attn_every_n_layers: int
    global_rope_theta: float
    local_rope_theta: float
    # The window of the local layers, in tokens. None makes them attend to the whole sequence.
    local_attention: int | None
    head_size: int
    output_size: int


class ModernBertLayer(nn.Module):
    def __init__(self, config: ModernBertConfig, index: int) -> None:
        super().__init__()
        width = config.hidden_size
        self.head_count = config.num_attention_heads
        self.is_local = index % config.global_attn_every_n_layers != 0
        # The first layer's input is normalized already.
        self.attention_norm = nn.LayerNorm(width, bias=False) if index else nn.Identity()
        self.qkv = nn.Linear(width, 3 * self.head_count * config.head_size, bias=False)
        self.attention_output = nn.Linear(self.head_count * config.head_size, width, bias=False)
        self.mlp_norm = nn.LayerNorm(width, bias=False)
        self.mlp_input = nn.Linear(width, 2 * config.intermediate_size, bias=False)
        self.mlp_output = nn.Linear(config.intermediate_size, width, bias=False)
        self.dropout = nn.Dropout(0.0)

    def project_qkv(self, hidden_states: Tensor, cos: Tensor, sin: Tensor) -> tuple[Tensor, ...]:
        """Return the query and key with rotary positions applied, and the value."""
        qkv = self.qkv(self.attention_norm(hidden_states))
        qkv = qkv.unflatten(-1, (3, self.head_count, 2, -1))
        query_key = qkv[..., :2, :, :, :]
        query_key = torch.addcmul(query_key * cos, query_key.flip(-2), sin).to(qkv.dtype)
        return *query_key.flatten(-2).unbind(-3), qkv[..., 2, :, :, :].flatten(-2)

    def update_states(self, hidden_states: Tensor, context: Tensor) -> Tensor:
        """Add the attention output and then the gated feed-forward output to `hidden_states`."""
        hidden_states = hidden_states + self.dropout(self.attention_output(context.flatten(-2)))
        inputs, gate = self.mlp_input(self.mlp_norm(hidden_states)).chunk(2, -1)
        return hidden_states + self.dropout(self.mlp_output(gelu(inputs) * gate))


class ModernBert(nn.Module):
    def __init__(self, config: ModernBertConfig) -> None:
        super().__init__()
        self.config = config
        width = config.hidden_size
        self.embeddings = nn.Embedding(
            config.vocab_size, width, _weight=torch.empty(config.vocab_size, width)
        )
        self.embedding_norm = nn.LayerNorm(width, bias=False)
        self.layers = nn.ModuleList(
            ModernBertLayer(config, index) for index in range(config.num_hidden_layers)
        )
        self.final_norm = nn.LayerNorm(width, bias=False)
        self.head = nn.Linear(width, config.output_size)

    def get_layers(self) -> list[ModernBertLayer]:
        return [layer for layer in self.layers if isinstance(layer, ModernBertLayer)]

    def forward(self, token_ids: Tensor, positions: Tensor, attend: AttentionFn) -> Tensor:
        """Return the last hidden states, to which the caller applies `head`.

        Shape:
            token_ids: [..., tokens]; positions: [tokens]; result: [..., tokens, hidden_size]
        """
        config = self.config
        global_rotation = self._compute_rotation(positions, config.global_rope_theta)
        local_rotation = self._compute_rotation(positions, config.local_rope_theta)
        radius = config.local_attention and config.local_attention // 2
        hidden_states = self.embedding_norm(self.embeddings(token_ids))
        for layer in self.get_layers():
            rotation = local_rotation if layer.is_local else global_rotation
            query, key, value = layer.project_qkv(hidden_states, *rotation)
            context = attend(query, key, value, radius if layer.is_local else None)
            hidden_states = layer.update_states(hidden_states, context)
        return self.final_norm(hidden_states)

    def _compute_rotation(self, positions: Tensor, theta: float) -> tuple[Tensor, Tensor]:
        """Return the cosines, and the sines signed for each half of a head.

        Shape: [tokens, 1, 1, 2, head_size / 2] each
        """
        half_size = self.config.head_size // 2
        exponents = torch.arange(half_size, device=positions.device) / half_size
        angles = positions[:, None, None, None] / theta**exponents
        cos, sin = angles.cos(), angles.sin()
        return torch.stack([cos, cos], -2), torch.stack([-sin, sin], -2)
