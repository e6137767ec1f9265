"""Model-labelled slant: a language model's rating of each article's first paragraphs.

The language model did not see the outlet. An outlet's rating is a noisy label for one article, and
a model trained on ratings alone learns outlet style. docs/training.md describes the labels.
"""

import csv
import gzip
from pathlib import Path
from typing import NamedTuple

LABELS_PATH = Path(__file__).parent / "labels" / "slant.csv.gz"
# Below 1, so that differences near neutral count more than differences at the extremes.
SIDE_EXPONENT = 0.7


class Slant(NamedTuple):
    # From -4 (far left) to 4 (far right).
    side: int
    # From 0 (factual reporting) to 3 (polemic).
    opinion: int
    # The side of each of the first paragraph nodes, from -2 to 2.
    paragraphs: tuple[int, ...]


def parse_marks(marks: str) -> tuple[int, ...]:
    """Return each paragraph's side, from -2 ("L") to 2 ("R")."""
    return tuple("Ll.rR".index(mark) - 2 for mark in marks)


def read_slant_labels() -> dict[str, Slant]:
    """Return the slant labels, keyed by article id in Baly's corpus."""
    with gzip.open(LABELS_PATH, "rt", encoding="ascii", newline="") as file:
        return {
            row["id"]: Slant(
                int(row["side"]),
                int(row["opinion"]),
                parse_marks(row["paragraphs"]),
            )
            for row in csv.DictReader(file)
        }
