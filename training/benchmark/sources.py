"""Load the benchmark corpora and their splits."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

from kcdwatch.training.benchmark.runner import Corpus
from kcdwatch.training.cache import compute_digest
from kcdwatch.training.data.corpora import (
    SEMEVAL_FOLD,
    TASK_LABELS,
    iter_baly_files,
    read_baly,
    read_semeval,
    require_data_file,
)
from kcdwatch.training.data.custom_corpus import read_corpus
from kcdwatch.training.data.download import CHECKSUMS, compute_checksum
from kcdwatch.training.data.splits import Split, split_by_fold

logger = logging.getLogger(__name__)


def _verify_checksum(data_directory: Path, name: str) -> str:
    if (checksum := compute_checksum(data_directory, name)) != CHECKSUMS[name]:
        logger.warning(
            "%s is not the published %s data, so scores do not compare.", data_directory, name
        )
    return checksum


def load_semeval(data_directory: Path) -> Corpus:
    """Load SemEval with the paper's ten folds, which do not separate sites."""
    folds = {
        str(int(number)): fold
        for fold in range(10)
        for number in require_data_file(data_directory, SEMEVAL_FOLD.format(fold))
        .read_text()
        .split()
    }
    examples = [replace(e, fold=folds[e.id], group=e.id) for e in read_semeval(data_directory)]
    task, splits = "hyperpartisan", partial(split_by_fold, examples, ())
    return Corpus(
        "SemEval",
        task,
        TASK_LABELS[task],
        examples,
        _verify_checksum(data_directory, "semeval"),
        splits,
    )


def load_allsides(data_directory: Path, per_site: int, extra_per_site: int) -> Corpus:
    """Load Baly's corpus with its two published splits, plus five folds by outlet."""
    ids: dict[str, dict[str, set[str]]] = defaultdict(dict)
    for path, content in iter_baly_files(data_directory, ".tsv"):
        ids[path.parent.name][path.stem] = set(content.decode().split()[2::2])
    test_ids = set().union(*(subset_ids["test"] for subset_ids in ids.values()))
    examples, lexicon_only_examples = read_baly(
        data_directory, per_site, extra_per_site, required_ids=test_ids
    )
    # The published test articles would overrepresent their outlets in the folds by outlet.
    sample = [example for example in examples if example.scored or example.id not in test_ids]

    def make_splits(seed: int) -> list[Split]:
        published_splits = [
            Split(
                name=name,
                training=[example for example in examples if example.id in subset_ids["train"]],
                validation=[example for example in examples if example.id in subset_ids["valid"]],
                test=[example for example in examples if example.id in subset_ids["test"]],
                lexicon_only_examples=[
                    example
                    for example in lexicon_only_examples
                    if example.id in subset_ids["train"]
                ],
            )
            for name, subset_ids in sorted(ids.items())
        ]
        return [
            *published_splits,
            *map(Split.drop_test_duplicates, split_by_fold(sample, lexicon_only_examples, seed)),
        ]

    labels, checksum = TASK_LABELS["lean"], _verify_checksum(data_directory, "allsides")
    return Corpus(
        "Baly et al.'s corpus",
        "lean",
        labels,
        examples,
        checksum,
        make_splits,
        lexicon_only_examples,
    )


def load_custom_corpus(path: Path) -> Corpus:
    task, labels, examples = read_corpus(path)

    def make_splits(seed: int) -> list[Split]:
        return [split.drop_test_duplicates() for split in split_by_fold(examples, (), seed)]

    return Corpus(path.name, task, labels, examples, compute_digest(examples), make_splits)
