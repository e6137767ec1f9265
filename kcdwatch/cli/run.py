import logging

import typer

from kcdwatch import api
from kcdwatch.cli.fetch import fetch
from kcdwatch.cli.filters import FilterOptions
from kcdwatch.cli.global_options import DeviceOption, FeedsOption, GlobalOptions, ModelOption
from kcdwatch.cli.report import AlertOption, write_report

logger = logging.getLogger(__name__)

# After an upgrade, the old articles are relabelled over many runs.
RELABEL_SECONDS = 600


def run(
    global_options: GlobalOptions,
    feeds: FeedsOption = None,
    device: DeviceOption = None,
    model: ModelOption = None,
    alert: AlertOption = False,
) -> None:
    """Fetch, classify and report: the one line for a crontab."""
    from kcdwatch.jobs.fetch import AllFeedsFailedError

    exit_code = 0
    try:
        fetch(global_options, feeds)
    except AllFeedsFailedError as error:
        # Articles from earlier runs may still be pending.
        logger.error("%s", error)
        exit_code = error.exit_code
    api.classify_articles(
        global_options.db,
        model=model,
        device=device,
        relabel_seconds=RELABEL_SECONDS,
        config=global_options.config,
    )
    write_report(global_options, FilterOptions(model=model), alert=alert)
    raise typer.Exit(exit_code)
