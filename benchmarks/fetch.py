"""Fetch 200 feeds and 5,000 pages from loopback, then time trafilatura's command on the same pages.

    python benchmarks/fetch.py [--pages DATA/pages] [--feeds 200] [--items 25]

Every response takes 100 ms, and 5% fail once. Both programs keep a second between requests to a
server and give a request five seconds. The servers run on the same cores.
"""

import argparse
import gzip
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import chdir, closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from fetch_server import SiteServers, generate_page, read_saved_pages

from kcdwatch.ingest.extraction import trafilatura
from kcdwatch.ingest.pages import read_page
from kcdwatch.io.status_text import format_status_counts

TIMEOUT_SECONDS = 5
MAX_RUN_COUNT = 5
FETCH_COMMAND = [sys.executable, "-m", "kcdwatch", "fetch", "--quiet", "--config", "kcdwatch.toml"]


@dataclass
class ProcessGroupCost:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: float = 0

    def measure(self, command: list[str], output: IO[str] | None = None) -> "ProcessGroupCost":
        """Run `command`. Memory is its processes' summed resident size, sampled every 0.2 s."""
        start_time, cpu = time.perf_counter(), _get_children_cpu_seconds()
        environment = os.environ | {"no_proxy": "*", "KCDWATCH_DB": "bench.db"}
        errors = subprocess.DEVNULL if output else None
        process = subprocess.Popen(
            command, env=environment, stdout=output, stderr=errors, process_group=0
        )
        try:
            while process.poll() is None:
                cpu += self._sample_memory(process.pid)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(0.2)
        finally:
            process.kill()
        self.seconds += time.perf_counter() - start_time
        self.cpu_seconds += _get_children_cpu_seconds() - cpu
        return self

    def _sample_memory(self, group: int) -> float:
        """Return the CPU seconds that the sampling took."""
        before = _get_children_cpu_seconds()
        table = subprocess.check_output(["ps", "-A", "-o", "pgid=", "-o", "rss="], text=True)
        rows = (map(int, line.split()) for line in table.splitlines())
        size = sum(kilobytes for pgid, kilobytes in rows if pgid == group) * 1024 / 1e6
        self.megabytes = max(self.megabytes, size)
        return _get_children_cpu_seconds() - before

    def format_rates(self, pages: int) -> str:
        return (
            f"{pages} pages in {self.seconds:.1f} s: {pages / self.seconds:.1f} a second, "
            f"{1000 * self.cpu_seconds / pages:.0f} ms of CPU each, peak {self.megabytes:.0f} MB"
        )


def _get_children_cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def _get_items() -> dict[str, tuple[str, int]]:
    """Return each URL's state and number of paragraphs."""
    count = "SELECT count(*) FROM paragraphs WHERE article_id = articles.id"
    with closing(sqlite3.connect("bench.db")) as connection:
        rows = connection.execute(f"SELECT url, state, ({count}) FROM articles")
        return {url: (state, paragraphs) for url, state, paragraphs in rows}


def _count_finished(items: dict[str, tuple[str, int]]) -> int:
    return sum(state != "pending_retry" for state, _ in items.values())


def _compute_expected_items(sites: SiteServers) -> dict[str, tuple[str, int]]:
    """Return the result of parsing each page directly."""
    articles = {page: read_page(gzip.decompress(page), None, "Story") for page in sites.pages}
    return {
        f"{url}/story/{item}": (article.state, len(article.text.paragraphs))
        for site, url in enumerate(sites.urls)
        for item in range(sites.items)
        for article in [articles[sites.get_page(site, item)]]
    }


def time_kcdwatch(sites: SiteServers, expected: dict[str, tuple[str, int]]) -> float:
    lines = (f"Outlet {number} {url}/feed\n" for number, url in enumerate(sites.urls))
    Path("feeds.txt").write_text("".join(lines))
    Path("kcdwatch.toml").write_text(f"[fetch]\ntimeout_seconds = {TIMEOUT_SECONDS}\n")
    cost = ProcessGroupCost().measure(FETCH_COMMAND)
    actual = _get_items()
    rate = _count_finished(actual) / cost.seconds
    print(f"kcdwatch, one run: {cost.format_rates(_count_finished(actual))}")
    run_count = 1
    while actual != expected and run_count < MAX_RUN_COUNT:
        cost.measure(FETCH_COMMAND)
        actual, run_count = _get_items(), run_count + 1
    print(f"  after {run_count} runs: {cost.format_rates(_count_finished(actual))}")
    print(f"  states: {format_status_counts(Counter(state for state, _ in actual.values()))}")
    print(f"  lost or wrong: {sum(actual.get(url) != expected[url] for url in expected)}")
    requests = sites.request_counts.total()
    seconds = ProcessGroupCost().measure(FETCH_COMMAND).seconds
    print(f"  rerun: {seconds:.1f} s, {sites.request_counts.total() - requests} requests")
    return rate


def time_trafilatura(urls: list[str]) -> float:
    settings = trafilatura.settings.use_config()
    # It refuses loopback addresses by default.
    overrides = {"SLEEP_TIME": 1, "DOWNLOAD_TIMEOUT": TIMEOUT_SECONDS, "SSRF_PROTECTION": "off"}
    settings.read_dict({"DEFAULT": overrides})
    with Path("trafilatura.cfg").open("w") as file:
        settings.write(file)
    Path("urls.txt").write_text("\n".join(urls))
    program = [sys.executable, "-W", "ignore", "-c", "from trafilatura.cli import main; main()"]
    options = "-i urls.txt --config-file trafilatura.cfg --parallel 64 --no-comments --json"
    with Path("out.jsonl").open("w+") as output:
        cost = ProcessGroupCost().measure([*program, *options.split()], output)
        output.seek(0)
        pages = sum(1 for _ in output)
    print(f"trafilatura, one run: {cost.format_rates(pages)}")
    return pages / cost.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=Path, help="Saved pages. Default: generated ones.")
    parser.add_argument("--feeds", type=int, default=200)
    parser.add_argument("--items", type=int, default=25, help="In each feed; at most 80.")
    options = parser.parse_args()
    pages = (
        read_saved_pages(options.pages) if options.pages else list(map(generate_page, range(80)))
    )
    sites = SiteServers(options.feeds, options.items, pages)
    expected = _compute_expected_items(sites)
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        kcdwatch_rate = time_kcdwatch(sites, expected)
        sites.request_counts.clear()
        print(f"kcdwatch has {kcdwatch_rate / time_trafilatura(list(expected)):.1f} times its rate")


if __name__ == "__main__":
    main()
