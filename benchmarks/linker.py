"""The entity linker's precision and recall on model-labelled paragraphs, and 2025 coverage.

    python benchmarks/linker.py DATA

The labels are of the title and first four paragraphs of 60 articles, each from another site. The
linker was developed on other articles. It reads each article whole, and masked as the model does.
"""

import argparse
import json
import time
from collections import defaultdict
from pathlib import Path

from kcdwatch.features.masking import mask_publisher
from kcdwatch.features.spans import extract_spans
from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.knowledge.linker import Linker
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import normalize_text, split_blocks
from kcdwatch.training.data.corpora import PAPER_GRAPH, iter_baly_rows
from kcdwatch.training.graph.extended_graph import compile_extended_graph
from kcdwatch.training.graph.paper_graph import compile_paper_graph

LABELS_PATH = Path(__file__).with_name("linker_labels.tsv")


def read_labels() -> dict[str, dict[int, set[str]]]:
    labels: dict[str, dict[int, set[str]]] = defaultdict(dict)
    for row in LABELS_PATH.read_text("utf-8").splitlines():
        if not row.startswith("#"):
            article, line, *names = row.split("\t")
            labels[article][int(line)] = set(names)
    return labels


def print_precision_recall(graph: KnowledgeGraph, data_directory: Path) -> None:
    labels, linker = read_labels(), Linker(graph)
    expected = {
        (article, index, name)
        for article, lines in labels.items()
        for index in lines
        for name in lines[index]
    }
    if unknown := {name for *_, name in expected} - {entity.name for entity in graph.entities}:
        raise SystemExit(f"Labelled but not in the graph: {', '.join(sorted(unknown))}")
    actual = set()
    for row in iter_baly_rows(data_directory, labels):
        lines = [row["title"], *row["content_original"].splitlines()]
        linked = linker([mask_publisher(normalize_text(line)) for line in lines])
        actual |= {
            (row["ID"], index, graph.entities[entity].name)
            for index in labels[row["ID"]]
            for entity in linked[index]
        }
    correct_count = len(actual & expected)
    print(
        f"{sum(map(len, labels.values()))} paragraphs: "
        f"precision {correct_count / len(actual):.3f} ({correct_count} of {len(actual)}), "
        f"recall {correct_count / len(expected):.3f} ({correct_count} of {len(expected)})"
    )


def print_coverage(graphs: dict[str, KnowledgeGraph], path: Path) -> None:
    rows = map(json.loads, path.read_bytes().splitlines())
    texts = (clean_article(row.get("title") or "", split_blocks(row["text"])) for row in rows)
    articles = [[span.text for span in extract_spans(text)] for text in texts]
    for name, graph in graphs.items():
        linker, start = Linker(graph), time.process_time()
        linked = [
            {entity for entities in linker(article) for entity in entities} for article in articles
        ]
        milliseconds = 1000 * (time.process_time() - start) / len(articles)
        print(
            f"{path.stem}, {name} graph: {sum(map(bool, linked)) / len(linked):.1%} of "
            f"{len(linked)} articles have an entity, {sum(map(len, linked)) / len(linked):.1f} "
            f"on average; {milliseconds:.1f} ms an article"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data_directory = parser.parse_args().data
    graphs = {
        "paper's": compile_paper_graph(data_directory / PAPER_GRAPH),
        "extended": compile_extended_graph(data_directory),
    }
    print_precision_recall(graphs["extended"], data_directory)
    for path in sorted((data_directory / "recent").glob("*.jsonl")):
        print_coverage(graphs, path)


if __name__ == "__main__":
    main()
