"""The options that every command takes, before or after its name."""

import inspect
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kcdwatch.cli.logs import configure_logging
from kcdwatch.cli.signatures import expand_option_group, pop_option_group
from kcdwatch.types import Device

if TYPE_CHECKING:
    from kcdwatch.config import Settings

HELP_PANEL = "For every command"

DeviceOption = Annotated[
    Device | None,
    typer.Option(help="Where to compute. auto takes CUDA, then MPS, then the CPU."),
]
FeedsOption = Annotated[
    Path | None, typer.Option(help="The feed list, as text or OPML. Default: the config's.")
]
ModelOption = Annotated[
    str | None, typer.Option(metavar="NAME|DIR", help="The model. Default: the config's.")
]


@dataclass(frozen=True)
class GlobalOptions:
    db: Annotated[
        Path | None,
        typer.Option(help="The database. Also KCDWATCH_DB.", rich_help_panel=HELP_PANEL),
    ] = None
    config: Annotated[
        Path | None,
        typer.Option(help="The settings file. Also KCDWATCH_CONFIG.", rich_help_panel=HELP_PANEL),
    ] = None
    quiet: Annotated[
        bool,
        typer.Option(
            "--quiet",
            "-q",
            help="Print only warnings and errors.",
            rich_help_panel=HELP_PANEL,
        ),
    ] = False
    log: Annotated[
        Path | None,
        typer.Option(help="Append the log to this file.", rich_help_panel=HELP_PANEL),
    ] = None

    @cached_property
    def settings(self) -> "Settings":
        from kcdwatch.config import load_settings

        return load_settings(self.config, self.db)


def with_global_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `GlobalOptions`, and pass them as its first argument."""
    takes_context = "context" in inspect.signature(command).parameters

    @wraps(command)
    def run_command(context: typer.Context, **options: Any) -> None:
        # The root callback runs first, and stores the options that precede the command's name.
        values = context.ensure_object(dict)
        group = pop_option_group(options, GlobalOptions)
        values |= {name: value for name, value in group.items() if value}
        global_options = GlobalOptions(**values)
        configure_logging(global_options.quiet, global_options.log)
        try:
            command(global_options, **options, **({"context": context} if takes_context else {}))
            sys.stdout.flush()
        except BrokenPipeError:
            # A reader such as `head` closed the pipe. Python must not flush to it again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    context = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)
    return expand_option_group(run_command, GlobalOptions, *([] if takes_context else [context]))
