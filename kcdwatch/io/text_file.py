"""Read a file that a user wrote."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kcdwatch import limits
from kcdwatch.errors import UsageError


def check_size(path: Path, size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise UsageError(f"{path} is over the limit of {max_bytes // limits.MEGABYTE} MB.")


@contextmanager
def open_binary(path: Path, max_bytes: int) -> Iterator[Any]:
    """Open `path`, decompressing a .gz file. Read errors become UsageError."""
    try:
        check_size(path, path.stat().st_size, max_bytes)
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f"Cannot read {path}: {reason}.") from error


def read_bytes(path: Path, max_bytes: int) -> bytes:
    with open_binary(path, max_bytes) as file:
        content = file.read(max_bytes + 1)
    check_size(path, len(content), max_bytes)
    return content


def read_text(path: Path, max_bytes: int) -> str:
    return "".join(iter_lines(path, max_bytes))


def iter_lines(path: Path, max_bytes: int) -> Iterator[str]:
    """Yield lines with their line endings. One over MAX_ROW_CHARACTERS comes in pieces."""
    size = 0
    with open_binary(path, max_bytes) as file:
        # UTF-8, UTF-16 or UTF-32. Invalid bytes pass through to `_decode_line`.
        encoding = json.detect_encoding(file.peek(4)[:4])
        stream = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        try:
            while line := stream.readline(limits.MAX_ROW_CHARACTERS):
                check_size(path, size := size + len(line), max_bytes)
                yield line if line.isascii() else _decode_line(line)
        except UnicodeError as error:
            raise UsageError(f"{path} is not text. Save it as UTF-8.") from error


def _decode_line(line: str) -> str:
    """Decode per line, since files that were concatenated may differ in encoding."""
    from bs4.dammit import UnicodeDammit

    encodings = ["utf-8", "cp1252"]
    decoded = UnicodeDammit(line.encode("utf-8", "surrogateescape"), user_encodings=encodings)
    if decoded.original_encoding not in encodings or decoded.contains_replacement_characters:
        raise UnicodeError
    return decoded.unicode_markup or ""
