"""Write commands.md from each command's --help. With --print, print it instead."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import typer

from kcdwatch.cli.app import app, invoke_cli
from kcdwatch.cli.global_options import HELP_PANEL

INTRODUCTION = """# Commands

Each command's `--help`; `make docs` writes this page. The options under "For every command" are
shown once, and may stand before or after a command's name. [usage.md](usage.md) explains them.
"""


def iter_command_paths(command: Any, *path: str) -> Iterator[tuple[str, ...]]:
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from iter_command_paths(child, *path, name)


def format_section(path: tuple[str, ...]) -> str:
    with redirect_stdout(io.StringIO()) as printed:
        invoke_cli([*path, "--help"])
    text = re.sub(r"\x1b\[[\d;]*m", "", printed.getvalue())
    if path:
        text = re.sub(f"╭─ {HELP_PANEL} .*?╯\n", "", text, flags=re.DOTALL)
    text = re.sub(r" +$", "", text, flags=re.MULTILINE).strip("\n")
    return f"\n## {' '.join(['kcdwatch', *path])}\n\n```\n{text}\n```\n"


if __name__ == "__main__":
    os.environ |= {"COLUMNS": "100", "TERMINAL_WIDTH": "100", "TERM": "xterm"}
    page = INTRODUCTION + "".join(
        map(format_section, iter_command_paths(typer.main.get_command(app)))
    )
    if "--print" in sys.argv:
        sys.stdout.buffer.write(page.encode())
    else:
        Path(__file__).with_suffix(".md").write_text(page, "utf-8")
