import sys
from typing import Annotated

import typer

from kcdwatch.cli.filters import FilterOptions, LabelsOption, open_report_query
from kcdwatch.cli.global_options import GlobalOptions


def explain(
    global_options: GlobalOptions,
    article: Annotated[str, typer.Argument(metavar="ID|URL", help="As export shows them.")],
    model: LabelsOption = None,
) -> None:
    """Show why an article got its label, paragraph by paragraph."""
    from kcdwatch.report import explain as view
    from kcdwatch.report.render.console import print_blocks

    with open_report_query(global_options, FilterOptions(model=model)) as (connection, query):
        print_blocks(view.explain_article(connection, query, article.strip()), sys.stdout)
