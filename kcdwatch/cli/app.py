"""The entry point: register the commands, and print each error as one line."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from kcdwatch import __version__
from kcdwatch.cli import (
    benchmark,
    check_device,
    classify,
    explain,
    export,
    feeds,
    fetch,
    importing,
    init,
    knowledge,
    outlets,
    panel,
    prune,
    report,
    retry,
    run,
    stories,
    train,
    validate,
)
from kcdwatch.cli.global_options import GlobalOptions, with_global_options
from kcdwatch.cli.logs import configure_logging
from kcdwatch.errors import KcdwatchError

logger = logging.getLogger(__name__)

COMMANDS: dict[str, Callable[..., None]] = {
    "init": init.init,
    "fetch": fetch.fetch,
    "import": importing.import_files,
    "classify": classify.classify,
    "report": report.report,
    "run": run.run,
    "stories": stories.list_stories,
    "story": stories.show_story,
    "explain": explain.explain,
    "export": export.export,
    "panel": panel.write_panel,
    "coverage": panel.show_coverage,
    "validate": validate.validate_model,
    "feeds": feeds.feeds,
    "retry": retry.retry,
    "prune": prune.prune,
    "train": train.train,
    "benchmark": benchmark.benchmark,
    "check-device": check_device.check_device,
}

app = typer.Typer(add_completion=False, context_settings={"help_option_names": ["-h", "--help"]})
for name, command in COMMANDS.items():
    app.command(name)(with_global_options(command))
app.add_typer(outlets.outlets, name="outlets")
app.add_typer(knowledge.knowledge, name="knowledge")


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"kcdwatch {__version__}")
        raise typer.Exit


@app.callback()
@with_global_options
def handle_global_options(
    global_options: GlobalOptions,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """Label the political perspective of news from RSS feeds, and report it per outlet."""


def invoke_cli(arguments: list[str]) -> int:
    """Run one command line, and return its exit status."""
    configure_logging()
    try:
        command = typer.main.get_command(app)
        return command.main(arguments or ["--help"], "kcdwatch", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = " ".join(error.format_message().split())
        logger.error("%s%s See --help.", message, "" if message.endswith((".", "?", ")")) else ".")
        return error.exit_code
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except KcdwatchError as error:
        logger.error("%s", error)
        return error.exit_code
    except OSError as error:
        logger.error("%s", f"{error.filename}: {error.strerror}." if error.filename else error)
    except Exception as error:
        logger.debug("Traceback:", exc_info=True)
        reason = f"{type(error).__name__}: {error}".partition("\n")[0]
        logger.error("Unexpected %s. --log FILE records the details.", reason)
    return 1


def _skip_final_collection() -> None:
    """Freeze the heap, unless Triton is loaded: it prints each uncollected object to stderr."""
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()


def main() -> None:
    # JSON, CSV and HTML are always UTF-8, even if cron's locale is not.
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    # PyTorch's threads otherwise spin while they wait, and starve each other on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # Libraries create millions of long-lived objects, which the collector would scan repeatedly.
    gc.set_threshold(50_000)
    atexit.register(_skip_final_collection)
    sys.exit(invoke_cli(sys.argv[1:]))
