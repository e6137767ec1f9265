"""Political and non-political examples for the gate, all model-labelled or model-written."""

import csv
import gzip
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import feedparser
import lxml.html

from kcdwatch.ingest.feeds import read_feed
from kcdwatch.ingest.pages import parse_feed_text, read_page
from kcdwatch.paragraphs import clean_article
from kcdwatch.training.data.corpora import (
    BALY_ARCHIVE,
    TASK_LABELS,
    Example,
    extract_baly_text,
    iter_baly_rows,
)
from kcdwatch.training.data.recent_articles import RecentArticle
from kcdwatch.types import ArticleText
from kcdwatch.urls import get_site

LABELS_DIRECTORY = Path(__file__).with_name("politics")
SOURCE_ALIASES = {"go.com": "abcnews.com", "abcnews.go.com": "abcnews.com"}

# Baly's topics that are labelled political by default. The others include weather and sport.
POLITICAL_TOPICS = frozenset(
    """abortion campaign_finance campaign_rhetoric china democratic_party economic_policy elections
    europe federal_budget fiscal_cliff foreign_policy free_speech great_britain
    gun_control_and_gun_rights healthcare immigration impeachment israel justice_department
    media_bias middle_east national_defense national_security north_korea nsa palestine
    polarization politics republican_party russia state_department supreme_court taxes tea_party
    trade us_congress us_house us_senate voting_rights_and_voter_fraud white_house""".split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class GateExample:
    text: ArticleText
    political: bool
    # "allsides", "feeds" or "pages" if model-labelled, "topic" if labelled by topic, "written",
    # or "recent" for the recent articles, which are all taken as political.
    origin: str
    # The split group: the outlet or, for a model-written article, its subject.
    source: str
    # The outlet's rating, where the corpus gives one.
    side: str = ""


def read_gate_examples(
    data_directory: Path, examples: Sequence[Example], recent_articles: Sequence[RecentArticle] = ()
) -> list[GateExample]:
    """Read the available examples, except those that the lean evaluation scores."""
    labels: dict[str, dict[str, bool]] = defaultdict(dict)
    for row in csv.DictReader(_read_lines("labels.csv")):
        labels[row["folder"]][row["id"]] = row["label"] == "political"
    gate_examples = [
        *_select_by_topic(examples, labels["allsides"]),
        *(GateExample(article.text, True, "recent", article.site) for article in recent_articles),
        *_read_baly_examples(data_directory, labels["allsides"]),
        *_read_feed_examples(data_directory / "feeds", labels["feeds"]),
        *_read_page_examples(data_directory / "pages/html", labels["pages"]),
        *_read_synthetic_examples("written_political.txt", political=True),
        *_read_synthetic_examples("written_other.txt", political=False),
    ]
    return [
        replace(example, source=SOURCE_ALIASES.get(example.source, example.source))
        for example in gate_examples
        if example.text.paragraphs
    ]


def _read_lines(name: str) -> list[str]:
    lines = (LABELS_DIRECTORY / name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def _read_synthetic_examples(name: str, political: bool) -> Iterator[GateExample]:
    for line in _read_lines(name):
        subject, title, *paragraphs = line.split(" | ")
        yield GateExample(clean_article(title, paragraphs), political, "written", subject)


def _select_by_topic(
    examples: Sequence[Example], labels: Mapping[str, bool]
) -> Iterator[GateExample]:
    for example in examples:
        if example.topic in POLITICAL_TOPICS and not example.scored and example.id not in labels:
            yield GateExample(
                example.text, True, "topic", example.site, TASK_LABELS["lean"][example.label]
            )


def _read_baly_examples(data_directory: Path, labels: Mapping[str, bool]) -> Iterator[GateExample]:
    if not (data_directory / BALY_ARCHIVE).exists():
        return
    for row in iter_baly_rows(data_directory, labels):
        site = get_site(row["url"])
        yield GateExample(
            extract_baly_text(row), labels[row["ID"]], "allsides", site, row["bias_text"]
        )


def _read_feed_examples(directory: Path, labels: Mapping[str, bool]) -> Iterator[GateExample]:
    for path in sorted({directory / name.partition("#")[0] for name in labels}):
        if not path.exists():
            continue
        body = path.read_bytes()
        items, entries = read_feed(body, "https://feed.invalid/"), feedparser.parse(body).entries
        assert isinstance(items, list)
        for index, item in enumerate(items):
            if (political := labels.get(f"{path.name}#{index}")) is None:
                continue
            if item.html:
                text = parse_feed_text(item.html, item.url or "", item.title).text
            else:
                # A summary is too short to classify, but its vocabulary is still useful for
                # training.
                summary = lxml.html.fromstring(f"<div>{entries[index].summary}</div>")
                text = clean_article(item.title, [" ".join(summary.itertext())])
            # Use the modal site, because a blog's items may link to the sites that they discuss.
            yield GateExample(
                text, political, "feeds", statistics.mode(feed_item.site for feed_item in items)
            )


def _read_page_examples(directory: Path, labels: Mapping[str, bool]) -> Iterator[GateExample]:
    for name, political in labels.items():
        if (directory / name).exists():
            page = read_page(gzip.decompress((directory / name).read_bytes()), None)
            yield GateExample(
                page.text, political, "pages", get_site(page.url) if page.url else name
            )
