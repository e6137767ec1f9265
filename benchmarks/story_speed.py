"""Measure the CPU time of story assignment as a database grows.

    python -m benchmarks.story_speed ARTICLES.jsonl [--articles 30000] [--per-day 1000]

A row has `title` and `text`. With --per-day 0, the articles are undated, which is the worst case.
"""

import argparse
import tempfile
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from time import process_time

from benchmarks.story_accuracy import insert_empty_articles, read_texts
from kcdwatch.jobs.assign_stories import BATCH_SIZE, StoryWriter
from kcdwatch.store.database import Database
from kcdwatch.stories.features import extract_features

FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)
BATCHES_PER_ROW = 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("path", type=Path)
    parser.add_argument("--articles", type=int, default=30_000)
    parser.add_argument("--per-day", type=int, default=1000)
    options = parser.parse_args()
    texts = cycle(read_texts(options.path))
    print("| stored articles | features, ms an article | writer, ms an article |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as directory, Database(Path(directory, "db")) as database:
        writer, feature_seconds, writer_seconds = StoryWriter(database), 0.0, 0.0
        for start in range(0, options.articles, BATCH_SIZE):
            dates = [
                FIRST_DAY + timedelta(index / options.per_day) if options.per_day else None
                for index in range(start, start + BATCH_SIZE)
            ]
            article_ids, batch = (
                insert_empty_articles(database, dates),
                [*islice(texts, len(dates))],
            )
            start_time = process_time()
            features = dict(zip(article_ids, map(extract_features, batch), strict=True))
            feature_seconds += (middle_time := process_time()) - start_time
            writer.add_articles(features)
            writer_seconds += process_time() - middle_time
            if article_ids[-1] % (row_size := BATCHES_PER_ROW * BATCH_SIZE) == 0:
                cells = (
                    f"{1000 * value / row_size:.2f}" for value in (feature_seconds, writer_seconds)
                )
                print(f"| {article_ids[-1]:,} | {' | '.join(cells)} |", flush=True)
                feature_seconds = writer_seconds = 0.0


if __name__ == "__main__":
    main()
