from typing import Annotated

import typer

from kcdwatch import api
from kcdwatch.cli.global_options import DeviceOption, GlobalOptions, ModelOption


def classify(
    global_options: GlobalOptions,
    device: DeviceOption = None,
    model: ModelOption = None,
    limit: Annotated[int | None, typer.Option(min=0, help="At most this many articles.")] = None,
    relabel: Annotated[
        bool, typer.Option("--relabel", help="Apply your knowledge edits to old articles too.")
    ] = False,
) -> None:
    """Label the articles that the model has not read yet, newest first."""
    api.classify_articles(
        global_options.db,
        model=model,
        device=device,
        limit=limit,
        relabel=relabel,
        config=global_options.config,
    )
