"""Read files of a model directory and verify their checksums, without importing PyTorch."""

import gzip
import hashlib
import json
from pathlib import Path
from typing import Any

from kcdwatch.bundle.manifest import Manifest
from kcdwatch.errors import KcdwatchError
from kcdwatch.knowledge.graph import KnowledgeGraph


def read_verified_file(model_directory: Path, manifest: Manifest, name: str) -> bytes:
    content = (model_directory / name).read_bytes()
    if hashlib.sha256(content).hexdigest() != manifest.files.get(name):
        raise KcdwatchError(
            f"{model_directory / name} is damaged: its checksum differs from the manifest's."
        )
    return content


def read_json(model_directory: Path, manifest: Manifest, name: str) -> Any:
    return json.loads(
        gzip.decompress(read_verified_file(model_directory, manifest, f"{name}.json.gz"))
    )


def read_graph(model_directory: Path, manifest: Manifest) -> KnowledgeGraph:
    return KnowledgeGraph.model_validate(read_json(model_directory, manifest, "knowledge"))
