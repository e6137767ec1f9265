"""Time `report`, `stories`, `story` and `export`, as processes, over synthetic articles.

    python benchmarks/report.py [--articles 100000 1000000] [--whole] [--keep DIRECTORY]

A thousand articles are inserted through the store's functions, then replicated to other outlets
and days. A copy has the rows that a report reads. With --whole it also has its paragraphs, cues,
mentions and walks, which the filters and `export` read: 100,000 then take minutes and 1.5 GB.
"""

import argparse
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import accumulate
from pathlib import Path

from kcdwatch.store import articles, labels
from kcdwatch.store.database import Database
from kcdwatch.types import (
    TENSES,
    Article,
    ArticleState,
    ArticleText,
    NotPolitical,
    ParagraphAttribution,
    ParagraphCues,
    Prediction,
    Span,
    Walk,
)

MODEL = "synthetic"
ORIGINAL_COUNT, OUTLET_COUNT, DAY_COUNT = 1000, 40, 730
PARAGRAPH_COUNT, WORD_COUNT = 24, 38
HELD_OUT_METRICS = {
    "outlets": 76,
    "accuracy": 0.55,
    "typical": {"left": -0.2, "center": 0, "right": 0.2},
    "outlet_spread": 0.1,
    "article_spread": 0.3,
}

COMMANDS = {
    "report": ["report"],
    "report, JSON": ["report", "--format=json"],
    "report, HTML": ["report", "--format=html"],
    "report, two outlets": ["report", "--outlet=outlet0", "--outlet=outlet1"],
    "report, 30 days": ["report", "--since=30d"],
    "report, no shared copy": ["report", "--shared-copy=exclude"],
    "report, one story": ["report", "--story=1"],
    "stories": ["stories"],
    "stories, 30 days": ["stories", "--since=30d"],
    "stories, all as JSON": ["stories", "--format=json"],
    "story": ["story", "5000"],
    "panel": ["panel", "--by=week"],
    "export": ["export"],
}
FULL_ROW_COMMANDS = {
    "report, commonest entity": ["report", "--entity=Entity 0"],
    "coverage, two words": ["coverage", "--words=w20 w300"],
    "report, two words": ["report", "--words=w20 w300"],
}

# Reports its own peak, since a child's rusage starts from that of the process that forked it.
_MEASURED_PROGRAM = """
import atexit, re, sys
from kcdwatch.cli.app import main
peak = lambda: re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
atexit.register(lambda: print(peak(), file=sys.stderr))
main()
"""


class ZipfSampler:
    """Draws names with Zipf-distributed frequencies."""

    def __init__(self, rng: random.Random, pattern: str, size: int) -> None:
        self.rng, self.names = rng, [pattern.format(index) for index in range(size)]
        self.weights = list(accumulate(1 / (rank + 1) for rank in range(size)))

    def __call__(self, count: int) -> list[str]:
        return self.rng.choices(self.names, cum_weights=self.weights, k=count)


def write_originals(path: Path) -> None:
    rng = random.Random(0)
    words, topics = ZipfSampler(rng, "w{}", 50_000), ZipfSampler(rng, "topic {} a b c", 200)
    entities = ZipfSampler(rng, "Entity {}", 2500)
    walks = ZipfSampler(rng, "Entity {} → is from → State → is home to → Entity", 30_000)

    def make_attribution(
        index: int, text: str, article_entities: list[str]
    ) -> ParagraphAttribution:
        mentioned = tuple(set(rng.choices(article_entities, k=rng.choice((0, 0, 1, 2, 3)))))
        tenses = frozenset(rng.sample(TENSES[:6], rng.randrange(3)))
        cues = ParagraphCues(
            topics(1)[0], rng.random() < 0.6, tenses, rng.random() < 0.3, mentioned
        )
        attended_walks = tuple(
            Walk(chain, rng.random() / 3) for chain in walks(3 * bool(mentioned))
        )
        return ParagraphAttribution(
            Span(index, 0, len(text), text), cues, attended_walks, rng.gauss(0, 0.1)
        )

    with Database(path) as database, database.begin_write() as connection:
        model = labels.register_model(
            connection, MODEL, ("left", "center", "right"), {"trust": HELD_OUT_METRICS}
        )
        predictions: dict[int, Prediction | NotPolitical] = {}
        for article_id in range(1, ORIGINAL_COUNT + 1):
            title, *body = (
                " ".join(words(count)) for count in (10, *[WORD_COUNT] * PARAGRAPH_COUNT)
            )
            site = f"outlet{(article_id - 1) % OUTLET_COUNT}.com"
            url = f"https://{site}/politics/{title.replace(' ', '-')}"
            articles.add_imported_article(
                connection, Article(ArticleState.STORED, ArticleText(title, tuple(body)), url=url)
            )
            left, right = sorted((rng.random(), rng.random()))
            probabilities = {"left": left, "center": right - left, "right": 1 - right}
            article_entities = entities(12)
            attributions = tuple(
                make_attribution(index, text, article_entities)
                for index, text in enumerate([title, *body])
            )
            predictions[article_id] = (
                Prediction(probabilities, rng.random(), attributions)
                if article_id % 20
                else NotPolitical(-1.0)
            )
        labels.save_predictions(connection, model, predictions, "")


