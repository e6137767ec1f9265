"""Cut articles into passages, attach their labels, and set how often training draws each."""

import logging
import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from kcdwatch.training.encoder.labels import (
    PassageLabel,
    iter_written_passages,
    read_passage_labels,
)
from kcdwatch.training.encoder.party_swap import swap_parties
from kcdwatch.training.encoder.passage import Passage
from kcdwatch.training.encoder.stance import iter_stance_passages

logger = logging.getLogger(__name__)

# The length of an unlabelled passage, which is about that of the labelled ones.
PASSAGE_CHARACTERS = 1800
# An outlet with n labelled passages weighs each as n to this power.
OUTLET_WEIGHT_EXPONENT = -0.2
# Above these counts, an outlet's passages are drawn less than once an epoch.
FULL_RATE_LABELLED_PASSAGES = 2500
FULL_RATE_PASSAGES = 4000
# An outlet's unlabelled passages past this count are left out.
MAX_UNLABELLED_PASSAGES = 4000
# Users classify today's news, of which there is far less training text.
RECENT_DISTILLATION_FACTOR = 2.0
MAX_SWAPPED_PASSAGES = 14_000
# An article is a copy if sentences of at least this length, shared with an evaluation article,
# make up this fraction of it.
MIN_SHARED_SENTENCE_CHARACTERS = 80
MAX_SHARED_FRACTION = 0.25


class SourceArticle(NamedTuple):
    id: str
    # "baly" or "recent".
    source: str
    outlet: str
    fold: int
    # Masked, with the title first.
    paragraphs: Sequence[str]
    # Set on a development article only.
    rating: int | None = None


def build_passages(
    articles: Sequence[SourceArticle],
    evaluation_paragraphs: Iterable[str],
    other_articles: Iterable[Sequence[str]],
    stance_paths: tuple[Path, Path],
) -> list[Passage]:
    """Return the encoder's training and development passages.

    Args:
        articles: Training articles, and development articles, which have a `rating`.
        evaluation_paragraphs: Masked text of every evaluation set. Its copies are dropped.
        other_articles: Masked text on other subjects than politics, for distillation only.
        stance_paths: NewsMTSC's training and development files.
    """
    labels = read_passage_labels()
    evaluation_sentences = set(_iter_long_sentences(evaluation_paragraphs))
    by_outlet: dict[tuple[str, str], list[Passage]] = {}
    for article in articles:
        if article.rating is not None or not _is_copy(article, evaluation_sentences):
            by_outlet.setdefault((article.source, article.outlet), []).extend(
                _split_article(article, labels.get(article.id, []))
            )
    passages = [passage for group in by_outlet.values() for passage in _set_rates(group)]
    weights = [passage.weight for passage in passages if passage.label_rate]
    mean_weight = sum(weights) / len(weights) if weights else 1.0
    passages = [passage._replace(weight=passage.weight / mean_weight) for passage in passages]
    for name, weight, rate in (("stories.txt", 0.3, 2.0), ("contrasts.txt", 1.0, 3.0)):
        passages += [
            passage._replace(weight=weight, label_rate=1.0, distillation_rate=rate)
            for passage in iter_written_passages(name)
        ]
    passages = _add_swapped_copies(passages)
    passages += [
        passage._replace(label_rate=1.5, distillation_rate=4.0)
        for passage in iter_stance_passages(stance_paths[0], is_development=False)
    ]
    passages += iter_stance_passages(stance_paths[1], is_development=True)
    passages += [
        Passage(paragraphs, "other", distillation_rate=2.0)
        for article in other_articles
        for paragraphs in _split_paragraphs(article)
    ]
    logger.info("Passages by source: %s", dict(Counter(passage.source for passage in passages)))
    return passages


def _iter_long_sentences(paragraphs: Iterable[str]) -> Iterator[str]:
    for paragraph in paragraphs:
        for sentence in paragraph.replace('"', "").split(". "):
            if len(sentence) >= MIN_SHARED_SENTENCE_CHARACTERS:
                yield sentence.rstrip(".")


