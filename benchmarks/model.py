"""Checks of a trained model on articles of 2025, which nothing may be trained or chosen on.

python benchmarks/model.py DATA [--model NAME|DIR]
"""

import argparse
import json
import random
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import split_blocks
from kcdwatch.predict import Predictor
from kcdwatch.types import ArticleText, Prediction
from kcdwatch.urls import get_site

# Each perturbation is applied to this many articles.
SAMPLE_SIZE = 60
MIN_TRAINING_ARTICLES = 20
REMOVED_COUNT = 3
OUTLETS = ["Fox News", "CNN", "Breitbart", "New York Times", "Newsmax", "MSNBC", "Reuters", "NPR"]
PARTIES = {"Republican": "Democrat", "Democratic": "Republican", "Democrat": "Republican"}


def score_recent(
    predict: Predictor, path: Path, training_sites: set[str]
) -> list[tuple[ArticleText, Prediction]]:
    rows = [json.loads(line) for line in path.read_bytes().splitlines()]
    for row in rows:
        # "Lean Left" and "Far Left" count as left.
        row["label"] = row["label"].split()[-1].lower()
    texts = [clean_article(row["title"] or "", split_blocks(row["text"])) for row in rows]
    results = zip(rows, texts, predict(texts), strict=True)
    labelled = [
        (row, text, prediction)
        for row, text, prediction in results
        if isinstance(prediction, Prediction)
    ]
    print(f"{path.name}: {len(rows) - len(labelled)} of {len(rows)} declined")
    new_site_results = [
        result for result in labelled if get_site(result[0]["url"]) not in training_sites
    ]
    for name, subset in (("all sites", labelled), ("new sites", new_site_results)):
        left_right_pairs = [
            (r["label"] == "right", prediction.lean)
            for r, _, prediction in subset
            if r["label"] != "center"
        ]
        recalls = {
            side: round(
                mean(prediction.label == side for r, _, prediction in subset if r["label"] == side),
                2,
            )
            for side in ("left", "center", "right")
        }
        auc = roc_auc_score(*zip(*left_right_pairs, strict=True))
        print(f"  {name}: {len(subset)} articles, left/right AUC {auc:.3f}, recall {recalls}")
    return [(text, prediction) for _, text, prediction in labelled]


def replace_matches(
    text: ArticleText, pattern: str, get_replacement: Callable[[str], str]
) -> ArticleText:
    title, *body = (
        re.sub(pattern, lambda m: get_replacement(m[0]), p) for p in (text.title, *text.paragraphs)
    )
    return ArticleText(title, tuple(body))


def remove_paragraphs(
    text: ArticleText, prediction: Prediction, rng: random.Random | None
) -> ArticleText:
    """Remove the paragraphs that contribute most to the lean or, with `rng`, random ones."""
    nodes = [node for node in prediction.attributions if node.span.paragraph]
    nodes.sort(key=lambda node: rng.random() if rng else -node.pull * prediction.lean)
    removed_indices = {node.span.paragraph for node in nodes[:REMOVED_COUNT]}
    remaining_paragraphs = (
        p for index, p in enumerate(text.paragraphs, start=1) if index not in removed_indices
    )
    return replace(text, paragraphs=tuple(remaining_paragraphs))


def report_change(
    predict: Predictor,
    name: str,
    articles: Sequence[tuple[ArticleText, Prediction]],
    perturb: Callable[[ArticleText, Prediction], ArticleText],
) -> None:
    perturbed_articles = [
        (perturbed, prediction)
        for text, prediction in articles
        if (perturbed := perturb(text, prediction)) != text
    ][:SAMPLE_SIZE]
    pairs = zip(
        predict([text for text, _ in perturbed_articles]),
        (prediction for _, prediction in perturbed_articles),
        strict=True,
    )
    lean_changes = np.array(
        [
            perturbed.lean - original.lean
            for perturbed, original in pairs
            if isinstance(perturbed, Prediction)
        ]
    )
    print(
        f"{name}: {len(lean_changes)} articles, moved {abs(lean_changes).mean():.3f}, "
        f"net {lean_changes.mean():+.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="default")
    options = parser.parse_args()
    model_directory = find_model_directory(options.model)
    predict = Predictor.load(model_directory, torch.device("cpu"))
    training_sites = {
        site
        for site, n in read_manifest(model_directory).sites.items()
        if n >= MIN_TRAINING_ARTICLES
    }
    articles = score_recent(predict, options.data / "recent/frame_2025.jsonl", training_sites)
    score_recent(predict, options.data / "recent/groundnews_2025.jsonl", training_sites)

    rng = random.Random(0)
    rng.shuffle(articles)
    long_articles = [
        (text, prediction)
        for text, prediction in articles
        if len(text.paragraphs) > 2 * REMOVED_COUNT
    ]
    swapped = dict(zip(OUTLETS, OUTLETS[1:] + OUTLETS[:1], strict=True))
    for name, subset, perturb in (
        (
            "outlets' names swapped",
            articles,
            lambda t, _: replace_matches(t, "|".join(OUTLETS), swapped.get),
        ),
        (
            "parties' names swapped",
            articles,
            lambda t, _: replace_matches(t, "|".join(PARTIES), PARTIES.get),
        ),
        (
            f"strongest {REMOVED_COUNT} paragraphs removed",
            long_articles,
            lambda t, prediction: remove_paragraphs(t, prediction, None),
        ),
        (
            f"random {REMOVED_COUNT} paragraphs removed",
            long_articles,
            lambda t, prediction: remove_paragraphs(t, prediction, rng),
        ),
    ):
        report_change(predict, name, subset, perturb)
    batch_effects = [
        abs(predict([text])[0].lean - prediction.lean)
        for text, prediction in articles[:SAMPLE_SIZE]
    ]
    print(f"alone, not in a batch: lean moves by {max(batch_effects):.4f} at most")


if __name__ == "__main__":
    main()
