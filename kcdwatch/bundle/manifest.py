"""A model directory's manifest. Reading it does not import PyTorch."""

import hashlib
import json
from math import sqrt
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kcdwatch.errors import KcdwatchError
from kcdwatch.io.messages import format_validation_error
from kcdwatch.presets import FrozenModel, Preset

FORMAT_VERSION = 3
MANIFEST_FILE_NAME = "manifest.json"
BUNDLED_MODELS = {"default": Path(__file__).parents[1] / "data" / "default"}


class HeldOutMetrics(FrozenModel):
    """Metrics on outlets that were held out of training."""

    outlets: int
    # Balanced accuracy against each article's outlet rating.
    accuracy: float
    # The mean lean of the outlets with each rating.
    typical: dict[str, float]
    # Standard deviations of lean: between outlets with one rating, and within one outlet.
    outlet_spread: float
    article_spread: float

    def compute_error_margin(self, article_count: float) -> float:
        """Return the 95% margin of an outlet's mean lean around its rating's mean."""
        return 1.96 * sqrt(self.outlet_spread**2 + self.article_spread**2 / article_count)


class Manifest(FrozenModel):
    format: int = FORMAT_VERSION
    name: str
    preset: Preset
    # The labels of each task. The first task determines an article's label.
    tasks: dict[str, tuple[str, ...]]
    # The SHA-256 of every other file in the model directory.
    files: dict[str, str]
    # Training settings and metrics.
    training: dict[str, Any]
    # The number of training articles from each site.
    sites: dict[str, int]
    # None if the model has no lean task or was not evaluated on held-out outlets.
    trust: HeldOutMetrics | None = None

    @property
    def labels(self) -> tuple[str, ...]:
        return next(iter(self.tasks.values()))

    @property
    def identity(self) -> str:
        """The name plus a hash of the files. Stored with each label to keep models apart."""
        content = json.dumps([sorted(self.files.items()), self.tasks])
        return f"{self.name}-{hashlib.sha256(content.encode()).hexdigest()[:8]}"


def find_model_directory(name: str) -> Path:
    """Return the directory for `name`, which is a bundled model's name or a path."""
    model_directory = BUNDLED_MODELS.get(name) or Path(name).expanduser()
    if not (model_directory / MANIFEST_FILE_NAME).is_file():
        raise KcdwatchError(
            f"No model '{name}': specify a directory that contains {MANIFEST_FILE_NAME}, "
            f"or one of: {', '.join(BUNDLED_MODELS)}."
        )
    return model_directory


def read_manifest(model_directory: Path) -> Manifest:
    path = model_directory / MANIFEST_FILE_NAME
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT_VERSION:
            raise KcdwatchError(
                f"{model_directory} was made by a newer kcdwatch. Upgrade to use it."
            )
        return Manifest.model_validate(fields)
    except ValidationError as error:
        reason = format_validation_error(error, {"extra_forbidden": "no such field"})
        raise KcdwatchError(f"{path} is not a kcdwatch manifest: {reason}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise KcdwatchError(
            f'{path} is not a kcdwatch manifest: expected a JSON object with an integer "format".'
        ) from error
