from typing import Annotated, Literal

import typer

from kcdwatch import api
from kcdwatch.cli.filters import FilterOptions, LabelsOption, with_filters
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.cli.output import OutputOption, open_output_stream, resolve_output_format
from kcdwatch.cli.report import disable_gc

DEFAULT_LIMIT = 20
FORMAT_HELP = "Default: the extension of --output, else table."


@with_filters
@disable_gc()
def list_stories(
    global_options: GlobalOptions,
    filters: FilterOptions,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, help=f"At most this many. Default: {DEFAULT_LIMIT}, or all in JSON and CSV."
        ),
    ] = None,
    format: Annotated[
        Literal["table", "json", "csv", "html"] | None, typer.Option(help=FORMAT_HELP)
    ] = None,
    output: OutputOption = None,
) -> None:
    """List the largest stories, each side's share of their coverage, and the blind spots."""
    from kcdwatch.report.render.story_output import write_stories

    output_format = resolve_output_format(format, output, ("table", "json", "csv", "html"))
    if global_options.quiet and not output and output_format == "table":
        return
    if output_format in ("table", "html"):
        limit = limit or DEFAULT_LIMIT
    report = api.list_stories(
        global_options.db, limit=limit, config=global_options.config, **vars(filters)
    )
    with open_output_stream(global_options, output) as stream:
        write_stories(report, output_format, stream)


@disable_gc()
def show_story(
    global_options: GlobalOptions,
    story_id: Annotated[int, typer.Argument(metavar="ID", help="As 'stories' lists it.")],
    model: LabelsOption = None,
    format: Annotated[
        Literal["table", "json", "html"] | None, typer.Option(help=FORMAT_HELP)
    ] = None,
    output: OutputOption = None,
) -> None:
    """Show one story's headlines, leans and strongest passages, from left to right."""
    from kcdwatch.report.render.story_output import write_story

    output_format = resolve_output_format(format, output, ("table", "json", "html"))
    if global_options.quiet and not output and output_format == "table":
        return
    story = api.get_story(global_options.db, story_id, model=model, config=global_options.config)
    with open_output_stream(global_options, output) as stream:
        write_story(story, output_format, stream)
