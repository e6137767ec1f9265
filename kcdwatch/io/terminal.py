"""Progress bars, and sanitizing of untrusted text for the terminal."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

# Control characters start terminal escapes; the others reorder the text around them.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

stderr_console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def strip_control_characters(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def should_show_progress() -> bool:
    """Return True if stderr is a terminal and --quiet is not set."""
    return sys.stderr.isatty() and any(
        handler.name == "stderr" and handler.level <= logging.INFO
        for handler in logging.getLogger("kcdwatch").handlers
    )


@contextmanager
def show_progress(description: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Show a bar, and yield the function that advances it."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(
        *columns, console=stderr_console, transient=True, disable=not should_show_progress()
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps: bar.advance(task, steps)
