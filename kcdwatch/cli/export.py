from typing import Annotated, Literal

import typer

from kcdwatch.cli.filters import FilterOptions, open_report_query, with_filters
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.cli.output import OutputOption, open_output_stream, resolve_output_format


@with_filters
def export(
    global_options: GlobalOptions,
    filters: FilterOptions,
    format: Annotated[
        Literal["jsonl", "json", "csv"] | None,
        typer.Option(help="Default: the extension of --output, else jsonl."),
    ] = None,
    output: OutputOption = None,
    rows: Annotated[
        Literal["articles", "paragraphs", "walks"], typer.Option(help="What a row is.")
    ] = "articles",
) -> None:
    """Write each stored article with its status and label, or its paragraphs' cues or walks."""
    from kcdwatch.report import export as writer

    output_format = resolve_output_format(format, output, ("jsonl", "json", "csv"))
    with (
        open_report_query(global_options, filters) as (connection, query),
        open_output_stream(global_options, output) as stream,
    ):
        writer.export_rows(connection, query, rows, output_format, stream)
