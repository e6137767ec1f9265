"""Read the public tables about politicians from CSV, JSON or JSON Lines."""

import csv
import json
from pathlib import Path
from typing import Any

from kcdwatch.training.data.corpora import require_data_file


def read_rows(data_directory: Path, name: str) -> Any:
    path = require_data_file(data_directory, f"knowledge/{name}")
    with path.open(encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            return list(csv.DictReader(file))
        return [json.loads(line) for line in file] if path.suffix == ".jsonl" else json.load(file)
