"""Ablate each component on held-out outlets, and measure the accuracy cost of int8.

    python benchmarks/ablation.py DATA [--folds 0 1]

It shares the cache of `kcdwatch train`. Each row is calibrated on the folds that it is scored on.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import platformdirs
import torch
from scipy.special import softmax

from kcdwatch.features.featuriser import Featuriser
from kcdwatch.model.encoder import load_encoder
from kcdwatch.presets import PRESETS
from kcdwatch.training.benchmark.trial import CUES, drop_edges
from kcdwatch.training.cache import Cache
from kcdwatch.training.calibration import fit_calibration
from kcdwatch.training.config import TrainingConfig
from kcdwatch.training.data.corpora import TASK_LABELS, Example
from kcdwatch.training.evaluation.cross_validation import SEARCH_FOLDS, make_training_filter
from kcdwatch.training.evaluation.metrics import compute_metrics
from kcdwatch.training.preparation import build_trainer
from kcdwatch.training.trainer import TrainedModel, Trainer

STUDIES = [["walks"], *([cue] for cue in CUES), ["walks", *CUES]]
CPU = torch.device("cpu")


class FoldEvaluator:
    def __init__(self, trainer: Trainer, folds: Sequence[int]) -> None:
        lean_examples = [example for example in trainer.examples if example.task == "lean"]
        self.examples_by_fold = {
            fold: [e for e in lean_examples if e.fold == fold] for fold in folds
        }
        self.examples = [
            example for fold_examples in self.examples_by_fold.values() for example in fold_examples
        ]
        self.scored_indices = [
            index for index, example in enumerate(self.examples) if example.scored
        ]

    def fit(self, trainer: Trainer) -> list[TrainedModel]:
        return [
            trainer.fit(make_training_filter([fold], trainer.examples))
            for fold in self.examples_by_fold
        ]

    def predict(self, trainer: Trainer, trained_models: Sequence[TrainedModel]) -> np.ndarray:
        return np.concatenate(
            list(
                map(
                    trainer.compute_component_logits, trained_models, self.examples_by_fold.values()
                )
            )
        )

    def compute_probabilities(
        self, component_logits: np.ndarray, calibration_logits: np.ndarray | None = None
    ) -> np.ndarray:
        calibration = fit_calibration(
            component_logits if calibration_logits is None else calibration_logits, self.examples
        )
        return softmax(calibration.combine_logits(component_logits), 1)[self.scored_indices]

    def format_metrics(self, probabilities: np.ndarray) -> str:
        metrics = compute_metrics(
            [self.examples[index] for index in self.scored_indices],
            probabilities,
            TASK_LABELS["lean"],
        )
        return f"{metrics['macro_f1']:.3f} / {metrics['left_right_auc']:.3f}"


def make_int8_trainer(trainer: Trainer, examples: Sequence[Example]) -> Trainer:
    settings, resources = trainer.preset.features, trainer.resources
    featuriser = Featuriser(
        settings, resources, load_encoder(settings, resources.encoder, CPU, resources.ranges), None
    )
    graphs = (features.graph for features in featuriser([example.text for example in examples]))
    int8_trainer = replace(trainer)
    int8_trainer.graphs = trainer.graphs | dict(zip(examples, graphs, strict=True))
    return int8_trainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, nargs="+", default=SEARCH_FOLDS)
    options = parser.parse_args()
    config = TrainingConfig("default", PRESETS["default"], tuple(TASK_LABELS), 100, None, 0)
    full_trainer, _ = build_trainer(
        config, options.data, Cache(platformdirs.user_cache_path("kcdwatch")), CPU
    )
    evaluator = FoldEvaluator(full_trainer, options.folds)

    def print_row(name: str, component_logits: np.ndarray) -> None:
        network_only, with_lexicon = (
            evaluator.format_metrics(evaluator.compute_probabilities(logits))
            for logits in (component_logits[:, :1], component_logits)
        )
        print(f"{name}: network {network_only}; with words {with_lexicon}", flush=True)

    print("macro-F1 / AUC")
    component_logits = evaluator.predict(
        full_trainer, trained_models := evaluator.fit(full_trainer)
    )
    print_row("whole", component_logits)
    print_row("without the slant labels and written samples", component_logits[:, :2])
    int8_logits = evaluator.predict(
        make_int8_trainer(
            full_trainer, [evaluator.examples[index] for index in evaluator.scored_indices]
        ),
        trained_models,
    )
    float_probabilities, int8_probabilities = (
        evaluator.compute_probabilities(component_logits),
        evaluator.compute_probabilities(int8_logits, component_logits),
    )
    agreement, lean_changes = (
        (float_probabilities.argmax(1) == int8_probabilities.argmax(1)).mean(),
        abs((float_probabilities - int8_probabilities) @ [-1, 0, 1]),
    )
    print(
        f"in int8: {evaluator.format_metrics(int8_probabilities)}, {agreement:.1%} same "
        f"labels, lean moves {lean_changes.mean():.4f}"
    )
    for components in STUDIES:
        trainer = replace(full_trainer, preset=config.preset.apply_overrides({"words": False}))
        trainer.identity, drop_rates = (
            f"{full_trainer.identity} {components}",
            dict.fromkeys(components, 1.0),
        )
        trainer.graphs = {
            e: drop_edges(graph, drop_rates, e.id) for e, graph in full_trainer.graphs.items()
        }
        component_logits[:, :1] = evaluator.predict(trainer, evaluator.fit(trainer))
        print_row(f"without {', '.join(components)}", component_logits)


if __name__ == "__main__":
    main()
