"""Place the named topics in a trained encoder's semantic space."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from kcdwatch.model.encoder_outputs import SEMANTIC

TOPICS_PATH = Path(__file__).parents[1] / "data" / "labels" / "topics.txt"


def fit_named_topics(texts: Sequence[str], vectors: Tensor) -> tuple[list[str], Tensor]:
    """Return the topics that `texts` mention, and their centroids among standardised `vectors`.

    A text counts toward a topic as the square of the number of its keywords that it contains.
    """
    names, centroids = [], []
    is_semantic = torch.zeros(vectors.shape[1])
    is_semantic[SEMANTIC] = 1
    lowercase_texts = [text.lower() for text in texts]
    for line in TOPICS_PATH.read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        name, keywords = line.split(" | ")
        pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, keywords.lower().split(', ')))})")
        counts = torch.tensor([float(len(set(pattern.findall(text)))) for text in lowercase_texts])
        if counts.any():
            names.append(name)
            centroids.append(counts**2 @ vectors / counts.square().sum() * is_semantic)
    return names, torch.stack(centroids)
