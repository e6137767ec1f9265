"""The options of one training run."""

from dataclasses import dataclass
from pathlib import Path

from kcdwatch.presets import Preset


@dataclass(frozen=True)
class TrainingConfig:
    name: str
    preset: Preset
    tasks: tuple[str, ...]
    per_site: int
    hold_out: int | None
    seed: int
    new_tagger: bool = False
    # True if the user set the epoch count, which disables `scale_epochs`.
    fixed_epochs: bool = False
    # A key of `RECIPES`. None keeps the preset's pretrained encoder.
    encoder_recipe: str | None = None
    # Adds today's subjects to the encoder, the topics and the politics gate.
    recent_path: Path | None = None