def _is_copy(article: SourceArticle, evaluation_sentences: set[str]) -> bool:
    shared = evaluation_sentences.intersection(_iter_long_sentences(article.paragraphs))
    return sum(map(len, shared)) > MAX_SHARED_FRACTION * sum(map(len, article.paragraphs))


def _split_paragraphs(paragraphs: Sequence[str]) -> Iterator[tuple[str, ...]]:
    start = length = 0
    for index, paragraph in enumerate(paragraphs):
        if length and length + len(paragraph) > PASSAGE_CHARACTERS:
            yield tuple(paragraphs[start:index])
            start, length = index, 0
        length += len(paragraph)
    if length:
        yield tuple(paragraphs[start:])


def _split_article(article: SourceArticle, labels: Sequence[PassageLabel]) -> Iterator[Passage]:
    """Yield each labelled passage, and the text between and after them."""
    is_development = article.rating is not None or any(label.is_development for label in labels)
    template = Passage(
        (),
        article.source,
        article.id,
        article.fold,
        is_development=is_development,
        rating=article.rating,
    )
    located = {label.find_start(article.paragraphs): label for label in labels}
    position = 0
    for start in sorted(start for start in located if start is not None):
        label = located[start]
        side, opinion, marks = label.slant
        for paragraphs in _split_paragraphs(article.paragraphs[position:start]):
            yield template._replace(paragraphs=paragraphs)
        position = start + max(1, len(marks))
        if paragraphs := tuple(article.paragraphs[start:position]):
            slant, spans = (side, opinion, marks[: len(paragraphs)]), label.build_spans(paragraphs)
            yield template._replace(paragraphs=paragraphs, slant=slant, spans=spans)
    for paragraphs in _split_paragraphs(article.paragraphs[position:]):
        yield template._replace(paragraphs=paragraphs)


def _set_rates(passages: Sequence[Passage]) -> Iterator[Passage]:
    """Yield one outlet's passages, so weighted that no large outlet dominates."""
    yield from (passage for passage in passages if passage.is_development)
    labelled = [p for p in passages if not p.is_development and p.slant]
    unlabelled = [p for p in passages if not p.is_development and not p.slant]
    training = labelled + unlabelled[:MAX_UNLABELLED_PASSAGES]
    for passage in training:
        rate = min(1.0, FULL_RATE_PASSAGES / len(training)) ** 0.5
        if passage.source == "recent":
            rate *= RECENT_DISTILLATION_FACTOR
        if passage.slant:
            passage = passage._replace(
                weight=len(labelled) ** OUTLET_WEIGHT_EXPONENT,
                label_rate=min(1.0, FULL_RATE_LABELLED_PASSAGES / len(labelled)) ** 0.5,
            )
        yield passage._replace(distillation_rate=rate)


def _add_swapped_copies(passages: list[Passage]) -> list[Passage]:
    """Let neutral reports alternate with copies in which the parties are swapped."""
    rng, passages, copies = random.Random(0), list(passages), list[Passage]()
    # Baly's passages come last, since the recent names matter most.
    for index in sorted(
        range(len(passages)), key=lambda i: (passages[i].source == "baly", rng.random())
    ):
        passage = passages[index]
        if not passage.slant or not passage.label_rate or len(copies) >= MAX_SWAPPED_PASSAGES:
            continue
        side, opinion, marks = passage.slant
        if side or opinion > 1 or any(marks):
            continue
        if (swapped := tuple(map(swap_parties, passage.paragraphs))) != passage.paragraphs:
            passages[index] = passage = passage._replace(
                label_rate=passage.label_rate * 0.6,
                distillation_rate=passage.distillation_rate * 0.7,
            )
            copies.append(passage._replace(paragraphs=swapped, spans=()))
    return passages + copies
