"""Atomic file replacement."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write, then rename it to `path`.

    If the block raises, `path` is unchanged and the temporary file is deleted.
    """
    temporary_path = path.with_name(f".{path.name}.{uuid4().hex[:8]}")
    try:
        yield temporary_path
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)
