"""Run a trained encoder: one pass gives paragraph vectors and token logits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Encoding, Tokenizer
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from kcdwatch.model.batching import BatchRunner, split_windows
from kcdwatch.model.device import has_int8
from kcdwatch.model.encoder_outputs import MAX_SEQUENCE_TOKENS, VECTOR_SIZE
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.int8 import quantize_model
from kcdwatch.model.modernbert import CLS, PAD, SEP


class EncodedTexts(NamedTuple):
    """
    Shape:
        vectors: [texts, VECTOR_SIZE]
        token_logits: [tokens, OUTPUT_SIZE - VECTOR_SIZE] for each text, without [CLS] and [SEP]
    """

    vectors: Tensor
    token_logits: list[np.ndarray]
    # They give each token's characters.
    encodings: list[Encoding]


class TrainedEncoder:
    def __init__(
        self,
        weights: EncoderWeights,
        device: torch.device,
        dtype: torch.dtype,
        activation_ranges: Mapping[str, Tensor] = {},
    ) -> None:
        """With `activation_ranges`, use int8 if `device` supports it."""
        self.tokenizer = Tokenizer.from_str(weights.tokenizer_json)
        # Tokenize a literal "[SEP]" in an article as text.
        self.tokenizer.encode_special_tokens = True
        model = weights.build_model()
        if activation_ranges and has_int8(device):
            quantize_model(model, activation_ranges)
            dtype = torch.float32
        # The head stays in float32, and reads the vector's columns from the pooled tokens only.
        self.head_weight, self.head_bias = (p.detach().to(device) for p in model.head.parameters())
        del model.head
        self.runner = BatchRunner(model, device, dtype)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return the texts' vectors: [texts, VECTOR_SIZE], float32, on the CPU."""
        return self.encode_texts(texts).vectors

    def encode_texts(self, texts: Sequence[str]) -> EncodedTexts:
        encodings = self.tokenizer.encode_batch(list(texts), add_special_tokens=False)
        windows, text_indices = split_windows(
            [encoding.ids for encoding in encodings], MAX_SEQUENCE_TOKENS, CLS, SEP
        )
        lengths = torch.tensor([float(len(window)) for window in windows])
        window_vectors = torch.empty(len(windows), VECTOR_SIZE)
        window_logits = [np.empty(0)] * len(windows)
        for batch, (vectors, logits) in self.runner.map_batches(windows, PAD, self._forward):
            window_vectors[batch] = vectors.cpu()
            for index, rows in zip(batch, logits.cpu().numpy(), strict=True):
                window_logits[index] = rows[1 : len(windows[index]) - 1]
        shares = lengths / torch.bincount(text_indices, lengths)[text_indices]
        vectors = torch.zeros(len(texts), VECTOR_SIZE)
        vectors.index_add_(0, text_indices, window_vectors * shares[:, None])
        text_windows: list[list[np.ndarray]] = [[] for _ in texts]
        for text_index, rows in zip(text_indices.tolist(), window_logits, strict=True):
            text_windows[text_index].append(rows)
        return EncodedTexts(vectors, list(map(np.concatenate, text_windows)), encodings)

    def _forward(self, token_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        def attend(query: Tensor, key: Tensor, value: Tensor, _radius: int | None) -> Tensor:
            query, key, value = (part.transpose(1, 2) for part in (query, key, value))
            mask = attention_mask[:, None, None]
            return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2)

        positions = torch.arange(token_ids.shape[1], device=token_ids.device)
        hidden_states = self.runner.model(token_ids, positions, attend)
        with torch.autocast(token_ids.device.type, enabled=False):
            shares = attention_mask / attention_mask.sum(1, keepdim=True)
            pooled = (shares[:, None] @ hidden_states)[:, 0]
            weight, bias = self.head_weight, self.head_bias
            return (
                pooled @ weight[:VECTOR_SIZE].T + bias[:VECTOR_SIZE],
                hidden_states @ weight[VECTOR_SIZE:].T + bias[VECTOR_SIZE:],
            )
