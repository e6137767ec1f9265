"""Distil the sentiment model into a head over the encoder's vectors."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kcdwatch.model.sentiment_head import SentimentHead, hash_terms

EPOCHS = 8
BATCH_SIZE = 256
# The teacher's probabilities are nearly all 0 or 1, so its logits are softened.
TEMPERATURE = 3.0


def distil_sentiment(
    texts: Sequence[str], vectors: Tensor, teacher_logits: Tensor, seed: int
) -> tuple[dict[str, Tensor], float]:
    """Return the head's state dict, and its agreement with the teacher on a held-out 5%."""
    torch.manual_seed(seed)
    terms = list(map(hash_terms, texts))
    targets = (teacher_logits / TEMPERATURE).sigmoid()
    validation_count = len(texts) // 20
    head = SentimentHead(vectors.shape[1])
    optimiser = torch.optim.AdamW(
        [
            {"params": head.perceptron.parameters(), "weight_decay": 0.1},
            {"params": head.terms.parameters(), "weight_decay": 0.05},
        ]
    )
    step_count = EPOCHS * -(-(len(texts) - validation_count) // BATCH_SIZE)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, [2e-3, 5e-3], total_steps=step_count)
    for _ in range(EPOCHS):
        for batch in (validation_count + torch.randperm(len(texts) - validation_count)).split(
            BATCH_SIZE
        ):
            optimiser.zero_grad()
            logits = head(vectors[batch], [terms[index] for index in batch.tolist()])
            binary_cross_entropy_with_logits(logits, targets[batch]).backward()
            optimiser.step()
            scheduler.step()
    head.half().float().eval()
    agreements = (head(vectors[:validation_count], terms[:validation_count]) > 0) == (
        teacher_logits[:validation_count] > 0
    )
    return dict(head.state_dict()), agreements.float().mean().item()
