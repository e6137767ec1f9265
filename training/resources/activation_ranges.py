"""Measure the activations of the encoder's linear layers, to set their int8 scales."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from kcdwatch.model.encoder import Encoder
from kcdwatch.model.int8 import ActivationQuantizer
from kcdwatch.model.trained_encoder import TrainedEncoder


def measure_activation_ranges(
    encoder: Encoder | TrainedEncoder, texts: Sequence[str]
) -> dict[str, Tensor]:
    """Return the `Int8Linear` statistics, [4, inputs], for each linear layer's name."""
    batch_extremes = _collect_input_stats(
        encoder, texts, lambda _, rows: [rows.amin(0), rows.amax(0)]
    )
    bounds = {
        name: (rows[:, 0].amin(0), rows[:, 1].amax(0)) for name, rows in batch_extremes.items()
    }

    def compute_sums(name: str, rows: Tensor) -> list[Tensor]:
        levels = ActivationQuantizer(*bounds[name])(rows)
        return [
            values.sum(0, dtype=torch.double) for values in (rows, levels, torch.ones_like(rows))
        ]

    totals = {
        name: rows.sum(0)
        for name, rows in _collect_input_stats(encoder, texts, compute_sums).items()
    }
    return {
        name: torch.stack([*bounds[name], *(total[:2] / total[2]).float()])
        for name, total in totals.items()
    }


def _collect_input_stats(
    encoder: Encoder | TrainedEncoder,
    texts: Sequence[str],
    compute_stats: Callable[[str, Tensor], list[Tensor]],
) -> dict[str, Tensor]:
    """Return `compute_stats` of each linear layer's input: [batches, statistics, inputs]."""
    batch_stats = defaultdict(list)

    def record_input(name: str, _: nn.Module, arguments: tuple[Tensor]) -> None:
        batch_stats[name].append(
            torch.stack(compute_stats(name, arguments[0].flatten(0, 1).float()))
        )

    hooks = [
        module.register_forward_pre_hook(partial(record_input, name))
        for name, module in encoder.runner.model.named_modules()
        if isinstance(module, nn.Linear)
    ]
    encoder(texts)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(rows) for name, rows in batch_stats.items()}
