from kcdwatch import maintenance
from kcdwatch.cli.global_options import GlobalOptions


def init(global_options: GlobalOptions) -> None:
    """Write a starter feeds.txt and kcdwatch.toml in this directory. Never overwrites."""
    maintenance.write_starter_files()