def replicate_articles(path: Path, article_count: int, copy_all_rows: bool) -> None:
    """Later ids get later days, and the outlets are interleaved, as they are by fetch."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -500000; BEGIN")
        connection.execute("CREATE TEMP TABLE copies (shift INTEGER PRIMARY KEY)")
        connection.executemany(
            "INSERT INTO copies VALUES (?)",
            zip(range(ORIGINAL_COUNT, article_count, ORIGINAL_COUNT)),
        )

        def copy_rows(table: str, key: str, **overrides: str) -> None:
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(
                (overrides | {key: f"{key} + shift"}).get(name, name) for name in names
            )
            connection.execute(
                f"INSERT INTO {table} SELECT {values} FROM copies CROSS JOIN "
                f"(SELECT * FROM {table} WHERE {key} <= {ORIGINAL_COUNT})"
            )

        def build_date_sql(article_id: str) -> str:
            offset = f"({article_id}) * {DAY_COUNT / article_count} - {DAY_COUNT}"
            return f"datetime('now', ({offset}) || ' days') || '.000000'"

        connection.execute(
            f"UPDATE articles SET published = {build_date_sql('id')}, published_source = 'feed', "
            "shared = id % 13 = 0"
        )
        outlet = f"1 + (id + shift / {ORIGINAL_COUNT} * 7) % {OUTLET_COUNT}"
        site = f"'outlet' || ({outlet} - 1) || '.com'"
        copy_rows(
            "articles", "id", outlet_id=outlet, site=site, published=build_date_sql("id + shift")
        )
        copy_rows("labels", "id", article_id="article_id + shift")
        connection.execute(
            "INSERT INTO digests SELECT k.model_id, k.outlet_id, k.day, k.label_id, k.dated, "
            "summary, mentions, NULL FROM digest_keys AS k CROSS JOIN digests "
            f"ON digests.label_id = (k.label_id - 1) % {ORIGINAL_COUNT} + 1 "
            f"WHERE k.label_id > {ORIGINAL_COUNT}"
        )
        # Of every 20 consecutive articles, 12 are in stories of 8, 2 and 2, and 8 are in none.
        story = (
            "CASE WHEN id % 20 < 8 THEN id / 20 * 3 + 1 "
            "WHEN id % 20 < 12 THEN id / 20 * 3 + id % 20 / 2 - 2 END"
        )
        connection.execute(
            f"INSERT OR IGNORE INTO stories SELECT {story} AS story, title FROM articles "
            "WHERE story IS NOT NULL"
        )
        connection.execute(f"INSERT INTO story_articles SELECT id, {story} FROM articles")
        if copy_all_rows:
            copy_rows("paragraphs", "article_id", id="NULL")
            for table in ("cues", "mentions", "attended_walks"):
                copy_rows(table, "label_id")
        connection.execute("COMMIT")


def measure_command(path: Path, arguments: list[str]) -> tuple[float, float, float]:
    """Return wall-clock seconds, CPU seconds and peak megabytes. Linux only."""
    command = [
        sys.executable,
        "-c",
        _MEASURED_PROGRAM,
        *arguments,
        f"--db={path}",
        f"--model={MODEL}",
    ]
    # An installed program has its bytecode cached.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    before, start_time = os.times(), time.perf_counter()
    result = subprocess.run(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment, check=True
    )
    seconds, after = time.perf_counter() - start_time, os.times()
    return seconds, sum(after[2:4]) - sum(before[2:4]), int(result.stderr.split()[-1]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--articles", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--repeats", type=int, default=3, help="the fastest run counts")
    parser.add_argument("--match", default="", help="a regular expression for the commands to run")
    parser.add_argument("--whole", action="store_true")
    parser.add_argument(
        "--keep", type=Path, help="a directory in which databases are kept and reused"
    )
    options = parser.parse_args()
    print("| articles | command | seconds | CPU seconds | peak MB |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for article_count in options.articles:
            path = (
                options.keep or Path(temporary_directory)
            ) / f"{article_count}{'-whole' * options.whole}.db"
            if not path.exists():
                write_originals(path)
                replicate_articles(path, article_count, options.whole)
            for name, arguments in (
                COMMANDS | (FULL_ROW_COMMANDS if options.whole else {})
            ).items():
                if not re.search(options.match, name):
                    continue
                repeats = 1 if name == "export" else options.repeats
                seconds, cpu_seconds, megabytes = min(
                    measure_command(path, arguments) for _ in range(repeats)
                )
                cells = f"{seconds:.2f} | {cpu_seconds:.2f} | {megabytes:.0f}"
                print(f"| {article_count:,} | {name} | {cells} |", flush=True)
            if options.whole:
                article_bytes = path.stat().st_size // article_count
                print(f"| {article_count:,} | {article_bytes:,} bytes an article | | | |")


if __name__ == "__main__":
    main()
