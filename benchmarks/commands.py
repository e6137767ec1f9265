"""Measure each command's time and memory, at a typical input size and at ten times that.

python benchmarks/commands.py DATA/recent/groundnews_2025.jsonl [--articles 1000]
"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path

from process import measure_kcdwatch, write_copies

# The training corpus has this many times fewer articles than the database.
CORPUS_DIVISOR = 10
LABELS = ("apple harvest", "winter voyage")


def time_commands(source: Path, count: int, directory: Path) -> None:
    database, output = directory / f"{count}.db", directory / "output"
    sample = write_copies(source, directory / "sample.jsonl", count)
    for command in (
        ["import", sample],
        ["classify"],
        ["report", "--format=json", "--output", output],
        ["explain", 1],
        ["export", "--output", output],
        ["prune", "--text-before=2025-07-01"],
    ):
        print(f"{command[0]}, {count} articles:", measure_kcdwatch(database, *command), flush=True)
    # Only timing is measured, so each article gets a synthetic label that equals its title.
    rows = map(json.loads, sample.read_bytes().splitlines()[: count // CORPUS_DIVISOR])
    labelled = (
        row | dict.fromkeys(("label", "title"), name) for row, name in zip(rows, cycle(LABELS))
    )
    sample.write_text("".join(json.dumps(row) + "\n" for row in labelled))
    path_options = "--output", directory / "model", "--cache", directory / f"cache-{count}"
    cost = measure_kcdwatch(database, "train", "--corpus", sample, *path_options)
    print(f"train, {count // CORPUS_DIVISOR} articles:", cost, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--articles", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        directory = Path(temporary)
        for name, command in {"--help": "--help", "idle classify": "classify"}.items():
            runs = sorted(measure_kcdwatch(directory / "idle.db", command) for _ in range(7))
            print(f"{name}, median of 7:", runs[3])
        measure_kcdwatch(
            directory / "few.db", "import", write_copies(options.file, directory / "few.jsonl", 100)
        )
        print("classify, 100 articles:", measure_kcdwatch(directory / "few.db", "classify"))
        for count in (options.articles, 10 * options.articles):
            time_commands(options.file, count, directory)


if __name__ == "__main__":
    main()
