from pathlib import Path
from typing import Annotated, Literal

import typer

from kcdwatch import research
from kcdwatch.cli.assignments import parse_assignments, parse_columns
from kcdwatch.cli.global_options import DeviceOption, GlobalOptions, ModelOption
from kcdwatch.cli.output import OutputOption, open_output_stream, resolve_output_format
from kcdwatch.errors import UsageError


def validate_model(
    global_options: GlobalOptions,
    file: Annotated[
        Path,
        typer.Argument(
            help="A .csv, .xlsx, .jsonl or .json file with label, and text or a stored url or id."
        ),
    ],
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=NAME",
            help="The column that holds label, text, title, url, id or outlet. May be repeated.",
        ),
    ] = None,
    label_map: Annotated[
        list[str] | None,
        typer.Option(
            "--map",
            metavar="YOURS=LABEL",
            help="Translate a label, as in liberal=left. May be repeated.",
        ),
    ] = None,
    format: Annotated[
        Literal["table", "json"] | None,
        typer.Option(help="Default: the extension of --output, else table."),
    ] = None,
    output: OutputOption = None,
    model: ModelOption = None,
    device: DeviceOption = None,
) -> None:
    """Score the current model on your own labels. Trains and stores nothing."""
    from kcdwatch.report.render.json_csv import write_json
    from kcdwatch.report.render.research_output import write_validation_table

    output_format = resolve_output_format(format, output, ("table", "json"))
    if output and output.expanduser().resolve() == file.expanduser().resolve():
        raise UsageError(f"--output would overwrite the labels, {file}.")
    with open_output_stream(global_options, output) as stream:
        validation = research.validate_model(
            global_options.db,
            file,
            model=model,
            device=device,
            columns=parse_columns(column),
            label_map=parse_assignments(label_map, "--map needs YOURS=LABEL, such as 1=right"),
            config=global_options.config,
        )
        if output_format == "json":
            write_json(validation, stream)
        elif output or not global_options.quiet:
            write_validation_table(validation, stream)
