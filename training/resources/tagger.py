"""Distil NLTK's pretrained part-of-speech tagger into the small bundled tagger.

NLTK's weights are a separate download, and classification must work offline.
"""

import json
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from nltk.tag.perceptron import PerceptronTagger

from kcdwatch.cues.tagger import Tagger
from kcdwatch.cues.tense import TenseDetector, tokenize_sentences
from kcdwatch.training.cache import Cache, compute_digest
from kcdwatch.training.data.corpora import require_data_file

# The maximum number of paragraphs for training and for validation.
TRAINING_SAMPLE_SIZE = 30_000
VALIDATION_SAMPLE_SIZE = 3_000
EPOCHS = 4
# Smaller weights are pruned: they rarely change a tag, and take most of the file size.
MIN_WEIGHT = 0.3
# Tags that are merged because tense detection does not distinguish them.
MERGED_TAGS = {"NNPS": "NNP", "JJR": "JJ", "JJS": "JJ", "RBR": "RB", "RBS": "RB", "PDT": "DT"}


def train_tagger(
    texts: Sequence[str], data_directory: Path, cache: Cache, seed: int
) -> tuple[list[Any], float]:
    """Return a tagger trained on shuffled `texts`, and its tense agreement with NLTK's."""
    stock_tagger, validation_count = read_stock_tagger(data_directory), len(texts) // 5
    training_texts = texts[validation_count : validation_count + TRAINING_SAMPLE_SIZE]
    tagger = cache.get_or_compute(
        "tagger",
        compute_digest(texts, seed),
        lambda: distil_tagger(stock_tagger, training_texts, seed),
    )
    return tagger, measure_tense_agreement(
        stock_tagger, tagger, texts[: min(VALIDATION_SAMPLE_SIZE, validation_count)]
    )


def read_stock_tagger(data_directory: Path) -> list[Any]:
    name = "averaged_perceptron_tagger_eng"
    file_names = (
        f"nltk_data/taggers/{name}/{name}.{suffix}.json"
        for suffix in ("weights", "tagdict", "classes")
    )
    return [
        json.loads(require_data_file(data_directory, file_name).read_bytes())
        for file_name in file_names
    ]


def distil_tagger(stock_tagger: list[Any], paragraphs: Sequence[str], seed: int) -> list[Any]:
    teacher = Tagger(stock_tagger)
    student = PerceptronTagger(load=False)
    random.seed(seed)  # NLTK shuffles with the global generator.
    student.train(
        (
            [(word, MERGED_TAGS.get(tag, tag)) for word, tag in teacher(sentence)]
            for paragraph in paragraphs
            for sentence in tokenize_sentences(paragraph)
            if sentence
        ),
        nr_iter=EPOCHS,
    )
    weights = {
        feature: pruned_weights
        for feature, row in student.model.weights.items()
        if (
            pruned_weights := {
                tag: round(weight, 1) for tag, weight in row.items() if abs(weight) >= MIN_WEIGHT
            }
        )
    }
    return [weights, student.tagdict, sorted(student.classes)]


def measure_tense_agreement(
    first_tagger: list[Any], second_tagger: list[Any], paragraphs: Sequence[str]
) -> float:
    """Return the fraction of `paragraphs` for which both taggers give the same tenses."""
    first_detector, second_detector = TenseDetector(first_tagger), TenseDetector(second_tagger)
    return sum(
        first_detector(paragraph) == second_detector(paragraph) for paragraph in paragraphs
    ) / len(paragraphs)
