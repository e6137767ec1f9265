"""Verify downloaded checkpoint files. A corrupt encoder loads normally and gives wrong labels."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path

import platformdirs

from kcdwatch.errors import KcdwatchError
from kcdwatch.presets import ROBERTA, SST2, Checkpoint

# By revision and file name. They are not fields of `Checkpoint`, so that they also apply to the
# manifests of existing models.
PINNED_SHA256 = {
    ROBERTA.revision: {
        "config.json": "ef0185e2aae6e06c5f105a285006952c340e20c7dbf43c86ec82601b13fc45e9",
        "tokenizer.json": "847bbeab6174d66a88898f729d52fa8d355fafe1bea101cf960dd404581df70e",
        "model.safetensors": "5bde1d28afb363d0103324efeb5afc8b2b397fe5e04beabb9b1ef355255ade81",
    },
    SST2.revision: {
        "config.json": "582122c8f414793d131e10022ce9ba04e3811a9da6389137ee2f18665b4f4d15",
        "tokenizer_config.json": "5ab9097b4149371c5fd52b2d6e26cb6f9c07c0d19fcfdda895b1adad6b57c3e0",
        "vocab.txt": "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        "model.safetensors": "7c3919835e442510166d267fe7cbe847e0c51cd26d9ba07b89a57b952b49b8aa",
    },
}


def verify_checkpoint(checkpoint: Checkpoint, checkpoint_directory: Path) -> None:
    """Raise KcdwatchError if a file of `checkpoint` does not have its expected SHA-256."""
    for file_name in checkpoint.files:
        path = (checkpoint_directory / file_name).resolve()
        # Without a pin, weights are checked against their name in the cache, which is their hash.
        expected = PINNED_SHA256.get(checkpoint.revision, {}).get(file_name, path.name)
        if re.fullmatch("[0-9a-f]{64}", expected) and not _has_checksum(path, expected):
            raise KcdwatchError(
                f"{file_name} of {checkpoint.repository} is damaged: its SHA-256 is wrong. "
                f"Delete {path} and run the command again to download it."
            )


def _has_checksum(path: Path, expected: str) -> bool:
    """Hashing takes seconds, so a match is cached until the file's inode, size or times change."""
    status = path.stat()
    signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
    cache_path = platformdirs.user_cache_path("kcdwatch") / "verified" / expected
    with suppress(OSError):
        if cache_path.read_bytes() == signature.encode():
            return True
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != expected:
            return False
    with suppress(OSError):
        cache_path.parent.mkdir(parents=True, exist_ok=True)
        cache_path.write_bytes(signature.encode())
    return True
