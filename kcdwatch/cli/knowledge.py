from pathlib import Path
from typing import Annotated

import typer

from kcdwatch import maintenance
from kcdwatch.cli.global_options import GlobalOptions, ModelOption, with_global_options
from kcdwatch.io.terminal import strip_control_characters

knowledge = typer.Typer()


@knowledge.callback()
@with_global_options
def handle_global_options(global_options: GlobalOptions) -> None:
    """Inspect the political knowledge graph, or compile it."""


@knowledge.command()
@with_global_options
def build(
    global_options: GlobalOptions,
    data: Annotated[Path, typer.Option(metavar="DIR", help="The public data, as for train.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the graph here, as JSON.")
    ] = None,
) -> None:
    """Compile the extended graph from its public sources, and count its facts."""
    from kcdwatch.knowledge.describe import describe_graph
    from kcdwatch.training.graph.extended_graph import compile_extended_graph

    graph = compile_extended_graph(data)
    if output:
        output.write_text(graph.model_dump_json(exclude_defaults=True) + "\n", encoding="utf-8")
    if not global_options.quiet:
        print(*describe_graph(graph), sep="\n")


@knowledge.command()
@with_global_options
def show(
    global_options: GlobalOptions,
    name: Annotated[list[str], typer.Argument(metavar="NAME", help="A name or an alias.")],
    model: ModelOption = None,
) -> None:
    """Show an entity's aliases, facts and sample walks, with your edits."""
    lines = maintenance.describe_entity(" ".join(name), model, config=global_options.config)
    print(*map(strip_control_characters, lines), sep="\n")
