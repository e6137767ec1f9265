"""Read the labelled public corpora, with the same text cleaning as fetched pages."""

import csv
import json
import tarfile
from collections import defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit

from lxml import etree

from kcdwatch.errors import UsageError
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import split_blocks
from kcdwatch.training.data.slant_labels import Slant, read_slant_labels
from kcdwatch.types import ArticleText

BALY_ARCHIVE = "allsides/article-bias-prediction.tar.xz"
SEMEVAL_FILE = "semeval/{}-training-byarticle-20181122.xml"
SEMEVAL_FOLD = "semeval/folds/fold_{}.txt"
PAPER_GRAPH = "knowledge/USPoliticalKG.data"
FOLDS_DIRECTORY = Path(__file__).parent / "folds"
# The lexicon needs no encoder, so it gets this many extra articles per network article.
LEXICON_EXTRA_FACTOR = 15
TASK_LABELS = {
    "lean": ("left", "center", "right"),
    "hyperpartisan": ("mainstream", "hyperpartisan"),
}


@dataclass(frozen=True, slots=True)
class Example:
    id: str
    task: str
    label: int
    text: ArticleText
    site: str
    # Affiliated sites share a group, and each group is in exactly one fold.
    group: str
    fold: int
    # True if the held-out evaluation scores this article.
    scored: bool
    # The article's topic in Baly's corpus.
    topic: str = ""
    slant: Slant | None = None


def require_data_file(data_directory: Path, name: str) -> Path:
    for path in (data_directory / name, FOLDS_DIRECTORY / Path(name).name):
        if path.exists():
            return path
    raise UsageError(
        f"{data_directory / name} is missing. docs/training.md lists the files of --data."
    )


def _read_csv_by_key(data_directory: Path, name: str, key: str) -> dict[str, dict[str, str]]:
    with require_data_file(data_directory, name).open(newline="", encoding="utf-8") as file:
        return {row[key]: row for row in csv.DictReader(file)}


def iter_baly_files(data_directory: Path, suffix: str) -> Iterator[tuple[PurePosixPath, bytes]]:
    with tarfile.open(require_data_file(data_directory, BALY_ARCHIVE), "r|*") as tar:
        for member in tar:
            if member.name.endswith(suffix) and (file := tar.extractfile(member)):
                yield PurePosixPath(member.name), file.read()


def iter_baly_rows(
    data_directory: Path, ids: Container[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the raw records with an id in `ids`, or all records if `ids` is None."""
    files = iter_baly_files(data_directory, ".json")
    return (json.loads(content) for path, content in files if ids is None or path.stem in ids)


def extract_baly_text(row: dict[str, Any]) -> ArticleText:
    return clean_article(row["title"], split_blocks(row["content_original"]))


def read_baly(
    data_directory: Path, per_site: int, extra_per_site: int = 0, required_ids: Container[str] = ()
) -> tuple[list[Example], list[Example]]:
    """Return the network's examples and the lexicon-only examples.

    The first list has each site's first `per_site` articles, plus `required_ids`. The second has
    those of its next `extra_per_site` articles that have a slant label. Scored articles sort first,
    then by id. Ids are random strings, so a larger sample contains a smaller one.
    """
    slants = read_slant_labels()
    folds = _read_csv_by_key(data_directory, "allsides/outlet_folds.csv", "domain")
    scored_ids = set(
        require_data_file(data_directory, "allsides/outlet_eval_ids.txt").read_text().split()
    )
    rows_by_site = defaultdict(list)
    for row in iter_baly_rows(data_directory):
        # `source` is sometimes a columnist, so the outlet comes from the URL.
        host_labels = (urlsplit(row["url"]).hostname or "").split(".")
        domains = (".".join(host_labels[index:]) for index in reversed(range(len(host_labels))))
        if site := next((domain for domain in domains if domain in folds), None):
            rows_by_site[site].append(row)

    def build_example(row: dict[str, Any], site: str) -> Example:
        return Example(
            id=row["ID"],
            task="lean",
            label=TASK_LABELS["lean"].index(row["bias_text"]),
            text=extract_baly_text(row),
            site=site,
            group=folds[site]["group"],
            fold=int(folds[site]["fold"]),
            scored=row["ID"] in scored_ids,
            topic=row["topic"],
            slant=slants.get(row["ID"]),
        )

    examples, lexicon_only_examples = [], []
    for site, rows in sorted(rows_by_site.items()):
        rows.sort(key=lambda row: (row["ID"] not in scored_ids, row["ID"]))
        for rank, row in enumerate(rows):
            if rank < per_site or row["ID"] in required_ids:
                examples.append(build_example(row, site))
            elif rank < per_site + extra_per_site and row["ID"] in slants:
                lexicon_only_examples.append(build_example(row, site))
    return [e for e in examples if e.text.title or e.text.paragraphs], lexicon_only_examples


def read_semeval(data_directory: Path) -> list[Example]:
    folds = _read_csv_by_key(data_directory, "semeval/site_folds.csv", "id")
    ground_truth, articles = (
        etree.parse(require_data_file(data_directory, SEMEVAL_FILE.format(kind))).getroot()
        for kind in ("ground-truth", "articles")
    )
    labels = {row.get("id"): row.get("hyperpartisan") == "true" for row in ground_truth}
    examples = []
    for article in articles:
        row = folds[str(int(article.get("id")))]
        # Text also occurs between the <p> elements.
        for paragraph in article.iter("p"):
            paragraph.text = "\n" + (paragraph.text or "")
            paragraph.tail = "\n" + (paragraph.tail or "")
        examples.append(
            Example(
                id=row["id"],
                task="hyperpartisan",
                label=int(labels[article.get("id")]),
                text=clean_article(
                    article.get("title", ""), "".join(article.itertext()).splitlines()
                ),
                site=row["site"],
                group=row["site"],
                fold=int(row["fold"]),
                scored=True,
            )
        )
    return examples
