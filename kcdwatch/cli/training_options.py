"""Options and set-up shared by `train` and `benchmark`."""

import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.errors import KcdwatchError, UsageError

if TYPE_CHECKING:
    import torch

    from kcdwatch.training.cache import Cache

PresetName = Literal["default", "paper", "quick"]

PerSiteOption = Annotated[
    int, typer.Option(min=1, help="Maximum articles per site from Baly's corpus.")
]
SeedOption = Annotated[int, typer.Option(min=0, max=2**31, help="The random seed.")]
CacheOption = Annotated[Path | None, typer.Option(help="Default: the user's cache directory.")]


def prepare_training_environment(
    global_options: GlobalOptions,
    data_directory: Path | None,
    cache: Path | None,
    device: str | None,
) -> tuple["Cache", "torch.device"]:
    """Return the cache and the device. Quick checks run before PyTorch is imported."""
    if data_directory and not data_directory.is_dir():
        raise UsageError(f"No such directory: {data_directory}")
    _check_training_versions()
    if not all(map(find_spec, ("bertopic", "matplotlib", "nltk", "torch_geometric"))):
        raise KcdwatchError("This needs the train extra. In a checkout: pip install '.[train]'")

    import platformdirs

    from kcdwatch.model.device import choose_device
    from kcdwatch.training.cache import Cache

    torch_device = choose_device(device or global_options.settings.classify.device)
    return Cache(cache or platformdirs.user_cache_path("kcdwatch")), torch_device


def _get_torch_version() -> str:
    from importlib.metadata import version

    return version("torch")


def _check_training_versions() -> None:
    """torch-geometric 2.8 cannot build layers on Python 3.15, or be imported on PyTorch 2.16."""
    python_version, torch_version = sys.version_info[:2], _get_torch_version()
    if python_version >= (3, 15) or tuple(map(int, torch_version.split(".")[:2])) >= (2, 16):
        raise KcdwatchError(
            "train and benchmark need Python 3.14 with PyTorch 2.15, because torch-geometric does "
            f"not work on later versions. This is Python {'.'.join(map(str, python_version))} with "
            f"PyTorch {torch_version}. In a checkout, run: make install-dev"
        )
