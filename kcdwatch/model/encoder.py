"""Equations 1 and 4: a text's vector is the mean of RoBERTa's token vectors."""

from collections.abc import Mapping, Sequence
from typing import Self

import torch
from tokenizers import Tokenizer
from torch import Tensor

from kcdwatch.model.batching import BatchRunner, split_windows
from kcdwatch.model.device import choose_matmul_dtype, has_int8
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.hub import ensure_checkpoint
from kcdwatch.model.int8 import quantize_model
from kcdwatch.model.roberta import BOS_TOKEN_ID, EOS_TOKEN_ID, PAD_TOKEN_ID, Roberta
from kcdwatch.model.trained_encoder import TrainedEncoder
from kcdwatch.presets import FeatureSettings


class Encoder:
    """Encode texts. A text over `max_tokens` tokens is split into windows of equal length."""

    def __init__(
        self, model: Roberta, tokenizer: Tokenizer, device: torch.device, dtype: torch.dtype
    ) -> None:
        self.tokenizer = tokenizer
        # Tokenize a literal "<s>" in an article as text, not as the BOS token.
        self.tokenizer.encode_special_tokens = True
        self.runner = BatchRunner(model, device, dtype)
        self.max_tokens = len(model.positions)

    @classmethod
    def load(
        cls,
        settings: FeatureSettings,
        device: torch.device,
        dtype: torch.dtype,
        activation_ranges: Mapping[str, Tensor] = {},
    ) -> Self:
        """Load the checkpoint. With `activation_ranges`, use int8 if `device` supports it."""
        checkpoint_directory = ensure_checkpoint(settings.encoder)
        model = Roberta.load(checkpoint_directory, settings.encoder_layers)
        if activation_ranges and has_int8(device):
            quantize_model(model, activation_ranges)
            dtype = torch.float32
        return cls(
            model, Tokenizer.from_file(str(checkpoint_directory / "tokenizer.json")), device, dtype
        )

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Return the mean token vectors: [texts, hidden_size], float32, on the CPU."""
        encodings = self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        windows, text_indices = split_windows(
            [encoding.ids for encoding in encodings], self.max_tokens, BOS_TOKEN_ID, EOS_TOKEN_ID
        )
        window_sums = self.runner.run_batches(windows, PAD_TOKEN_ID, self._sum_tokens)
        lengths = torch.tensor([float(len(window)) for window in windows])
        text_sums = torch.zeros(len(texts), window_sums.shape[1])
        text_sums.index_add_(0, text_indices, window_sums)
        return text_sums / torch.bincount(text_indices, lengths).unsqueeze(1)

    def _sum_tokens(self, ids: Tensor, attention_mask: Tensor) -> Tensor:
        hidden_states = self.runner.model(ids, attention_mask)
        return (hidden_states * attention_mask.unsqueeze(2)).sum(1)


def load_encoder(
    settings: FeatureSettings,
    weights: EncoderWeights | None,
    device: torch.device,
    activation_ranges: Mapping[str, Tensor] = {},
    full_precision: bool = False,
) -> Encoder | TrainedEncoder:
    """Load the trained encoder with `weights` or, if they are None, the pretrained one.

    With `full_precision` it computes in float32, and otherwise in `device`'s fastest type.
    """
    dtype = torch.float32 if full_precision else choose_matmul_dtype(device)
    activation_ranges = {} if full_precision else activation_ranges
    if weights:
        return TrainedEncoder(weights, device, dtype, activation_ranges)
    return Encoder.load(settings, device, dtype, activation_ranges)
