"""Score story assignment by B-cubed against labelled stories.

    python benchmarks/story_accuracy.py LABELLED.jsonl [--unrelated OTHER.jsonl] [--model NAME|DIR]

A row has `title` and `text`, and in LABELLED also `story`. Each row of OTHER counts as a story of
its own. The articles are stored undated, and assigned in random order in ten runs. With
--model, the features include that model's embeddings.
"""

import argparse
import json
import random
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from datetime import datetime
from itertools import batched
from pathlib import Path

import numpy as np
from sqlalchemy import select

from kcdwatch.jobs.assign_stories import StoryWriter
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import split_blocks
from kcdwatch.store import articles, labels, outlets
from kcdwatch.store.database import Database
from kcdwatch.store.story_schema import story_articles
from kcdwatch.stories.features import StoryFeatures, extract_features
from kcdwatch.types import ArticleState, ArticleText

RUN_COUNT = 10
ORDER_COUNT = 10


def split_stories(stories: Sequence[str]) -> tuple[set[str], set[str]]:
    """Return the tuning half, on which the constants were chosen, and the held-out half."""
    names = sorted(set(stories))
    random.Random(0).shuffle(names)
    return set(names[::2]), set(names[1::2])


def compute_b_cubed(
    predicted: Sequence[Hashable], expected: Sequence[Hashable]
) -> tuple[float, float, float]:
    """Return precision, recall and F1."""
    overlaps = Counter(zip(predicted, expected, strict=True))
    precision, recall = (
        sum(count**2 / sizes[pair[index]] for pair, count in overlaps.items()) / len(predicted)
        for index, sizes in enumerate([Counter(predicted), Counter(expected)])
    )
    return precision, recall, 2 * precision * recall / (precision + recall)


def insert_empty_articles(database: Database, dates: Sequence[datetime | None]) -> list[int]:
    with database.begin_write() as connection:
        outlet_id = outlets.get_or_create_outlet(connection, "Outlet", "")
        columns = {"outlet_id": outlet_id, "state": ArticleState.STORED, "site": "", "title": ""}
        return [
            articles.insert_article(
                connection, [], **columns, **articles.build_date_columns(date, "import")
            )
            for date in dates
        ]


def assign_in_random_order(
    features: Sequence[StoryFeatures], seed: int, run_count: int
) -> list[int]:
    """Return each article's story id, or a distinct negative number if it has none."""
    with tempfile.TemporaryDirectory() as directory, Database(Path(directory, "db")) as database:
        with database.begin_write() as connection:
            model_id = labels.register_model(connection, "benchmark", [], {})
        order = random.Random(seed).sample(range(len(features)), len(features))
        shuffled = dict(
            zip(insert_empty_articles(database, [None] * len(order)), order, strict=True)
        )
        writer = StoryWriter(database, model_id)
        for article_ids in batched(shuffled, -(-len(shuffled) // run_count)):
            writer.add_articles({key: features[shuffled[key]] for key in article_ids})
            writer.flush()
        with database.begin_read() as connection:
            rows = connection.execute(select(story_articles)).all()
    stories = {shuffled[article_id]: story_id or -article_id for article_id, story_id in rows}
    return [stories[index] for index in range(len(features))]


def score_assignment(
    features: Sequence[StoryFeatures],
    expected: Sequence[str | int],
    order_count: int = ORDER_COUNT,
    run_count: int = RUN_COUNT,
) -> str:
    """Return a table row's cells. An integer in `expected` marks an unrelated article."""
    is_unrelated = np.array([isinstance(story, int) for story in expected])
    scores, absorbed, alone = [], [], []
    for seed in range(order_count):
        predicted = np.array(assign_in_random_order(features, seed, run_count))
        scores.append(compute_b_cubed(predicted.tolist(), expected))
        absorbed += np.isin(predicted[is_unrelated], predicted[~is_unrelated]).tolist()
        alone += (predicted[is_unrelated] < 0).tolist()
    precision, recall, f1 = np.array(scores).T
    shares = f"{np.mean(absorbed):.1%} | {np.mean(alone):.1%}" if alone else "|"
    return (
        f"{len(expected)} | {precision.mean():.3f} | {recall.mean():.3f} | "
        f"{f1.mean():.3f} ({f1.min():.3f} to {f1.max():.3f}) | {shares}"
    )


def read_texts(path: Path) -> Iterator[ArticleText]:
    for row in map(json.loads, path.read_bytes().splitlines()):
        yield clean_article(row["title"], split_blocks(row["text"]))


def read_features(path: Path, model: str | None) -> list[StoryFeatures]:
    texts = list(read_texts(path))
    embeddings = [None] * len(texts)
    if model:
        import torch

        from kcdwatch.bundle.manifest import find_model_directory
        from kcdwatch.predict import Predictor

        predict = Predictor.load(find_model_directory(model), torch.device("cpu"))
        predictions = [result for batch in batched(texts, 64) for result in predict(batch)]
        embeddings = [getattr(prediction, "embedding", None) for prediction in predictions]
    return list(map(extract_features, texts, embeddings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--unrelated", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--runs", type=int, default=RUN_COUNT)
    options = parser.parse_args()
    features = read_features(options.labelled, options.model)
    stories = [json.loads(line)["story"] for line in options.labelled.read_bytes().splitlines()]
    tuning, held_out = split_stories(stories)
    unrelated = read_features(options.unrelated, options.model) if options.unrelated else []
    print("| stories | articles | precision | recall | F1 | unrelated: in a story | alone |")
    print("|---" * 7 + "|")
    subsets = [("tuning", tuning, []), ("held out", held_out, []), ("all", tuning | held_out, [])]
    subsets += [("held out, with unrelated", held_out, unrelated)] * bool(unrelated)
    for name, subset, extra_features in subsets:
        indices = [index for index, story in enumerate(stories) if story in subset]
        cells = score_assignment(
            [features[index] for index in indices] + extra_features,
            [*(stories[index] for index in indices), *range(len(extra_features))],
            run_count=options.runs,
        )
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
