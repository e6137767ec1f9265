"""Measure the time and memory of Python subprocesses, for all benchmarks."""

import json
import os
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple


class ProcessCost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.cpu_seconds:.2f} s of CPU), {self.megabytes:.0f} MB"


def measure_python(*arguments: object, **environment: str) -> ProcessCost:
    command, start_time = [sys.executable, *map(str, arguments)], perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return ProcessCost(
        perf_counter() - start_time, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6
    )


def measure_kcdwatch(database: Path, *arguments: object, **environment: str) -> ProcessCost:
    return measure_python("-m", "kcdwatch", "--db", database, "--quiet", *arguments, **environment)


def export_articles(database: Path) -> list[dict]:
    measure_kcdwatch(database, "export", "--output", path := database.with_suffix(".out"))
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def write_copies(source: Path, target: Path, count: int) -> Path:
    """Write `count` articles, cycling through `source` with new outlets on each pass."""
    rows = [json.loads(line) for line in source.read_bytes().splitlines()]
    with target.open("w", encoding="utf-8") as file:
        for number in range(count):
            pass_number, index = divmod(number, len(rows))
            url = f"https://outlet{pass_number}x{index % 20}.example/{number}"
            published = f"2025-{index % 12 + 1:02}-{index % 28 + 1:02}"
            row = {name: rows[index].get(name) for name in ("title", "text", "label")}
            print(json.dumps(row | {"url": url, "published": published}), file=file)
    return target
