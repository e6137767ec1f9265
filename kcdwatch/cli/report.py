import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Literal

import typer

from kcdwatch import api
from kcdwatch.cli.filters import FilterOptions, with_filters
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.cli.output import OutputOption, open_output_stream, resolve_output_format
from kcdwatch.errors import UsageError

RowKind = Literal[
    "outlets", "trend", "topics", "entities", "cues", "walks", "extremes", "coverage", "differences"
]

HTML_STORY_COUNT = 10

AlertOption = Annotated[
    bool, typer.Option("--alert", help="Warn once of each shift in lean, even under --quiet.")
]


@contextmanager
def disable_gc() -> Iterator[None]:
    """Garbage collection of the modules and rows, also at exit, would add a third to the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@disable_gc()
def write_report(
    global_options: GlobalOptions,
    filters: FilterOptions,
    format: Annotated[
        Literal["table", "json", "csv", "html"] | None,
        typer.Option(help="Default: the extension of --output, else table."),
    ] = None,
    output: OutputOption = None,
    rows: Annotated[
        RowKind | None, typer.Option(help="What a row of the CSV is. Default: outlets.")
    ] = None,
    by: Annotated[
        Literal["day", "week", "month"] | None,
        typer.Option(help="The step of the trends. Default: what suits the period."),
    ] = None,
    min_articles: Annotated[
        int, typer.Option(min=0, help="Only outlets with at least this many classified articles.")
    ] = 0,
    show_all: Annotated[
        bool, typer.Option("--all", help="Show every outlet, with its details, in table and html.")
    ] = False,
    alert: AlertOption = False,
) -> None:
    """Show where each outlet stands. --outlet gives one in depth, or several side by side."""
    formats = ("csv", "table", "json", "html") if rows else ("table", "json", "csv", "html")
    output_format = resolve_output_format(format, output, formats)
    if rows and output_format != "csv":
        raise UsageError("--rows goes with --format csv. The other formats hold every kind of row.")
    # --quiet suppresses only the table on stdout.
    should_write = not global_options.quiet or output or output_format != "table"
    if not should_write and not alert:
        return
    all_rows = rows in ("topics", "entities", "walks", "differences")
    report = api.build_report(
        global_options.db,
        by=by,
        all_rows=all_rows,
        min_articles=min_articles,
        config=global_options.config,
        **vars(filters),
    )
    if should_write:
        write = _get_writer(output_format, rows or "outlets", global_options, filters)
        if output_format in ("table", "html"):
            has_selection = bool(min_articles or filters.outlet or filters.group)
            write = partial(write, all_outlets=show_all or has_selection)
        if output_format == "table":
            write = partial(write, all_summaries=show_all)
        with open_output_stream(global_options, output) as stream:
            write(report, stream)
    if alert:
        from kcdwatch.report.alerts import emit_alerts

        emit_alerts(global_options.settings.database, report)


def _get_writer(
    format: str, rows: str, global_options: GlobalOptions, filters: FilterOptions
) -> Callable[..., None]:
    """Import only the libraries that `format` needs."""
    if format in ("json", "csv"):
        from kcdwatch.report.render import json_csv

        return json_csv.write_json if format == "json" else partial(json_csv.write_csv, rows=rows)
    if format == "html":
        from kcdwatch.report.render.html import write_html

        stories = api.list_stories(
            global_options.db, limit=HTML_STORY_COUNT, config=global_options.config, **vars(filters)
        )
        return partial(write_html, stories=stories)
    from kcdwatch.report.render.terminal import write_table

    return write_table


report = with_filters(write_report)
