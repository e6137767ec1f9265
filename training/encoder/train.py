"""Train a new encoder from the public data, by one of the recipes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.hub import ensure_checkpoint
from kcdwatch.presets import Checkpoint
from kcdwatch.training.cache import Cache
from kcdwatch.training.encoder.sources import read_passages
from kcdwatch.training.encoder.stages import EncoderRecipe, EncoderTrainer

TEACHER = Checkpoint(
    repository="answerdotai/ModernBERT-large",
    revision="45bb4654a4d5aaff24dd11d4781fa46d39bf8c13",
    files=("config.json", "model.safetensors"),
)
# It has the teacher's tokenizer.
STUDENT = Checkpoint(
    repository="ibm-granite/granite-embedding-small-english-r2",
    revision="2ab6fa8ea2d674564defd37171ae19079b864b33",
    files=("config.json", "tokenizer.json", "model.safetensors"),
)
RECOGNIZER = Checkpoint(
    repository="dslim/bert-base-NER",
    revision="d1a3e8f13f8c3566299d95fcfc9a8d2382a9affc",
    files=("config.json", "tokenizer_config.json", "vocab.txt", "model.safetensors"),
)


def train_encoder(
    recipe: EncoderRecipe,
    data_directory: Path,
    recent_path: Path | None,
    cache: Cache,
    device: torch.device,
    seed: int,
) -> tuple[EncoderWeights, dict[str, Any]]:
    """Return the student's weights, and the manifest's record of its training."""
    trainer = EncoderTrainer(
        passages=read_passages(data_directory, recent_path),
        recipe=recipe,
        teacher_directory=ensure_checkpoint(TEACHER) if recipe.teacher else None,
        student_directory=ensure_checkpoint(STUDENT),
        recognizer_directory=ensure_checkpoint(RECOGNIZER),
        cache=cache,
        device=device,
        seed=seed,
    )
    record: dict[str, Any] = {"recipe": asdict(recipe)}
    teacher = None
    if recipe.teacher:
        teacher, record["teacher"] = trainer.train_teacher()
    student, record["student"] = trainer.train_student(trainer.build_student_targets(teacher))
    return EncoderWeights.from_model(student, trainer.tokenizer.to_str()), record
