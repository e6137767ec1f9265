"""Find the files to import, and name those that are skipped."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from kcdwatch.errors import UsageError
from kcdwatch.ingest.rows import ROW_SUFFIXES, get_format_suffix

logger = logging.getLogger(__name__)

PAGE_SUFFIXES = (".html", ".htm")
SUFFIXES = (*ROW_SUFFIXES, *PAGE_SUFFIXES, ".txt")


def find_files(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    """Return the files to import, and a message for each file of an unsupported format."""
    files, messages = [], []
    for path in map(Path.expanduser, paths):
        if not path.exists():
            raise UsageError(f"No such file: {path}")
        for file in _walk_directory(path, set()) if path.is_dir() else [path]:
            if get_format_suffix(file) in SUFFIXES:
                files.append(file)
            else:
                messages.append(f"Skipped {file}: unsupported file extension.")
    if not files:
        raise UsageError(
            f"{', '.join(map(str, paths))} holds no file to import. "
            f"The supported extensions are {', '.join(SUFFIXES)}, also with .gz."
        )
    return files, messages


def _walk_directory(directory: Path, visited: set[Path]) -> Iterator[Path]:
    visited.add(directory.resolve())
    for path in sorted(directory.iterdir()):
        if reason := _get_skip_reason(path, visited):
            logger.info("Skipped %s: %s.", path, reason)
        elif path.is_dir():
            yield from _walk_directory(path, visited)
        else:
            yield path


def _get_skip_reason(path: Path, visited: set[Path]) -> str:
    if path.name.startswith((".", "~$")):
        return "hidden"
    if not path.is_dir():
        return "" if path.is_file() else "not a regular file"
    # A browser saves the frames and advertisements of story.html in story_files.
    page_stem = path.name.removesuffix("_files")
    if page_stem != path.name and any(
        path.with_name(page_stem + suffix).is_file() for suffix in PAGE_SUFFIXES
    ):
        return "the resources of a saved page"
    return "a link to a directory that was read" if path.resolve() in visited else ""
