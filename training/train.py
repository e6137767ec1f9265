"""Train and save a model directory, from the public data or from a custom corpus."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from scipy.special import softmax

from kcdwatch import __version__
from kcdwatch.bundle.manifest import HeldOutMetrics, Manifest
from kcdwatch.bundle.serialization import ModelComponents, save_bundle
from kcdwatch.errors import KcdwatchError
from kcdwatch.model.gate import PoliticsGate
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.calibration import fit_calibration
from kcdwatch.training.config import TrainingConfig
from kcdwatch.training.data.corpora import (
    Example,
)
from kcdwatch.training.data.custom_corpus import read_corpus, scale_epochs
from kcdwatch.training.data.recent_articles import RecentArticle, iter_recent_articles
from kcdwatch.training.default_model import (
    get_resources,
    load_default_components,
)
from kcdwatch.training.evaluation.cross_validation import (
    SEARCH_FOLDS,
    cross_validate,
    make_training_filter,
)
from kcdwatch.training.evaluation.metrics import compute_held_out_metrics, compute_metrics
from kcdwatch.training.gate.examples import read_gate_examples
from kcdwatch.training.gate.fit import fit_gate
from kcdwatch.training.preparation import build_trainer, check_folds
from kcdwatch.training.resources.prepare import CachedEncoders
from kcdwatch.training.trainer import TrainedModel, Trainer

logger = logging.getLogger(__name__)

MIN_SCALE = 1e-3
# The topics and the gate read one in this many of the recent articles.
RECENT_SAMPLING_INTERVAL = 8


def train_model(
    config: TrainingConfig,
    data_directory: Path,
    output_directory: Path,
    cache: Cache,
    device: torch.device,
) -> Manifest:
    """Train on the public corpora in `data_directory`, and save to `output_directory`."""
    recent_articles = []
    if config.recent_path:
        recent_articles = list(iter_recent_articles(config.recent_path, RECENT_SAMPLING_INTERVAL))
    trainer, record = build_trainer(config, data_directory, cache, device, recent_articles)
    gate = None
    if config.preset.decline:
        training_examples = list(
            filter(make_training_filter([config.hold_out], trainer.examples), trainer.examples)
        )
        gate, record["declined"] = _fit_gate(
            trainer, data_directory, training_examples, recent_articles
        )
    return _fit_and_save(config, trainer, gate, record, SEARCH_FOLDS, output_directory)


def train_custom_model(
    config: TrainingConfig,
    corpus_path: Path,
    data_directory: Path | None,
    output_directory: Path,
    cache: Cache,
    device: torch.device,
) -> Manifest:
    """Train on the corpus at `corpus_path`, and save to `output_directory`.

    Only the lean task gets the politics gate, because other labels may not be about politics.
    """
    task, labels, examples = read_corpus(corpus_path)
    check_folds(config, examples, corpus_path, min_folds=2)
    preset = config.preset if config.fixed_epochs else scale_epochs(config.preset, len(examples))
    preset = preset.apply_overrides({"decline": preset.decline and task == "lean"})
    encoders = CachedEncoders(preset.features, device, cache)
    resources = get_resources(preset, examples, encoders, data_directory)
    trainer = Trainer(preset, {task: labels}, resources, encoders, examples, (), config.seed)
    gate = load_default_components().gate if preset.decline else None
    return _fit_and_save(config, trainer, gate, {"corpus": corpus_path.name}, (), output_directory)


def _fit_and_save(
    config: TrainingConfig,
    trainer: Trainer,
    gate: PoliticsGate | None,
    extra_record: dict[str, Any],
    search_folds: Sequence[int],
    output_directory: Path,
) -> Manifest:
    is_allowed = make_training_filter([config.hold_out], trainer.examples)
    training_examples, lexicon_only_examples = (
        list(filter(is_allowed, trainer.examples)),
        list(filter(is_allowed, trainer.lexicon_only_examples)),
    )
    record: dict[str, Any] = {
        "version": __version__,
        "seed": config.seed,
        "hold_out": config.hold_out,
        "device": trainer.encoders.device.type,
        "corpus_checksum": compute_digest(training_examples, lexicon_only_examples),
        "articles": Counter(example.task for example in training_examples),
        "further_articles_for_words": len(lexicon_only_examples),
        **extra_record,
    }
    logger.info("Fitting the model")
    trained_model, held_out_metrics = trainer.fit(is_allowed), None
    if config.preset.calibrate:
        record["unseen_outlets"], held_out_metrics = _calibrate_model(
            trainer, trained_model, config.hold_out, search_folds
        )
    if config.hold_out is not None:
        record["held_out"] = _score_fold(trainer, trained_model, config.hold_out)
    sites = Counter(
        example.site for example in [*training_examples, *lexicon_only_examples] if example.site
    )
    lexicon = trained_model.lexical_model.build_lexicon() if trained_model.lexical_model else None
    return save_bundle(
        output_directory,
        ModelComponents(trainer.resources, trained_model.network, lexicon, gate),
        name=config.name,
        preset=trainer.preset,
        tasks=trainer.tasks,
        sites=dict(sorted(sites.items())),
        training=record,
        trust=held_out_metrics,
    )


def _calibrate_model(
    trainer: Trainer, trained_model: TrainedModel, hold_out: int | None, search_folds: Sequence[int]
) -> tuple[dict[str, Any], HeldOutMetrics | None]:
    held_out_predictions = cross_validate(trainer, hold_out)
    for task, predictions in held_out_predictions.items():
        calibration = fit_calibration(predictions.component_logits, predictions.examples)
        # Near-zero scales give every article the same probabilities, which would mislead reports.
        if abs(calibration.matrices).max() < MIN_SCALE:
            raise KcdwatchError(
                "The model does no better than guessing on held-out folds, so it was not saved. "
                "Use more articles, or labels that are predictable from the text."
            )
        trained_model.apply_calibration(task, calibration)
    lean = held_out_predictions.get("lean")
    held_out_metrics = compute_held_out_metrics(lean.examples, lean.probabilities) if lean else None
    return {
        task: task_predictions.compute_fold_metrics(search_folds)
        for task, task_predictions in held_out_predictions.items()
    }, held_out_metrics


def _fit_gate(
    trainer: Trainer,
    data_directory: Path,
    training_examples: Sequence[Example],
    recent_articles: Sequence[RecentArticle],
) -> tuple[PoliticsGate, dict[str, float]]:
    logger.info("Fitting the politics gate")

    def encode_texts(texts: Sequence[str]) -> torch.Tensor:
        return trainer.resources.standardise_vectors(trainer.encoders.encoder(texts))

    examples = read_gate_examples(data_directory, training_examples, recent_articles)
    state_dict, metrics = fit_gate(examples, encode_texts, trainer.seed)
    gate = PoliticsGate(trainer.preset.network.text_size)
    gate.load_state_dict(state_dict)
    return gate, {name: value for name, value in metrics.items() if "first_" not in name}


def _score_fold(
    trainer: Trainer, trained_model: TrainedModel, fold: int
) -> dict[str, dict[str, float]]:
    test_examples = [
        example for example in trainer.examples if example.fold == fold and example.scored
    ]
    return {
        task: compute_metrics(
            task_examples,
            softmax(trainer.compute_component_logits(trained_model, task_examples).sum(1), 1),
            labels,
        )
        for task, labels in trainer.tasks.items()
        if (task_examples := [example for example in test_examples if example.task == task])
    }
