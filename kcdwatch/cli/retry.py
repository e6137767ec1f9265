from datetime import date
from typing import Annotated

import typer

from kcdwatch import api
from kcdwatch.cli.filters import make_day_option
from kcdwatch.cli.global_options import GlobalOptions


def retry(
    global_options: GlobalOptions,
    outlet: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME|SITE", help="Only this outlet. May be repeated."),
    ] = None,
    since: Annotated[date | None, make_day_option("The first day of publication, in UTC.")] = None,
    until: Annotated[date | None, make_day_option("The last day of publication, in UTC.")] = None,
    status: Annotated[
        list[str] | None,
        typer.Option(
            help="Only items with this status. May be repeated. "
            "Default: failed, teaser, not_article, robots and pending_retry."
        ),
    ] = None,
) -> None:
    """Queue the items that gave no article, so that the next fetch requests them again."""
    api.retry_articles(
        global_options.db,
        outlet=outlet,
        since=since,
        until=until,
        status=status,
        config=global_options.config,
    )
