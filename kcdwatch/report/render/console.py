"""Plain text and tables for a terminal or cron's mail. Untrusted text is never read as markup."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TextIO

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderableType, RenderResult
from rich.segment import Segment
from rich.style import Style
from rich.table import Table
from rich.text import Text

from kcdwatch.io.terminal import strip_control_characters
from kcdwatch.urls import is_web_url

INDENT = 2
MIN_TEXT_WIDTH = 20


def create_console(stream: TextIO) -> Console:
    """Return a console that interprets no markup or emoji codes in titles and names."""
    return Console(file=stream, markup=False, emoji=False, highlight=False)


def print_blocks(blocks: Iterable[RenderableType], stream: TextIO) -> None:
    """Print `blocks` separated by empty lines, without trailing spaces."""
    console = create_console(stream)
    for index, block in enumerate(blocks):
        with console.capture() as captured:
            console.print(block, crop=False)
        stream.write("\n" * (index > 0) + re.sub(r" +\n", "\n", captured.get()))


def make_plain_text(text: str, style: str = "") -> Text:
    return Text(strip_control_characters(text), style)


@dataclass(frozen=True)
class DefinitionList:
    """Headings and their wrapped entries. It renders faster than a two-column Table."""

    lines: Mapping[str, Sequence[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        margin = 2 * INDENT + max(map(cell_len, self.lines), default=0)
        width = max(options.max_width - margin, MIN_TEXT_WIDTH)
        for heading, entries in self.lines.items():
            for entry in map(strip_control_characters, entries):
                # A URL with a line break cannot be clicked, so it is not wrapped.
                is_url = is_web_url(entry) and " " not in entry
                for line in (
                    [entry] if is_url else textwrap.wrap(entry, width, break_on_hyphens=False)
                ):
                    yield Segment((" " * INDENT + heading).ljust(margin), Style(dim=True))
                    yield Segment(line + "\n")
                    heading = ""


def build_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], text_column_count: int = 1
) -> Table:
    """Only the first column wraps. The first `text_column_count` are left-aligned."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        title = Text("\n".join(map(strip_control_characters, heading.split("\n"))))
        table.add_column(
            title,
            justify="left" if index < text_column_count else "right",
            no_wrap=index > 0,
            overflow="fold",
        )
    for row in rows:
        table.add_row(*map(make_plain_text, row))
    return table
