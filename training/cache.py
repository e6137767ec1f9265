"""An on-disk cache of training results, so an interrupted or repeated run recomputes nothing."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from pydantic import BaseModel
from torch import Tensor

from kcdwatch.io.atomic import replace_atomically
from kcdwatch.io.terminal import show_progress

T = TypeVar("T")

# The number of texts computed per transaction.
CHUNK_SIZE = 2048


def compute_digest(*parts: object) -> str:
    """Hash the values in `parts`. Renaming a class or a dataclass field changes no hash."""
    return hashlib.sha256(json.dumps(parts, default=_encode_value).encode()).hexdigest()[:24]


def _encode_value(value: object) -> object:
    if is_dataclass(value):
        return [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, BaseModel):
        # Its field names are persisted in model directories, so they are stable.
        return value.model_dump(mode="json")
    return str(value)


class Cache:
    def __init__(self, directory: Path) -> None:
        self.directory = directory
        directory.mkdir(parents=True, exist_ok=True)

    def get_or_compute(self, name: str, inputs: object, compute: Callable[[], T]) -> T:
        """Return the cached result for `inputs`, or cache `compute()`: builtins and tensors."""
        key = f"{name}-{compute_digest(inputs)}"
        result = self.load(key)
        if result is None:
            self.save(key, result := compute())
        return result

    def load(self, key: str) -> T | None:
        path = self.directory / f"{key}.pt"
        return torch.load(path, map_location="cpu", weights_only=True) if path.exists() else None

    def save(self, key: str, value: object) -> None:
        with replace_atomically(self.directory / f"{key}.pt") as temporary_path:
            torch.save(value, temporary_path)

    def discard(self, key: str) -> None:
        (self.directory / f"{key}.pt").unlink(missing_ok=True)

    def memoize_per_text(
        self, name: str, identity: object, compute: Callable[[Sequence[str]], Tensor]
    ) -> Callable[[Sequence[str]], Tensor]:
        """Wrap `compute`, which returns a row per text, with a persistent per-text cache."""
        path = self.directory / f"{name}-{compute_digest(identity)}.sqlite"

        def compute_cached(texts: Sequence[str]) -> Tensor:
            keys = {text: hashlib.blake2b(text.encode(), digest_size=16).digest() for text in texts}
            with closing(sqlite3.connect(path, timeout=600)) as connection:
                connection.execute(
                    "CREATE TABLE IF NOT EXISTS rows (key BLOB PRIMARY KEY, value BLOB)"
                )

                def select_row(text: str) -> tuple[bytes] | None:
                    query = "SELECT value FROM rows WHERE key = ?"
                    return connection.execute(query, (keys[text],)).fetchone()

                rows = {text: record[0] for text in keys if (record := select_row(text))}
                missing = [text for text in keys if text not in rows]
                with show_progress(f"Computing {name}", len(missing)) as advance:
                    for start in range(0, len(missing), CHUNK_SIZE):
                        chunk = missing[start : start + CHUNK_SIZE]
                        values = compute(chunk).half().numpy()
                        rows.update(zip(chunk, (row.tobytes() for row in values), strict=True))
                        with connection:
                            new_rows = [(keys[text], rows[text]) for text in chunk]
                            connection.executemany(
                                "INSERT OR REPLACE INTO rows VALUES (?, ?)", new_rows
                            )
                        advance(len(chunk))
            buffer = np.frombuffer(b"".join(rows[text] for text in texts), np.float16)
            return torch.from_numpy(buffer.astype(np.float32)).view(len(texts), -1)

        return compute_cached
