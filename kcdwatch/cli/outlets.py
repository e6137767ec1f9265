import json
import sys
from typing import Annotated, Literal

import typer

from kcdwatch import maintenance
from kcdwatch.cli.global_options import GlobalOptions, with_global_options

outlets = typer.Typer()

FormatOption = Annotated[Literal["table", "json"], typer.Option(help="The output format.")]


@outlets.callback(invoke_without_command=True)
@with_global_options
def handle_group(
    global_options: GlobalOptions, context: typer.Context, format: FormatOption = "table"
) -> None:
    """List, rename or merge outlets."""
    if context.invoked_subcommand is None:
        list_outlets(global_options, format)


def list_outlets(global_options: GlobalOptions, format: FormatOption = "table") -> None:
    """Show each outlet with its site, former names, and numbers of articles and feeds."""
    from kcdwatch.report.render.console import build_table, print_blocks

    summaries = maintenance.list_outlets(global_options.db, config=global_options.config)
    if format == "json":
        print(json.dumps({"outlets": summaries}, indent=2, default=vars))
        return
    rows = (
        (row.outlet, row.site, ", ".join(row.aliases), str(row.articles), str(row.feeds))
        for row in summaries
    )
    headings = ("Outlet", "Site", "Former names", "Articles", "Feeds")
    print_blocks([build_table(headings, rows, 3)], sys.stdout)


def rename_outlet(
    global_options: GlobalOptions,
    old: Annotated[str, typer.Argument(help="The outlet's name or site.")],
    new: Annotated[str, typer.Argument(help="A name that no other outlet has.")],
) -> None:
    """Rename an outlet. Feed lists and imports may continue to use the old name."""
    maintenance.rename_outlet(global_options.db, old, new, config=global_options.config)


def merge_outlets(
    global_options: GlobalOptions,
    sources: Annotated[list[str], typer.Argument(help="The outlets to remove.")],
    target: Annotated[str, typer.Argument(help="The outlet that gets their articles and feeds.")],
) -> None:
    """Merge outlets into the last one named. This cannot be undone."""
    maintenance.merge_outlets(global_options.db, sources, target, config=global_options.config)


for name, command in (("list", list_outlets), ("rename", rename_outlet), ("merge", merge_outlets)):
    outlets.command(name)(with_global_options(command))
