from pathlib import Path
from typing import Annotated

import typer

from kcdwatch import api
from kcdwatch.cli.assignments import parse_columns
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.types import DateOrder


def import_files(
    global_options: GlobalOptions,
    files: Annotated[
        list[Path],
        typer.Argument(
            help=".jsonl, .json, .csv, .xlsx, .html or .txt files, also as .gz, or directories."
        ),
    ],
    outlet: Annotated[
        str | None, typer.Option(metavar="NAME", help="The outlet of the articles that name none.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME",
            help="The column that holds text, title, url, outlet or published. May be repeated.",
        ),
    ] = None,
    date_order: Annotated[
        DateOrder | None,
        typer.Option(help="How to read 03/04/24. Default: inferred from the file's other dates."),
    ] = None,
) -> None:
    """Store articles that you already have, or correct those of an earlier import."""
    api.import_articles(
        global_options.db,
        files,
        outlet=outlet,
        columns=parse_columns(column),
        date_order=date_order,
        config=global_options.config,
    )
