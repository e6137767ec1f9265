import logging
import sys
from typing import Annotated

import typer

from kcdwatch import maintenance
from kcdwatch.cli.global_options import GlobalOptions

logger = logging.getLogger(__name__)


def feeds(
    global_options: GlobalOptions,
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if a feed is failing, stale or refused.")
    ] = False,
) -> None:
    """Show the health of each feed. With --quiet, only of those with a problem."""
    from kcdwatch.report.health import write_health

    all_feeds = maintenance.get_feed_health(global_options.db, config=global_options.config)
    unhealthy_feeds = [feed for feed in all_feeds if feed.problems]
    write_health(unhealthy_feeds if global_options.quiet else all_feeds, sys.stdout)
    logger.info("%d of %d feeds have a problem.", len(unhealthy_feeds), len(all_feeds))
    raise typer.Exit(1 if check and unhealthy_feeds else 0)
