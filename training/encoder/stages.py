"""The stages from passages to a trained student. Each is cached, so a killed run resumes."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
import torch
from tokenizers import Tokenizer

from kcdwatch.model.modernbert import ModernBert
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.encoder.batches import TokenizedCorpus, tokenize_passages
from kcdwatch.training.encoder.entities import add_entity_spans, recognize_entities
from kcdwatch.training.encoder.evaluation import evaluate_encoder
from kcdwatch.training.encoder.optimization import OptimizationConfig, fit_encoder
from kcdwatch.training.encoder.passage import Passage
from kcdwatch.training.encoder.pretrained import (
    StudentShape,
    load_pretrained,
    load_tokenizer,
    prune_model,
)
from kcdwatch.training.encoder.targets import (
    Targets,
    build_label_targets,
    compute_semantic_targets,
    compute_teacher_targets,
)

logger = logging.getLogger(__name__)

# The largest that keeps `classify` six times as fast as a BERT-base classifier on AVX2.
STUDENT_SHAPE = StudentShape(layer_count=6, head_count=8, intermediate_size=512)


@dataclass(frozen=True)
class EncoderRecipe:
    # None trains the student on the labels themselves.
    teacher: OptimizationConfig | None
    student: OptimizationConfig
    # The number of passages that the named-entity recognizer labels.
    entity_passages: int
    # The number of passages whose pretrained sentence embeddings the student learns to keep.
    semantic_passages: int
    shape: StudentShape = STUDENT_SHAPE
    # No stage reads the articles of these folds' outlets.
    held_out_folds: tuple[int, ...] = ()


RECIPES = {
    "distill": EncoderRecipe(
        teacher=OptimizationConfig(
            epochs=2, batch_tokens=16384, learning_rate=4e-5, with_context=True
        ),
        student=OptimizationConfig(
            epochs=12,
            batch_tokens=65536,
            learning_rate=2e-3,
            embedding_learning_rate=1e-3,
            weight_decay=0.05,
            dropout=0.05,
            mask_rate=0.03,
        ),
        entity_passages=20_000,
        semantic_passages=1_000_000,
    ),
    "direct": EncoderRecipe(
        teacher=None,
        student=OptimizationConfig(epochs=1, batch_tokens=4096, learning_rate=8e-4, dropout=0.05),
        entity_passages=2_000,
        semantic_passages=10_000,
    ),
}


@dataclass
class EncoderTrainer:
    """The three directories hold pretrained checkpoints. The teacher's may be None if unused."""

    passages: Sequence[Passage]
    recipe: EncoderRecipe
    teacher_directory: Path | None
    student_directory: Path
    recognizer_directory: Path
    cache: Cache
    device: torch.device
    seed: int

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return load_tokenizer(self.student_directory)

    @cached_property
    def checksum(self) -> int:
        checksum = 0
        for passage in self.passages:
            values = passage.paragraphs, passage.slant, passage.weight, passage.label_rate
            checksum = crc32(repr((values, passage.distillation_rate)).encode(), checksum)
        return checksum

    @cached_property
    def corpus(self) -> TokenizedCorpus:
        logger.info("Tokenizing %d passages", len(self.passages))
        tokenize = partial(tokenize_passages, self.passages, self.tokenizer)
        tokens = self.cache.get_or_compute("tokens", self.checksum, tokenize)
        return TokenizedCorpus(self.passages, tokens, self.device)

    @cached_property
    def labels(self) -> Targets:
        indices = self._select_passages(self.recipe.entity_passages).tolist()
        texts = [text for index in indices for text in self.passages[index].paragraphs]
        logger.info("Recognizing names in %d paragraphs", len(texts))
        recognize = partial(recognize_entities, texts, self.recognizer_directory, self.device)
        inputs = self.checksum, crc32(repr(indices).encode())
        entities = iter(self.cache.get_or_compute("entities", inputs, recognize))
        passages = list(self.passages)
        for index in indices:
            passages[index] = add_entity_spans(passages[index], entities)
        return build_label_targets(passages, self.corpus, self.tokenizer)

    def train_teacher(self) -> tuple[ModernBert, dict[str, float]]:
        """Return the fine-tuned teacher and its development scores."""
        assert self.recipe.teacher and self.teacher_directory
        logger.info("Fine-tuning the teacher")
        torch.manual_seed(self.seed)
        teacher = load_pretrained(self.teacher_directory).to(self.device)
        tokens = dict(self.labels.tokens)
        del tokens["entity"]
        rates = self._get_rates(lambda passage: passage.label_rate)
        targets = replace(self.labels, tokens=tokens)
        return teacher, self._fit("teacher", teacher, rates, targets, self.recipe.teacher)

    def build_student_targets(self, teacher: ModernBert | None) -> Targets:
        logger.info("Computing the student's targets")
        indices = np.flatnonzero(self._get_rates(self._get_student_rate))
        targets = self.labels
        if teacher and self.recipe.teacher:
            batch_tokens = self.recipe.teacher.batch_tokens
            targets = compute_teacher_targets(
                teacher, self.corpus, indices, targets, self.tokenizer, batch_tokens
            )
        pretrained = load_pretrained(self.student_directory).to(self.device)
        batch_tokens = self.recipe.student.batch_tokens
        indices = self._select_passages(self.recipe.semantic_passages)
        compute = partial(compute_semantic_targets, pretrained, self.corpus, indices, batch_tokens)
        inputs = self.checksum, crc32(indices.tobytes())
        semantic = self.cache.get_or_compute("semantic", inputs, compute)
        return replace(targets, semantic=semantic.to(self.device))

    def train_student(self, targets: Targets) -> tuple[ModernBert, dict[str, float]]:
        """Return the trained student and its development scores."""
        logger.info("Training the student")
        config, rates = self.recipe.student, self._get_rates(self._get_student_rate)
        torch.manual_seed(self.seed)
        sample = np.random.default_rng(self.seed).permutation(np.flatnonzero(rates))
        batch = next(self.corpus.iter_batches(sample, config.batch_tokens, config.with_context))
        pretrained = load_pretrained(self.student_directory).to(self.device)
        student = prune_model(pretrained, batch, self.recipe.shape)
        return student, self._fit("student", student, rates, targets, config)

    def _select_passages(self, count: int) -> np.ndarray:
        """Sample at most `count` passage indices, in proportion to the student's rates."""
        rates = self._get_rates(self._get_student_rate)
        indices = np.flatnonzero(rates)
        keys = np.random.default_rng(0).exponential(size=len(indices)) / rates[indices]
        return np.sort(indices[keys.argsort()[:count]])

    def _get_student_rate(self, passage: Passage) -> float:
        return passage.distillation_rate if self.recipe.teacher else passage.label_rate

    def _get_rates(self, get_rate: Callable[[Passage], float]) -> np.ndarray:
        held_out_folds = self.recipe.held_out_folds
        return np.array([get_rate(p) * (p.fold not in held_out_folds) for p in self.passages])

    def _fit(
        self,
        name: str,
        model: ModernBert,
        rates: np.ndarray,
        targets: Targets,
        config: OptimizationConfig,
    ) -> dict[str, float]:
        recipe = asdict(self.recipe) | ({"student": 0, "shape": 0} if name == "teacher" else {})
        key = f"{name}-{compute_digest(self.checksum, recipe, self.seed, self.device.type)}"

        def save_checkpoint(state: dict[str, Any]) -> None:
            self.cache.save(key, state)

        fit_encoder(
            model,
            self.corpus,
            rates,
            targets,
            config,
            seed=self.seed,
            checkpoint=self.cache.load(key),
            save_checkpoint=save_checkpoint,
        )
        metrics = evaluate_encoder(
            model, self.corpus, self.tokenizer, config.batch_tokens, config.with_context
        )
        logger.info("The %s's development scores: %s", name, metrics)
        return metrics
