"""Read the model-labelled and model-written data that only the encoder trains on."""

import csv
import gzip
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from kcdwatch.features.masking import mask_publisher
from kcdwatch.training.data.slant_labels import parse_marks
from kcdwatch.training.encoder.passage import LabelledSpan, Passage

LABELS_DIRECTORY = Path(__file__).parents[1] / "data" / "labels"
LEFT_PHRASE, NO_PHRASE, RIGHT_PHRASE = range(3)
# The side, the opinion and each paragraph's mark that a model-written sample's code stands for.
WRITTEN_SLANTS = {
    "L": (-3, 2, -2),
    "hL": (-2, 1, -1),
    "l": (-2, 1, -1),
    "C": (0, 0, 0),
    "r": (2, 1, 1),
    "hR": (2, 1, 1),
    "R": (3, 2, 2),
}


class PassageLabel(NamedTuple):
    # Of the passage's masked text, by which it is found in its article. None means the opening.
    checksum: int | None
    slant: tuple[int, int, tuple[int, ...]]
    # Paragraph index, start and end of each slanted phrase. None where none were asked for.
    phrases: tuple[tuple[int, ...], ...] | None
    is_development: bool

    def find_start(self, paragraphs: Sequence[str]) -> int | None:
        """Return the index of the passage in `paragraphs`, or None if their text has changed."""
        if self.checksum is None:
            return 0
        count = len(self.slant[2])
        for start in range(len(paragraphs) - count + 1):
            if compute_checksum(paragraphs[start : start + count]) == self.checksum:
                return start
        return None

    def build_spans(self, paragraphs: Sequence[str]) -> tuple[LabelledSpan, ...]:
        if self.phrases is None:
            return ()
        marks = self.slant[2]
        return (
            *(LabelledSpan("phrase", i, 0, len(p), NO_PHRASE) for i, p in enumerate(paragraphs)),
            *(
                LabelledSpan("phrase", i, start, end, LEFT_PHRASE if marks[i] < 0 else RIGHT_PHRASE)
                for i, start, end in self.phrases
            ),
        )


def compute_checksum(paragraphs: Sequence[str]) -> int:
    return crc32("\n".join(paragraphs).encode())


def read_passage_labels() -> dict[str, list[PassageLabel]]:
    """Return every slant label, by article id."""
    labels = defaultdict(list)
    for name in ("slant.csv.gz", "recent_slant.csv.gz", "passage_slant.csv.gz"):
        with gzip.open(LABELS_DIRECTORY / name, "rt", encoding="ascii", newline="") as file:
            for row in csv.DictReader(file):
                labels[row["id"]].append(_parse_label(row))
    return dict(labels)


def _parse_label(row: dict[str, str]) -> PassageLabel:
    marks = parse_marks(row["paragraphs"])
    checksum, phrases = None, None
    if "checksum" in row:
        checksum = int(row["checksum"], 16)
        phrases = tuple(tuple(map(int, phrase.split(":"))) for phrase in row["phrases"].split())
    slant = int(row["side"]), int(row["opinion"]), marks
    return PassageLabel(checksum, slant, phrases, row.get("split") == "dev")


def iter_written_passages(name: str) -> Iterator[Passage]:
    """Yield the samples of a file whose lines are a code, then paragraphs separated by " | "."""
    for line in (LABELS_DIRECTORY / name).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            code, text = line.split(" ", 1)
            paragraphs = tuple(map(mask_publisher, text.split(" | ")))
            side, opinion, mark = WRITTEN_SLANTS[code]
            yield Passage(paragraphs, "written", slant=(side, opinion, (mark,) * len(paragraphs)))
