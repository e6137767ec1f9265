"""Measure `kcdwatch classify` throughput on a GPU, and its label agreement with the CPU.

python benchmarks/device.py DATA/recent/groundnews_2025.jsonl [--device cuda] [--articles 30000]
"""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import mean

from process import export_articles, measure_kcdwatch, write_copies

COMPARISON_ARTICLE_COUNT = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--articles", type=int, default=30_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        device_database, cpu_database, sample = (
            Path(directory, name) for name in ("device.db", "cpu.db", "a.jsonl")
        )
        measure_kcdwatch(
            device_database, "import", write_copies(options.file, sample, options.articles)
        )
        shutil.copy(device_database, cpu_database)
        measure_kcdwatch(
            cpu_database, "classify", "--device=cpu", "--limit", COMPARISON_ARTICLE_COUNT
        )
        cost = measure_kcdwatch(device_database, "classify", "--device", options.device)
        pairs = zip(export_articles(cpu_database), export_articles(device_database), strict=True)
        agreements = [
            cpu_row["label"] == device_row["label"]
            for cpu_row, device_row in pairs
            if cpu_row["label"]
        ]
    print(f"{options.articles} articles: {cost}, {options.articles / cost.seconds:.0f} a second")
    print(f"{mean(agreements):.1%} of {len(agreements)} labels are the CPU's")


if __name__ == "__main__":
    main()
