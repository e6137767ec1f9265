"""The politics gate: a binary classifier that decides whether an article gets a label."""

import re
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

# The number of leading words that the gate reads, enough to identify the subject.
MAX_INPUT_WORDS = 600
BUCKET_COUNT = 2**16
HIDDEN_SIZE = 128

# A stem is a word's first six letters, so "legislator" and "legislature" share one.
_STEM = re.compile(r"([a-z]{1,6})[a-z]*")


def truncate_paragraphs(texts: Sequence[str], max_words: int = MAX_INPUT_WORDS) -> Sequence[str]:
    """Return `texts` up to and including the one that contains word number `max_words`."""
    for count, text in enumerate(texts, start=1):
        if (max_words := max_words - text.count(" ") - 1) <= 0:
            return texts[:count]
    return texts


def pool_vectors(vectors: Tensor, texts: Sequence[str]) -> Tensor:
    """Average the first len(texts) `vectors`, weighted by the square root of text length."""
    weights = vectors.new_tensor([len(text) ** 0.5 for text in texts])
    return normalize(weights, p=1, dim=0) @ vectors[: len(texts)]


def hash_stems(texts: Sequence[str]) -> tuple[Tensor, Tensor]:
    """Return the hash bucket and the sublinear frequency (1 + log count) of each distinct stem."""
    counts = Counter(_STEM.findall(" ".join(texts).lower()))
    buckets = torch.tensor(
        [crc32(stem.encode()) % BUCKET_COUNT for stem in counts], dtype=torch.long
    )
    return buckets, torch.tensor(list(counts.values()), dtype=torch.float).log() + 1


class PoliticsGate(nn.Module):
    """An MLP over the pooled paragraph vectors, plus a linear model over stem TF-IDF.

    Both inputs are normalised, so neither scales with article length.
    """

    rarity: Tensor  # The IDF of each bucket. The name is a key of gate.safetensors.
    stem_weights: Tensor
    offset: Tensor

    def __init__(self, text_size: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(text_size, HIDDEN_SIZE), nn.GELU())
        self.output = nn.Linear(HIDDEN_SIZE, 1)
        self.register_buffer("rarity", torch.zeros(BUCKET_COUNT))
        self.register_buffer("stem_weights", torch.zeros(BUCKET_COUNT))
        # The linear model's intercept minus the decision threshold.
        self.register_buffer("offset", torch.zeros(()))

    def forward(self, vectors: Tensor, texts: Sequence[str]) -> Tensor:
        """Return one article's logit, which is positive if the article is political.

        Shape:
            vectors: [nodes, text_size], standardised; result: []
        """
        texts = truncate_paragraphs(texts)
        return self.compute_logit(pool_vectors(vectors, texts), *hash_stems(texts))

    def compute_logit(self, vector: Tensor, buckets: Tensor, frequencies: Tensor) -> Tensor:
        lexical_logit = self.compute_tf_idf(buckets, frequencies) @ self.stem_weights[buckets]
        return self.output(self.hidden(vector))[0] + lexical_logit + self.offset

    def compute_tf_idf(self, buckets: Tensor, frequencies: Tensor) -> Tensor:
        return normalize(frequencies.to(self.rarity) * self.rarity[buckets], dim=0)
