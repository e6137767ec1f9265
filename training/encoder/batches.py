"""Tokenize passages, and pack them into batches of a fixed number of tokens."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from kcdwatch.model.encoder_outputs import MAX_SEQUENCE_TOKENS
from kcdwatch.model.modernbert import CLS, PAD, SEP, ModernBert
from kcdwatch.training.encoder.passage import Passage

TOKENIZER_BATCH_SIZE = 50_000
PADDING_SEQUENCE_TOKENS = 64


class PackedBatch(NamedTuple):
    """Sequences end to end, then padding. Indices refer to the corpus unless they say `batch`."""

    token_ids: Tensor  # [tokens]
    positions: Tensor  # [tokens]
    boundaries: Tensor  # [sequences + 1], int32
    max_length: int
    token_indices: Tensor  # [real tokens]
    token_batch_paragraphs: Tensor  # [real tokens]
    paragraph_indices: Tensor  # [paragraphs]
    paragraph_batch_passages: Tensor  # [paragraphs]
    passage_indices: Tensor  # [passages]

    def encode(self, model: ModernBert) -> Tensor:
        """Return the real tokens' last hidden states. Shape: [real tokens, hidden_size]."""
        device = self.token_ids.device
        with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
            hidden_states = model(self.token_ids, self.positions, partial(_attend, self))
        return hidden_states[: len(self.token_indices)]

    def pool_tokens(self, values: Tensor) -> Tensor:
        return _pool_mean(values, self.token_batch_paragraphs, len(self.paragraph_indices))

    def pool_paragraphs(self, values: Tensor) -> Tensor:
        return _pool_mean(values, self.paragraph_batch_passages, len(self.passage_indices))


def _pool_mean(values: Tensor, groups: Tensor, group_count: int) -> Tensor:
    sums = values.new_zeros(group_count, values.shape[1]).index_add(0, groups, values)
    counts = values.new_zeros(group_count).index_add(0, groups, values.new_ones(len(groups)))
    return sums / counts[:, None]


def _attend(
    batch: PackedBatch, query: Tensor, key: Tensor, value: Tensor, radius: int | None
) -> Tensor:
    if query.is_cuda:
        bounds = batch.boundaries, batch.boundaries, batch.max_length, batch.max_length
        return torch.ops.aten._flash_attention_forward(
            *(query, key, value, *bounds, 0.0, False, False),
            window_size_left=radius,
            window_size_right=radius,
        )[0]
    lengths, contexts = batch.boundaries.diff().tolist(), []
    for sequence in zip(*(part.split(lengths) for part in (query, key, value)), strict=True):
        positions = torch.arange(len(sequence[0]), device=query.device)
        mask = None if radius is None else (positions[:, None] - positions).abs() <= radius
        query_heads, key_heads, value_heads = (part.transpose(0, 1)[None] for part in sequence)
        context = scaled_dot_product_attention(query_heads, key_heads, value_heads, mask)
        contexts.append(context[0].transpose(0, 1))
    return torch.cat(contexts)


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


def tokenize_passages(passages: Sequence[Passage], tokenizer: Tokenizer) -> dict[str, Tensor]:
    """Return every paragraph as [CLS] tokens [SEP], end to end, and each paragraph's length."""
    sequences = []
    texts = (text for passage in passages for text in passage.paragraphs)
    for chunk in batched(texts, TOKENIZER_BATCH_SIZE):
        for encoding in tokenizer.encode_batch_fast(list(chunk), add_special_tokens=False):
            token_ids = [CLS, *encoding.ids[: MAX_SEQUENCE_TOKENS - 2], SEP]
            sequences.append(np.array(token_ids, np.int32))
    return {
        "token_ids": torch.from_numpy(np.concatenate(sequences)),
        "lengths": torch.tensor(list(map(len, sequences))),
    }


class TokenizedCorpus:
    def __init__(
        self, passages: Sequence[Passage], tokens: dict[str, Tensor], device: torch.device
    ) -> None:
        """`tokens` is the result of `tokenize_passages`."""
        self.passages = passages
        self.device = device
        self.token_ids = tokens["token_ids"].to(device)
        self.paragraph_lengths = tokens["lengths"].numpy()
        self.token_offsets = np.r_[0, self.paragraph_lengths.cumsum()]
        self.paragraph_counts = np.array([len(passage.paragraphs) for passage in passages])
        self.paragraph_offsets = np.r_[0, self.paragraph_counts.cumsum()]
        self.passage_lengths = np.diff(self.token_offsets[self.paragraph_offsets])

    def split_batches(self, passage_indices: np.ndarray, batch_tokens: int) -> list[np.ndarray]:
        """Split `passage_indices`, in order, into groups of at most `batch_tokens` tokens."""
        ends = np.r_[0, self.passage_lengths[passage_indices].cumsum()]
        groups, start = [], 0
        while start < len(passage_indices):
            stop = max(start + 1, int(ends.searchsorted(ends[start] + batch_tokens, "right")) - 1)
            groups.append(passage_indices[start:stop])
            start = stop
        return groups

    def iter_batches(
        self, passage_indices: np.ndarray, batch_tokens: int, with_context: bool
    ) -> Iterator[PackedBatch]:
        for group in self.split_batches(passage_indices, batch_tokens):
            yield self.build_batch(group, batch_tokens, with_context)

    def build_batch(
        self, passage_indices: np.ndarray, batch_tokens: int, with_context: bool
    ) -> PackedBatch:
        """With `with_context` a sequence is a whole passage, and otherwise one paragraph."""
        paragraph_counts = self.paragraph_counts[passage_indices]
        paragraph_indices = concatenate_ranges(
            self.paragraph_offsets[passage_indices], paragraph_counts
        )
        paragraph_lengths = self.paragraph_lengths[paragraph_indices]
        # Compiled CUDA kernels take one shape.
        padding = max(0, batch_tokens - paragraph_lengths.sum()) * (self.device.type == "cuda")
        full_count, remainder = divmod(padding, PADDING_SEQUENCE_TOKENS)
        lengths = np.r_[
            self.passage_lengths[passage_indices] if with_context else paragraph_lengths,
            np.full(full_count, PADDING_SEQUENCE_TOKENS),
            remainder,
        ]
        lengths = lengths[lengths > 0]
        arrays = [
            concatenate_ranges(np.zeros_like(lengths), lengths),
            np.r_[0, lengths.cumsum()],
            concatenate_ranges(self.token_offsets[paragraph_indices], paragraph_lengths),
            np.repeat(np.arange(len(paragraph_indices)), paragraph_lengths),
            paragraph_indices,
            np.repeat(np.arange(len(passage_indices)), paragraph_counts),
            passage_indices,
        ]
        joined = torch.from_numpy(np.concatenate(arrays))
        if self.device.type == "cuda":
            joined = joined.pin_memory()
        joined = joined.to(self.device, non_blocking=self.device.type == "cuda")
        positions, boundaries, token_indices, *indices = joined.split(list(map(len, arrays)))
        token_ids = torch.nn.functional.pad(self.token_ids[token_indices], (0, padding), value=PAD)
        return PackedBatch(
            token_ids, positions, boundaries.int(), int(lengths.max()), token_indices, *indices
        )
