"""Model-written samples of each side's recent language.

The corpus ends in 2020, so these are the lexical model's only source of later terms.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from kcdwatch.features.masking import mask_publisher

SAMPLES_DIRECTORY = Path(__file__).parents[1] / "data" / "labels"
SIDES = {"L": -2.0, "hL": -1.5, "l": -1.0, "C": 0.0, "r": 1.0, "hR": 1.5, "R": 2.0}


@dataclass(frozen=True)
class SyntheticSamples:
    """Paragraphs and terms, each mapped to its side, from -2 (left) to 2 (right)."""

    paragraphs: dict[str, float]
    terms: dict[str, float]


@cache
def read_synthetic_samples() -> SyntheticSamples:
    return SyntheticSamples(
        paragraphs={
            mask_publisher(text): side for side, text in _read_labelled_lines("stories.txt")
        },
        terms={
            term: side
            for side, line in _read_labelled_lines("terms.txt")
            for term in line.split(", ")
        },
    )


def _read_labelled_lines(name: str) -> list[tuple[float, str]]:
    lines = (SAMPLES_DIRECTORY / name).read_text("utf-8").splitlines()
    pairs = (line.split(" ", 1) for line in lines if line and not line.startswith("#"))
    return [(SIDES[code], text) for code, text in pairs]
