from kcdwatch import api
from kcdwatch.cli.global_options import FeedsOption, GlobalOptions


def fetch(global_options: GlobalOptions, feeds: FeedsOption = None) -> None:
    """Store the new articles of the listed feeds."""
    api.fetch_feeds(global_options.db, feeds, config=global_options.config)
