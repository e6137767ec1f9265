"""The --output option, and the stream that a command writes its results to."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, TextIO

import typer

from kcdwatch.cli.global_options import GlobalOptions
from kcdwatch.errors import UsageError
from kcdwatch.io.atomic import replace_atomically

OutputOption = Annotated[Path | None, typer.Option(help="Write to this file, not to stdout.")]

# Extensions that imply a format. Any other, such as ".txt" or ".2024-03", can hold any format.
_FORMAT_EXTENSIONS = {
    "csv", "json", "jsonl", "html", "tsv", "xml", "yaml", "yml", "toml", "md", "tex", "sql",
    "parquet", "pq", "feather", "arrow", "orc", "avro", "h5", "hdf5", "pkl", "pickle", "npy", "npz",
    "rds", "rdata", "dta", "sav", "db", "sqlite", "sqlite3", "duckdb", "ipynb",
    "xlsx", "xlsm", "xls", "ods", "numbers", "docx", "doc", "odt", "rtf", "pptx", "pdf", "eps",
    "png", "jpg", "jpeg", "gif", "svg", "webp", "tif", "tiff", "bmp",
    "gz", "bz2", "xz", "zst", "zip", "tar", "tgz", "7z",
}  # fmt: skip
_EXTENSION_ALIASES = {"htm": "html", "ndjson": "jsonl"}


def resolve_output_format(
    requested: str | None, output: Path | None, formats: Sequence[str]
) -> str:
    """Return `requested`, else the format of `output`'s extension, else the first of `formats`.

    Raises:
        UsageError: If the extension implies a format other than the one to be written.
    """
    extension = output.suffix[1:].lower() if output else ""
    extension = _EXTENSION_ALIASES.get(extension, extension)
    if extension not in _FORMAT_EXTENSIONS:
        return requested or formats[0]
    if extension not in formats:
        raise UsageError(
            f"Cannot write {output}: its extension implies a format or database that this "
            f"command does not write. Use one of: {', '.join(formats)}."
        )
    if requested not in (None, extension):
        raise UsageError(f"Cannot write --format {requested} to {output}: change one of them.")
    return extension


@contextmanager
def open_output_stream(global_options: GlobalOptions, path: Path | None) -> Iterator[TextIO]:
    """Yield stdout, or a stream that replaces the file at `path` once it is complete."""
    if path is None or str(path) == "-":
        yield sys.stdout
        return
    path = path.expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: name a file in a directory that exists.")
    if path.resolve() == global_options.settings.database.resolve():
        raise UsageError(f"Cannot write {path}: it is the database.")
    if path.exists() and not path.is_file():  # Such as /dev/stdout, or a named pipe.
        with path.open("w", encoding="utf-8") as stream:
            yield stream
        return
    with (
        replace_atomically(path.resolve()) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as stream,
    ):
        if path.exists():
            shutil.copymode(path, temporary_path)
        yield stream
