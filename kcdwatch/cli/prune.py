from datetime import date
from typing import Annotated

import typer

from kcdwatch import maintenance
from kcdwatch.cli.filters import LabelsOption, make_day_option
from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.jobs.results import PruneResult
from kcdwatch.limits import MEGABYTE


def prune(
    global_options: GlobalOptions,
    text_before: Annotated[
        date | None,
        make_day_option("Also delete the text of older articles that the model has classified."),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only print what would be deleted.")
    ] = False,
    model: LabelsOption = None,
) -> None:
    """Free space. Labels and statistics are kept, and so is text without --text-before."""
    result = maintenance.prune_database(
        global_options.db,
        text_before=text_before,
        dry_run=dry_run,
        model=model,
        config=global_options.config,
    )
    if dry_run or not global_options.quiet:
        print(_format_result(result, dry_run))


def _format_result(result: PruneResult, dry_run: bool) -> str:
    summary = (
        f"{'Would remove' if dry_run else 'Removed'} the text of {result.article_count} articles "
        f"({result.text_bytes / MEGABYTE:.1f} MB), and {result.other_bytes / MEGABYTE:.1f} MB "
        "of expired robots.txt files and empty space."
    )
    if result.unclassified_count:
        summary += (
            f" Kept the text of {result.unclassified_count} that {result.model} has not classified."
        )
    return summary
