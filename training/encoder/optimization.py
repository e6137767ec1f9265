"""The encoder's training loop. A checkpoint lets a killed run resume at its step."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil
from time import monotonic
from typing import Any

import numpy as np
import torch

from kcdwatch.model.modernbert import CLS, MASK, ModernBert
from kcdwatch.training.encoder.batches import TokenizedCorpus
from kcdwatch.training.encoder.targets import Targets, compute_losses

logger = logging.getLogger(__name__)

# The teacher's checkpoint takes 4 GB.
CHECKPOINT_SECONDS = 600
WARMUP_FRACTION = 0.05
MIN_HEAD_LEARNING_RATE = 3e-4
LOG_LINE_COUNT = 8


@dataclass(frozen=True)
class OptimizationConfig:
    epochs: float
    batch_tokens: int
    learning_rate: float
    # 0 freezes the token embeddings.
    embedding_learning_rate: float = 0.0
    weight_decay: float = 0.0
    dropout: float = 0.0
    # The fraction of input tokens that are replaced by [MASK].
    mask_rate: float = 0.0
    # Whether a paragraph attends to the rest of its passage.
    with_context: bool = False


def compile_layers(model: ModernBert) -> None:
    """Fuse the operations on each side of attention. All layers share the compiled code."""
    torch._dynamo.config.recompile_limit = 64
    for index, layer in enumerate(model.get_layers()):
        # The first layer's projection has no norm, and is not worth a compilation of its own.
        for name in ("update_states", "project_qkv")[: 2 if index else 1]:
            setattr(layer, name, torch.compile(getattr(layer, name), dynamic=False))


def sample_passages(rates: np.ndarray, epochs: float, seed: int) -> np.ndarray:
    """Return shuffled passage indices. Passage i occurs `rates[i]` times an epoch, on average."""
    rng = np.random.default_rng(seed)
    # Systematic sampling: a rate of 0.5 gives every other epoch.
    phases, draws = rng.random(len(rates)), []
    for epoch in range(ceil(epochs)):
        end = min(epoch + 1, epochs)
        counts = np.floor(phases + rates * end) - np.floor(phases + rates * epoch)
        draws.append(rng.permutation(np.repeat(np.arange(len(rates)), counts.astype(int))))
    return np.concatenate(draws)


def fit_encoder(
    model: ModernBert,
    corpus: TokenizedCorpus,
    rates: np.ndarray,
    targets: Targets,
    config: OptimizationConfig,
    *,
    seed: int,
    checkpoint: dict[str, Any] | None,
    save_checkpoint: Callable[[dict[str, Any]], None],
) -> None:
    """Train `model` with AdamW: a linear warm-up, then a linear decay to zero."""
    groups = corpus.split_batches(sample_passages(rates, config.epochs, seed), config.batch_tokens)
    optimizer = _build_optimizer(model, config)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    first_step = 0
    if checkpoint:
        model.load_state_dict(checkpoint["model"])
        if "optimizer" in checkpoint:
            optimizer.load_state_dict(checkpoint["optimizer"])
        first_step = checkpoint["step"]
    for layer in model.get_layers():
        layer.dropout.p = config.dropout
    if corpus.device.type == "cuda":
        compile_layers(model)
    model.train()
    saved_at = monotonic()
    history = []
    for step in range(first_step, len(groups)):
        if monotonic() - saved_at > CHECKPOINT_SECONDS:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            save_checkpoint(state | {"step": step})
            saved_at = monotonic()
        torch.manual_seed(seed * 1_000_000 + step)
        warmup = (step + 1) / (WARMUP_FRACTION * len(groups))
        factor = min(warmup, (1 - step / len(groups)) / (1 - WARMUP_FRACTION), 1)
        for group, peak_rate in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * factor
        batch = corpus.build_batch(groups[step], config.batch_tokens, config.with_context)
        is_masked = torch.rand_like(batch.token_ids, dtype=torch.float) < config.mask_rate
        token_ids = batch.token_ids.masked_fill(is_masked & (batch.token_ids < CLS), MASK)
        outputs = model.head(batch._replace(token_ids=token_ids).encode(model))
        losses = compute_losses(outputs, batch, targets)
        terms = torch.stack(list(losses.values()))
        terms.sum().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        history.append(terms.detach())
        if (step + 1) % ceil(len(groups) / LOG_LINE_COUNT) == 0 or step + 1 == len(groups):
            means = zip(losses, torch.stack(history).mean(0).tolist(), strict=True)
            summary = ", ".join(f"{name} {mean:.3f}" for name, mean in means)
            logger.info("Step %d of %d: %s", step + 1, len(groups), summary)
            history.clear()
    if first_step < len(groups):
        save_checkpoint({"model": model.state_dict(), "step": len(groups)})
    model.eval()


def _build_optimizer(model: ModernBert, config: OptimizationConfig) -> torch.optim.Optimizer:
    model.embeddings.requires_grad_(config.embedding_learning_rate > 0)
    body = [
        w for name, w in model.named_parameters() if not name.startswith(("head", "embeddings"))
    ]
    head_rate = max(config.learning_rate, MIN_HEAD_LEARNING_RATE)
    groups: list[dict[str, Any]] = [
        {"params": [w for w in body if w.dim() > 1], "weight_decay": config.weight_decay},
        {"params": [w for w in body if w.dim() == 1]},
        {"params": model.head.parameters(), "lr": head_rate},
        {"params": model.embeddings.parameters(), "lr": config.embedding_learning_rate},
    ]
    return torch.optim.AdamW(
        groups, config.learning_rate, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.0, fused=True
    )
