"""Read the public text that the encoder trains on."""

import json
import sys
from collections.abc import Mapping
from pathlib import Path

from kcdwatch.features.spans import extract_spans
from kcdwatch.training.data.corpora import read_baly, read_semeval, require_data_file
from kcdwatch.training.data.recent_articles import clean_row, iter_recent_articles
from kcdwatch.training.encoder.corpus import SourceArticle, build_passages
from kcdwatch.training.encoder.passage import Passage
from kcdwatch.training.evaluation.cross_validation import SEARCH_FOLDS
from kcdwatch.training.gate.examples import read_gate_examples
from kcdwatch.types import ArticleText

STANCE_FILE = "stance/newsmtsc_{}.jsonl"
EVALUATION_FILES = "recent/*.jsonl"


def read_passages(data_directory: Path, recent_path: Path | None) -> list[Passage]:
    """No article that a benchmark scores is trained on, and no outlet's rating."""
    stance_paths = [
        require_data_file(data_directory, STANCE_FILE.format(p)) for p in ("train", "dev")
    ]
    examples = read_baly(data_directory, sys.maxsize)[0]
    articles = [
        SourceArticle(
            example.id,
            "baly",
            example.group,
            example.fold,
            extract_node_texts(example.text),
            rating=example.label if example.scored else None,
        )
        for example in examples
        if not example.scored or example.fold in SEARCH_FOLDS
    ]
    if recent_path:
        site_folds = {example.site: example.fold for example in examples}
        articles += [
            SourceArticle(
                id_, "recent", site, _get_fold(site, site_folds), extract_node_texts(text)
            )
            for id_, site, text in iter_recent_articles(recent_path)
        ]
    evaluation_texts = [e.text for e in (*examples, *read_semeval(data_directory)) if e.scored]
    for path in data_directory.glob(EVALUATION_FILES):
        evaluation_texts += map(clean_row, map(json.loads, path.read_bytes().splitlines()))
    other_examples = read_gate_examples(data_directory, ())
    return build_passages(
        articles,
        (paragraph for text in evaluation_texts for paragraph in extract_node_texts(text)),
        (extract_node_texts(e.text) for e in other_examples if e.origin != "allsides"),
        (stance_paths[0], stance_paths[1]),
    )


def extract_node_texts(text: ArticleText) -> list[str]:
    return [span.text for span in extract_spans(text)]


def _get_fold(site: str, site_folds: Mapping[str, int]) -> int:
    """Return the fold of `site` or of its registered domain, or -1 if Baly's corpus lacks both."""
    return site_folds.get(site, site_folds.get(".".join(site.split(".")[-2:]), -1))
