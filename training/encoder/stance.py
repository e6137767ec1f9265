"""Read NewsMTSC: sentiment toward a named person in news sentences, labelled by people."""

import json
import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from kcdwatch.features.masking import mask_publisher
from kcdwatch.training.encoder.passage import LabelledSpan, Passage

# Unrelated sentences share a passage, so that the teacher judges a mention by its own paragraph.
MAX_SENTENCES_PER_PASSAGE = 4


def iter_stance_passages(path: Path, is_development: bool) -> Iterator[Passage]:
    mentions = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        sentence = row["sentence"]
        start, end = (len(mask_publisher(sentence[: row[key]])) for key in ("from", "to"))
        # Masking can replace the mention itself by a shorter text.
        mentions[mask_publisher(sentence)].append((min(start, end - 1), end, row["polarity"] + 1))
    rng, sentences = random.Random(0), list(mentions)
    rng.shuffle(sentences)
    while sentences:
        count = 1 if is_development else rng.randint(1, MAX_SENTENCES_PER_PASSAGE)
        paragraphs = tuple(sentences.pop() for _ in range(min(count, len(sentences))))
        spans = []
        for index, sentence in enumerate(paragraphs):
            spans += [LabelledSpan("stance", index, *mention) for mention in mentions[sentence]]
            if len(polarities := {polarity for *_, polarity in mentions[sentence]}) == 1:
                spans.append(LabelledSpan("sentiment", index, 0, len(sentence), *polarities))
        yield Passage(paragraphs, "stance", spans=tuple(spans), is_development=is_development)
