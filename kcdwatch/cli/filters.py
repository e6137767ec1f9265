"""The filter options of the commands that read the database."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import date
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from kcdwatch import api
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.cli.signatures import expand_option_group, pop_option_group

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from kcdwatch.report.analysis.query import ReportQuery


def _parse_day(value: str) -> date:
    from kcdwatch.ingest.dates import parse_day

    try:
        return parse_day(value)
    except ValueError as error:
        raise typer.BadParameter(f"{error}, or as 7d or 4w.") from error


def make_day_option(help: str) -> object:
    return typer.Option(parser=_parse_day, metavar="YYYY-MM-DD|7d", help=help)


LabelsOption = Annotated[
    str | None,
    typer.Option(metavar="NAME|DIR|ID", help="Whose labels to use. Default: the config's model."),
]


@dataclass(frozen=True)
class FilterOptions:
    outlet: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|SITE", help="Only this outlet. May be repeated."),
    ] = None
    group: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Only this group of the settings. May be repeated."),
    ] = None
    since: Annotated[
        date | None, make_day_option("The first day of publication, in UTC. 7d is seven days ago.")
    ] = None
    until: Annotated[date | None, make_day_option("The last day of publication, in UTC.")] = None
    topic: Annotated[
        list[str] | None,
        typer.Option(metavar="WORDS", help="Only articles whose main topic has these words."),
    ] = None
    entity: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only articles that mention this one.")
    ] = None
    words: Annotated[
        list[str] | None,
        typer.Option(
            help='Only articles with all these words. Supports "a phrase", prefix*, -word and OR.'
        ),
    ] = None
    story: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="Only this story, as 'stories' lists it. May be repeated."),
    ] = None
    shared_copy: Annotated[
        Literal["include", "exclude", "only"],
        typer.Option(help="Articles that another outlet ran too, such as wire stories."),
    ] = "include"
    model: LabelsOption = None


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `FilterOptions`, and pass them as its second argument."""

    @wraps(command)
    def run_command(global_options: GlobalOptions, **options: Any) -> None:
        filters = FilterOptions(**pop_option_group(options, FilterOptions))
        command(global_options, filters, **options)

    return expand_option_group(run_command, FilterOptions)


def open_report_query(
    global_options: GlobalOptions, filters: FilterOptions
) -> AbstractContextManager[tuple["Connection", "ReportQuery"]]:
    return api.open_query(global_options.db, config=global_options.config, **vars(filters))
