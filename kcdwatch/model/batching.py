"""Run a transformer over token sequences of mixed lengths with little padding."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn

# Padded tokens per batch. CPU batches are small so that activations fit in the processor cache.
BATCH_TOKENS = {"cpu": 1024, "mps": 8192, "cuda": 32768}


class BatchRunner:
    """Run a frozen transformer on `device`.

    Only linear layers use `dtype`. Embeddings, residual sums and layer norms stay in float32,
    because RoBERTa's outlier channels would leave the others too little precision.
    """

    def __init__(self, model: nn.Module, device: torch.device, dtype: torch.dtype) -> None:
        self.device = device
        self.dtype = dtype
        self.model = model.eval().requires_grad_(False).to(device)
        for module in model.modules():
            if isinstance(module, nn.Linear):
                module.to(self.dtype)

    def run_batches(
        self,
        sequences: Sequence[Sequence[int]],
        pad_id: int,
        forward_fn: Callable[[Tensor, Tensor], Tensor],
    ) -> Tensor:
        """Apply `forward_fn(ids, mask)` to padded batches of `sequences`.

        Return one float32 row per sequence, on the CPU and in input order.
        """
        batches, rows = zip(*self.map_batches(sequences, pad_id, forward_fn), strict=True)
        order = torch.tensor([index for batch in batches for index in batch])
        return torch.cat(rows).float().cpu()[order.argsort()]

    def map_batches[T](
        self,
        sequences: Sequence[Sequence[int]],
        pad_id: int,
        forward_fn: Callable[[Tensor, Tensor], T],
    ) -> list[tuple[list[int], T]]:
        """Return the indices into `sequences` of each padded batch, and `forward_fn(ids, mask)`."""
        batches = list(batch_by_length(list(map(len, sequences)), BATCH_TOKENS[self.device.type]))

        def run_batch(batch: list[int]) -> T:
            ids = np.full((len(batch), len(sequences[batch[0]])), pad_id)
            mask = np.zeros(ids.shape, bool)
            for row, index in enumerate(batch):
                ids[row, : len(sequences[index])] = sequences[index]
                mask[row, : len(sequences[index])] = True
            use_autocast = self.dtype != torch.float32
            with (
                torch.no_grad(),
                torch.autocast(self.device.type, torch.bfloat16, enabled=use_autocast),
            ):
                return forward_fn(
                    *(torch.from_numpy(array).to(self.device) for array in (ids, mask))
                )

        results = (
            _map_in_threads(run_batch, batches)
            if self.device.type == "cpu"
            else map(run_batch, batches)
        )
        return list(zip(batches, results, strict=True))


def _map_in_threads[T](function: Callable[[list[int]], T], batches: list[list[int]]) -> list[T]:
    """Apply `function` to `batches` in a thread pool, with intra-op parallelism disabled.

    Intra-op threads synchronize after every operator, which is several times slower on a loaded
    machine.
    """
    thread_count = torch.get_num_threads()
    try:
        with ThreadPoolExecutor(
            thread_count, initializer=torch.set_num_threads, initargs=(1,)
        ) as pool:
            return list(pool.map(function, batches))
    finally:
        torch.set_num_threads(thread_count)


def batch_by_length(lengths: Sequence[int], max_tokens: int) -> Iterator[list[int]]:
    """Yield batches of indices into `lengths`, longest first, within `max_tokens` when padded."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        batch_size = max(1, max_tokens // lengths[order[start]])
        yield order[start : start + batch_size]
        start += batch_size


def split_windows(
    sequences: Sequence[Sequence[int]], max_tokens: int, start_id: int, end_id: int
) -> tuple[list[list[int]], Tensor]:
    """Split each sequence into equal windows that fit `max_tokens` with a start and an end token.

    Return the windows, and the index of each one's sequence.
    """
    windows, sequence_indices = [], []
    for sequence_index, ids in enumerate(sequences):
        count = max(1, ceil(len(ids) / (max_tokens - 2)))
        for position in range(count):
            start, end = len(ids) * position // count, len(ids) * (position + 1) // count
            windows.append([start_id, *ids[start:end], end_id])
            sequence_indices.append(sequence_index)
    return windows, torch.tensor(sequence_indices)
