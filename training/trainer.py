"""Fit the network and the lexical model on a subset of the examples, and predict others."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import torch

from kcdwatch import __version__
from kcdwatch.errors import UsageError
from kcdwatch.features.featuriser import Featuriser
from kcdwatch.features.resources import FeatureResources
from kcdwatch.model.graph import ArticleGraph
from kcdwatch.model.network import KCD
from kcdwatch.presets import Preset
from kcdwatch.training.cache import compute_digest
from kcdwatch.training.calibration import Calibration
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.splits import select_validation_groups
from kcdwatch.training.fit import Dataset, DatasetSplits, fit_network, predict_logits
from kcdwatch.training.lexicon.fit import LexicalModel, fit_lexical_model
from kcdwatch.training.lexicon.terms import TermCounts
from kcdwatch.training.resources.prepare import CachedEncoders

logger = logging.getLogger(__name__)


def check_trainable(
    examples: Sequence[Example], tasks: Mapping[str, Sequence[str]], excluded_name: str
) -> None:
    """Raise UsageError unless `examples` include every label of every task."""
    present_labels = {(example.task, example.label) for example in examples}
    for task, labels in tasks.items():
        for label_index, label in enumerate(labels):
            if (task, label_index) not in present_labels:
                raise UsageError(
                    f"Without {excluded_name} and copies of its texts, "
                    f"no '{label}' article is left."
                )


@dataclass(frozen=True)
class TrainedModel:
    network: KCD
    lexical_model: LexicalModel | None

    @torch.no_grad()
    def apply_calibration(self, task: str, calibration: Calibration) -> None:
        """Fold `calibration` into the weights, so that inference needs no extra step."""
        head, matrices = self.network.get_head(task), calibration.matrices
        scale = torch.tensor(matrices[0]).to(head.weight)
        head.weight.copy_(scale.T @ head.weight)
        head.bias.copy_(head.bias @ scale + torch.tensor(calibration.bias).to(scale))
        if self.lexical_model:
            self.lexical_model.component_weights[task] = (
                self.lexical_model.component_weights[task] @ matrices[1:]
            )


@dataclass
class Trainer:
    """Holds a corpus and caches its features. The network trains on `examples` only."""

    preset: Preset
    tasks: Mapping[str, Sequence[str]]
    resources: FeatureResources
    encoders: CachedEncoders
    examples: Sequence[Example]
    lexicon_only_examples: Sequence[Example]
    seed: int

    @cached_property
    def identity(self) -> str:
        """A hash of every input to the graphs except the articles."""
        resources = self.resources
        # safetensors loads tensors in arbitrary order, so sort them by name.
        head_tensors = [tensor for _, tensor in sorted(resources.sentiment_head.items())]
        tensors = (*resources.tables, resources.centroids, *head_tensors)
        checksums = [crc32(tensor.contiguous().numpy().data) for tensor in tensors]
        symbolic_resources = resources.knowledge, resources.tagger
        return compute_digest(
            checksums, symbolic_resources, self.preset.features, self.encoders.encoder_identity
        )

    @cached_property
    def graphs(self) -> dict[Example, ArticleGraph]:
        logger.info("Building the graphs of %d articles", len(self.examples))
        settings, encoders = self.preset.features, self.encoders
        sentiment = encoders.sentiment if settings.needs_sentiment_model else None
        featuriser = Featuriser(settings, self.resources, encoders.encoder, sentiment)
        features = featuriser([example.text for example in self.examples])
        return {
            e: article_features.graph
            for e, article_features in zip(self.examples, features, strict=True)
        }

    @cached_property
    def term_counts(self) -> TermCounts:
        logger.info(
            "Counting the words of %d articles",
            len(self.examples) + len(self.lexicon_only_examples),
        )
        return TermCounts(
            [*self.examples, *self.lexicon_only_examples], self.preset, self.resources.knowledge
        )

    def build_dataset(self, examples: Sequence[Example]) -> Dataset:
        return Dataset(examples, [self.graphs[example] for example in examples])

    def fit(self, is_allowed: Callable[[Example], bool]) -> TrainedModel:
        """Train a model on the examples for which `is_allowed` returns True."""
        allowed_examples, settings = list(filter(is_allowed, self.examples)), self.preset.fit
        check_trainable(allowed_examples, self.tasks, "the held-out fold")
        validation_groups = (
            select_validation_groups(allowed_examples, self.seed, "all")
            if settings.stop_epochs
            else set()
        )
        training = self.build_dataset(
            [example for example in allowed_examples if example.group not in validation_groups]
        )
        validation = self.build_dataset(
            [example for example in allowed_examples if example.group in validation_groups]
        )
        torch.manual_seed(self.seed)
        network = KCD(self.preset.network, self.tasks, self.resources.tables)
        fit_inputs = (
            __version__,
            self.encoders.device.type,
            self.preset.network,
            settings,
            self.seed,
        )
        key = "fit-" + compute_digest(fit_inputs, self.identity, allowed_examples)
        network.to(self.encoders.device)
        fit_network(
            network,
            DatasetSplits(training, validation),
            settings,
            self.seed,
            (self.encoders.cache, key),
        )
        if not self.preset.words:
            return TrainedModel(network, None)
        lexicon_examples = [*allowed_examples, *filter(is_allowed, self.lexicon_only_examples)]
        return TrainedModel(
            network, fit_lexical_model(self.term_counts, lexicon_examples, self.tasks)
        )

    def compute_component_logits(
        self, trained_model: TrainedModel, examples: Sequence[Example]
    ) -> np.ndarray:
        """Return the network's logits, followed by the lexical model's.

        Shape: [examples, components, labels]. All `examples` must have the same task.
        """
        network_logits = predict_logits(trained_model.network, self.build_dataset(examples))[
            examples[0].task
        ].numpy()
        lexical_logits = (
            [trained_model.lexical_model.compute_logits(examples)]
            if trained_model.lexical_model
            else []
        )
        return np.hstack([network_logits[:, None], *lexical_logits])
