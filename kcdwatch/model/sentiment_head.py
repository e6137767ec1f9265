"""A fast approximation of the sentiment model, distilled onto the encoder's vectors."""

import re
from collections.abc import Sequence
from itertools import pairwise
from zlib import crc32

import torch
from torch import Tensor, nn

BUCKET_COUNT = 2**18

_WORD = re.compile(r"\w+|[!?]")


def hash_terms(text: str) -> Tensor:
    """Return the hash bucket of each unigram and bigram in `text`."""
    words = _WORD.findall(text.lower())
    terms = [*words, *map(" ".join, pairwise(words))]
    return torch.tensor([crc32(term.encode()) % BUCKET_COUNT for term in terms], dtype=torch.long)


class SentimentHead(nn.Module):
    """An MLP over the paragraph vector, plus a linear model over its hashed terms."""

    def __init__(self, text_size: int, hidden_size: int = 256) -> None:
        super().__init__()
        self.terms = nn.EmbeddingBag(
            BUCKET_COUNT, 1, mode="sum", _weight=torch.zeros(BUCKET_COUNT, 1)
        )
        self.perceptron = nn.Sequential(
            nn.Dropout(0.1),
            nn.Linear(text_size, hidden_size),
            nn.GELU(),
            nn.Dropout(0.3),
            nn.Linear(hidden_size, 1),
        )

    def forward(self, vectors: Tensor, terms: Sequence[Tensor]) -> Tensor:
        """Return the log-odds of negative sentiment.

        Shape:
            vectors: [paragraphs, text_size], standardised; result: [paragraphs]
        """
        counts = torch.tensor([len(bag) for bag in terms])
        lexical_logits = self.terms(torch.cat(list(terms)), counts.cumsum(0) - counts)[:, 0]
        return self.perceptron(vectors)[:, 0] + lexical_logits / counts.clamp(min=1).sqrt()
