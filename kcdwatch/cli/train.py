import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from kcdwatch.cli.global_options import DeviceOption, GlobalOptions
from kcdwatch.cli.training_options import (
    CacheOption,
    PerSiteOption,
    PresetName,
    SeedOption,
    prepare_training_environment,
)
from kcdwatch.errors import UsageError


def train(
    global_options: GlobalOptions,
    output: Annotated[Path, typer.Option(help="The model directory to write.")],
    data: Annotated[Path | None, typer.Option(help="The public data directory.")] = None,
    corpus: Annotated[
        Path | None, typer.Option(help="Train on this labelled JSONL or CSV file instead.")
    ] = None,
    preset: Annotated[PresetName, typer.Option(help="The hyperparameter preset.")] = "default",
    task: Annotated[
        Literal["both", "lean", "hyperpartisan"],
        typer.Option(help="What the model learns from the public data."),
    ] = "both",
    hold_out: Annotated[
        int | None, typer.Option(min=0, help="Train without this fold, and score on it.")
    ] = None,
    per_site: PerSiteOption = 100,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Maximum epoch count. Default: the preset's.")
    ] = None,
    new_tagger: Annotated[
        bool, typer.Option("--new-tagger", help="Train the tagger too. Default: the bundled one.")
    ] = False,
    new_encoder: Annotated[
        Literal["distill", "direct"] | None,
        typer.Option(
            help="Replace RoBERTa with a small encoder, distilled from a fine-tuned teacher "
            "(needs a GPU) or trained directly on the labels."
        ),
    ] = None,
    recent: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Recent articles (.jsonl.xz) to add to the public data.",
        ),
    ] = None,
    seed: SeedOption = 0,
    cache: CacheOption = None,
    device: DeviceOption = None,
) -> None:
    """Train a model on the public data or on your corpus. Cached, and resumable."""
    if not (data or corpus):
        raise UsageError("Name the public data with --data, or your own articles with --corpus.")
    if (new_encoder or recent) and (corpus or preset != "default"):
        raise UsageError("--new-encoder and --recent need the default preset, and no --corpus.")
    if output.exists() and not (output / "network.safetensors").exists() and any(output.iterdir()):
        raise UsageError(f"{output} contains other files. --output must be empty or a model.")
    environment = prepare_training_environment(global_options, data, cache, device)
    output.mkdir(parents=True, exist_ok=True)

    from kcdwatch.presets import PRESETS, TRAINED_ENCODER_OVERRIDES
    from kcdwatch.training import train as training
    from kcdwatch.training.config import TrainingConfig

    settings = PRESETS[preset].apply_overrides({"fit.epochs": epochs} if epochs else {})
    if new_encoder:
        settings = settings.apply_overrides(TRAINED_ENCODER_OVERRIDES)
    tasks = ("lean", "hyperpartisan") if task == "both" else (task,)
    name = "custom" if corpus else preset
    config = TrainingConfig(
        name,
        settings,
        tasks,
        per_site,
        hold_out,
        seed,
        new_tagger,
        bool(epochs),
        new_encoder,
        recent,
    )
    if corpus:
        manifest = training.train_custom_model(config, corpus, data, output, *environment)
    else:
        assert data
        manifest = training.train_model(config, data, output, *environment)
    if not global_options.quiet:
        print(json.dumps({"model": manifest.identity, **manifest.training}, indent=2))
