"""Read the public corpora, and prepare the graph, tagger and encoder that a Trainer needs."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from kcdwatch.errors import UsageError
from kcdwatch.features.spans import extract_spans
from kcdwatch.training.cache import Cache
from kcdwatch.training.config import TrainingConfig
from kcdwatch.training.data.corpora import (
    LEXICON_EXTRA_FACTOR,
    PAPER_GRAPH,
    TASK_LABELS,
    Example,
    read_baly,
    read_semeval,
    require_data_file,
)
from kcdwatch.training.data.recent_articles import RecentArticle
from kcdwatch.training.default_model import (
    load_default_tagger,
)
from kcdwatch.training.encoder.stages import RECIPES
from kcdwatch.training.encoder.train import train_encoder
from kcdwatch.training.evaluation.cross_validation import (
    make_training_filter,
)
from kcdwatch.training.graph.extended_graph import compile_extended_graph
from kcdwatch.training.graph.paper_graph import compile_paper_graph
from kcdwatch.training.resources.prepare import CachedEncoders, prepare_resources, shuffle_by_hash
from kcdwatch.training.resources.tagger import train_tagger
from kcdwatch.training.trainer import Trainer

logger = logging.getLogger(__name__)


def build_trainer(
    config: TrainingConfig,
    data_directory: Path,
    cache: Cache,
    device: torch.device,
    recent_articles: Sequence[RecentArticle] = (),
) -> tuple[Trainer, dict[str, Any]]:
    """Return a Trainer, and the manifest's record of how its resources were made."""
    preset, seed = config.preset, config.seed
    examples, lexicon_only_examples = _read_examples(config, data_directory)
    check_folds(config, examples, data_directory, min_folds=3)
    training_examples = list(filter(make_training_filter([config.hold_out], examples), examples))
    if preset.own_graph:
        graph = compile_extended_graph(data_directory)
    else:
        graph = compile_paper_graph(require_data_file(data_directory, PAPER_GRAPH))
    # All folds share the resources, so they are derived from articles that are never scored.
    unscored = [example for example in training_examples if not example.scored] or training_examples
    masked = preset.features.mask_outlets
    articles = [*(e.text for e in unscored), *(article.text for article in recent_articles)]
    texts = shuffle_by_hash(span.text for text in articles for span in extract_spans(text, masked))
    tagger, tense_agreement = (
        train_tagger(texts, data_directory, cache, seed)
        if config.new_tagger
        else load_default_tagger()
    )
    record: dict[str, Any] = {"per_site": config.per_site}
    weights = None
    if config.encoder_recipe:
        held_out_folds = () if config.hold_out is None else (config.hold_out,)
        recipe = replace(RECIPES[config.encoder_recipe], held_out_folds=held_out_folds)
        weights, record["encoder"] = train_encoder(
            recipe, data_directory, config.recent_path, cache, device, seed
        )
    encoders = CachedEncoders(preset.features, device, cache, weights)
    resources, agreement = prepare_resources(texts, preset, encoders, graph, tagger, seed)
    agreement = {"tense": tense_agreement, **agreement}
    record["teacher_agreement"] = {cue: round(share, 4) for cue, share in agreement.items()}
    tasks = {task: labels for task, labels in TASK_LABELS.items() if task in config.tasks}
    trainer = Trainer(preset, tasks, resources, encoders, examples, lexicon_only_examples, seed)
    return trainer, record


def _read_examples(
    config: TrainingConfig, data_directory: Path
) -> tuple[list[Example], list[Example]]:
    """Return the network's examples and the additional lexicon-only examples."""
    logger.info("Reading the corpora")
    extra_per_site = config.per_site * LEXICON_EXTRA_FACTOR * config.preset.words
    examples, lexicon_only_examples = (
        read_baly(data_directory, config.per_site, extra_per_site)
        if "lean" in config.tasks
        else ([], [])
    )
    if "hyperpartisan" in config.tasks:
        examples += read_semeval(data_directory)
    return examples, lexicon_only_examples


def check_folds(
    config: TrainingConfig, examples: Sequence[Example], source: Path, min_folds: int
) -> None:
    for task in {example.task for example in examples}:
        folds = {example.fold for example in examples if example.task == task}
        if config.hold_out not in {None, *folds}:
            raise UsageError(f"{source} has no fold {config.hold_out}, only {sorted(folds)}.")
        if len(folds - {config.hold_out}) < min_folds:
            raise UsageError(f"{source} needs {min_folds} folds to train on, besides any held out.")
