"""Train the network, with checkpoints so that an interrupted run can resume."""

import logging
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from math import inf
from time import monotonic
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.optim.swa_utils import PARAM_LIST, AveragedModel, get_ema_multi_avg_fn

from kcdwatch.io.terminal import show_progress
from kcdwatch.model.device import choose_matmul_dtype
from kcdwatch.model.graph import ArticleGraph
from kcdwatch.model.graph_batch import collate_graphs
from kcdwatch.model.network import KCD
from kcdwatch.presets import FitSettings
from kcdwatch.training.cache import Cache
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.sample_weights import compute_balanced_weights

logger = logging.getLogger(__name__)

# The minimum interval between checkpoints. One takes 150 MB for the paper's network.
CHECKPOINT_SECONDS = 60
# Below this hidden size, casting to bfloat16 costs more time than it saves.
MIN_MIXED_PRECISION_WIDTH = 256

Logits = dict[str, Tensor]


@dataclass(frozen=True)
class Dataset:
    examples: Sequence[Example]
    graphs: Sequence[ArticleGraph]

    def compute_logits(self, network: KCD, rows: Tensor) -> Logits:
        device = network.walks.device
        is_wide = network.paragraph_in.out_features >= MIN_MIXED_PRECISION_WIDTH
        use_autocast = is_wide and choose_matmul_dtype(device) == torch.bfloat16
        with torch.autocast(device.type, torch.bfloat16, enabled=use_autocast):
            output = network(collate_graphs([self.graphs[row] for row in rows.tolist()], device))
        return {task: logits.cpu() for task, logits in output.logits.items()}

    def get_labels(self) -> Tensor:
        return torch.tensor([example.label for example in self.examples])

    def get_task_mask(self, task: str) -> Tensor:
        return torch.tensor([example.task == task for example in self.examples])

    def compute_weights(self, balance: bool) -> Tensor:
        if not balance:
            return torch.ones(len(self.examples))
        return torch.from_numpy(compute_balanced_weights(self.examples))


class DatasetSplits(NamedTuple):
    training: Dataset
    # Selects the best epoch. May be empty.
    validation: Dataset
    # Predicted after each epoch for the benchmarks. It never affects training.
    test: Dataset = Dataset((), ())


class History(NamedTuple):
    """The zero-based index of the selected epoch, and the logits after each epoch."""

    best_epoch: int
    validation: list[Logits]
    test: list[Logits]


@torch.no_grad()
def predict_logits(network: KCD, dataset: Dataset) -> Logits:
    """Return the logits in evaluation mode. Shape: [examples, labels] for each task."""
    if not dataset.examples:
        return {}
    network.eval()
    outputs = [
        dataset.compute_logits(network, rows)
        for rows in torch.arange(len(dataset.examples)).split(16)
    ]
    return {task: torch.cat([output[task] for output in outputs]) for task in network.heads}


def fit_network(
    network: KCD,
    datasets: DatasetSplits,
    settings: FitSettings,
    seed: int,
    checkpoint: tuple[Cache, str],
) -> History:
    """Train `network` in place, and restore the epoch with the lowest validation loss.

    With an empty validation set, the last epoch is kept. `checkpoint` is a cache and a key.
    """
    cache, key = checkpoint
    # Weight decay drives unused weights to denormal values, which are slow on a CPU.
    torch.set_flush_denormal(True)
    averaged_model = None
    if settings.averaging:
        averaged_model = AveragedModel(
            network, multi_avg_fn=partial(_update_ema, settings.averaging)
        )
    evaluated_network = cast(KCD, averaged_model.module) if averaged_model else network
    optimiser = torch.optim.Adam(
        network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    scheduler = torch.optim.lr_scheduler.ReduceLROnPlateau(
        optimiser, patience=settings.plateau_epochs
    )
    stateful_objects: dict[str, Any] = {
        "network": network,
        "optimiser": optimiser,
        "plateau": scheduler,
    }
    if averaged_model:
        stateful_objects["averaged_model"] = averaged_model
    initial_state = {"epoch": 0, "best_epoch": 0, "best_loss": inf, "validation": [], "test": []}
    state: dict[str, Any] = cache.load(key) or initial_state
    for name in stateful_objects.keys() & state.keys():
        stateful_objects[name].load_state_dict(state.pop(name))

    patience, last_checkpoint_time = settings.stop_epochs or settings.epochs, monotonic()
    while state["epoch"] < min(settings.epochs, state["best_epoch"] + patience):
        if monotonic() - last_checkpoint_time > CHECKPOINT_SECONDS:
            state_dicts = {name: value.state_dict() for name, value in stateful_objects.items()}
            cache.save(key, state | state_dicts)
            last_checkpoint_time = monotonic()
        epoch = state["epoch"] = state["epoch"] + 1
        torch.manual_seed(seed * 10_000 + epoch)
        for _ in _train_epoch(network, optimiser, datasets.training, settings, epoch):
            if averaged_model:
                averaged_model.update_parameters(network)
        state["validation"].append(predict_logits(evaluated_network, datasets.validation))
        state["test"].append(predict_logits(evaluated_network, datasets.test))
        loss = inf
        if datasets.validation.examples:
            loss = _compute_loss(state["validation"][-1], datasets.validation, settings)
            scheduler.step(loss)
            logger.debug("Epoch %d: validation loss %.4f", epoch, loss)
        if loss <= state["best_loss"]:
            best_state = deepcopy(evaluated_network.state_dict())
            state |= {"best_epoch": epoch, "best_loss": loss, "best": best_state}
    cache.save(key, state)
    network.load_state_dict(state["best"])
    return History(state["best_epoch"] - 1, state["validation"], state["test"])


def _train_epoch(
    network: KCD,
    optimiser: torch.optim.Optimizer,
    dataset: Dataset,
    settings: FitSettings,
    epoch: int,
) -> Iterator[None]:
    """Make one shuffled pass over `dataset`, yielding after each optimiser step."""
    network.train()
    labels, weights = dataset.get_labels(), dataset.compute_weights(settings.balance)
    task_masks = {task: dataset.get_task_mask(task) for task in network.heads}
    batches = torch.randperm(len(labels)).split(settings.batch_size)
    with show_progress(f"Epoch {epoch}", len(batches)) as advance:
        for rows in batches:
            loss = torch.zeros(())
            for task, logits in dataset.compute_logits(network, rows).items():
                task_mask = task_masks[task][rows]
                losses = cross_entropy(logits[task_mask], labels[rows][task_mask], reduction="none")
                loss = loss + losses @ weights[rows][task_mask] / len(rows)
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            advance(1)
            yield


def _update_ema(
    max_decay: float, averages: PARAM_LIST, parameters: PARAM_LIST, update_count: Tensor | int
) -> None:
    """Apply an arithmetic mean until its decay reaches `max_decay`, then an EMA."""
    decay = min(max_decay, 1 - 1 / (int(update_count) + 1))
    get_ema_multi_avg_fn(decay)(averages, parameters, update_count)


def _compute_loss(task_logits: Logits, dataset: Dataset, settings: FitSettings) -> float:
    labels, weights, loss = dataset.get_labels(), dataset.compute_weights(settings.balance), 0.0
    for task, logits in task_logits.items():
        task_mask = dataset.get_task_mask(task)
        loss += (
            cross_entropy(logits[task_mask], labels[task_mask], reduction="none")
            @ weights[task_mask]
        ).item()
    return loss / len(labels)
