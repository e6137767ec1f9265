import logging
from typing import TYPE_CHECKING, Annotated, Literal, TextIO

import typer

from kcdwatch import research
from kcdwatch.cli.filters import FilterOptions, with_filters
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.cli.output import OutputOption, open_output_stream, resolve_output_format
from kcdwatch.cli.report import disable_gc
from kcdwatch.errors import UsageError

if TYPE_CHECKING:
    from kcdwatch.report.research_types import Panel

logger = logging.getLogger(__name__)

PeriodOption = Annotated[
    Literal["day", "week", "month"] | None,
    typer.Option(help="The length of a period. Default: what suits the date range."),
]
MinItemsOption = Annotated[
    int, typer.Option(min=0, help="Only outlets with at least this many items in the date range.")
]


@with_filters
@disable_gc()
def write_panel(
    global_options: GlobalOptions,
    filters: FilterOptions,
    by: PeriodOption = None,
    min_articles: MinItemsOption = 0,
    format: Annotated[
        Literal["csv", "json"] | None,
        typer.Option(help="Default: the extension of --output, else csv."),
    ] = None,
    output: OutputOption = None,
) -> None:
    """Write counts and lean for every outlet in every period, including empty periods."""
    output_format = resolve_output_format(format, output, ("csv", "json"))
    panel = research.build_panel(
        global_options.db,
        by=by,
        min_articles=min_articles,
        config=global_options.config,
        **vars(filters),
    )
    with open_output_stream(global_options, output) as stream:
        _write_rows(panel, output_format, stream)


@with_filters
@disable_gc()
def show_coverage(
    global_options: GlobalOptions,
    filters: FilterOptions,
    by: PeriodOption = None,
    min_articles: MinItemsOption = 0,
    format: Annotated[
        Literal["table", "csv", "json"] | None,
        typer.Option(help="Default: the extension of --output, else table."),
    ] = None,
    output: OutputOption = None,
) -> None:
    """Show the share of each outlet's output that matches a query, over time."""
    from kcdwatch.report.render.research_output import write_coverage_table

    output_format = resolve_output_format(format, output, ("table", "csv", "json"))
    if not (filters.words or filters.entity or filters.topic or filters.story):
        raise UsageError("coverage needs a query: --words, --entity, --topic or --story.")
    if global_options.quiet and not output and output_format == "table":
        return
    panel = research.build_panel(
        global_options.db,
        by=by,
        min_articles=min_articles,
        config=global_options.config,
        **vars(filters),
    )
    with open_output_stream(global_options, output) as stream:
        if output_format == "table":
            show_all = bool(min_articles or filters.outlet or filters.group)
            write_coverage_table(panel, stream, show_all)
        else:
            _write_rows(panel, output_format, stream)


def _write_rows(panel: "Panel", output_format: str, stream: TextIO) -> None:
    from kcdwatch.report.render.json_csv import write_json
    from kcdwatch.report.render.research_output import write_panel_csv

    if output_format == "json":
        write_json(panel, stream)
        return
    write_panel_csv(panel, stream)
    for note in panel.notes:
        logger.info("%s", note)
