"""Stream articles, paragraphs or walks as JSON or CSV."""

import json
from collections.abc import Iterator
from typing import TextIO

from sqlalchemy import Connection

from kcdwatch.io.csv_writer import Record, write_rows
from kcdwatch.report.analysis.query import ReportQuery
from kcdwatch.store.labels import CLASSIFIED, load_attributions
from kcdwatch.store.selection import iter_article_rows
from kcdwatch.types import TENSES, ArticleText, ParagraphAttribution

_ARTICLE_COLUMNS = (
    "id",
    "url",
    "outlet",
    "title",
    "published",
    "published_source",
    "status",
    "detail",
)
_NODE_COLUMNS = ("id", "outlet", "published", "node", "paragraph")
_CUE_COLUMNS = ("text", "pull", "topic", "negative", "quoted", "tenses", "entities")
_SOURCE_COLUMNS = ("model", "knowledge")


def export_rows(
    connection: Connection, query: ReportQuery, rows: str, output_format: str, stream: TextIO
) -> None:
    as_csv = output_format == "csv"
    if rows == "articles":
        label_columns = [
            "label",
            *query.get_probability_columns(None),
            *["lean"] * query.has_lean,
            "p_hyperpartisan",
        ]
        # In CSV the paragraphs go in one `text` cell, so that `import` reads the file back.
        text_column = "text" if as_csv else "paragraphs"
        header = [
            *_ARTICLE_COLUMNS,
            "shared_copy",
            *dict.fromkeys(label_columns),
            "topic",
            "story",
            *_SOURCE_COLUMNS,
            text_column,
            "dated",
            "metadata",
        ]
        records = _iter_article_records(connection, query)
    elif rows == "paragraphs":
        header, records = (
            [*_NODE_COLUMNS, *_CUE_COLUMNS, *_SOURCE_COLUMNS],
            _iter_paragraph_records(connection, query),
        )
    else:
        header, records = (
            [*_NODE_COLUMNS, "walk", "weight", *_SOURCE_COLUMNS],
            _iter_walk_records(connection, query),
        )
    if as_csv:
        write_rows(header, records, stream)
        return
    objects = (json.dumps({name: record[name] for name in header}) for record in records)
    if output_format == "jsonl":
        stream.writelines(f"{line}\n" for line in objects)
    else:
        stream.write("[")
        stream.writelines(f"{',' * bool(index)}\n{line}" for index, line in enumerate(objects))
        stream.write("\n]\n")


def _iter_article_records(connection: Connection, query: ReportQuery) -> Iterator[Record]:
    for row, text in iter_article_rows(connection, query.article_filter):
        yield {
            **row._asdict(),
            **query.get_probability_columns(row.probabilities),
            "published": row.published.isoformat(timespec="seconds") if row.dated else None,
            "metadata": row.metadata or {},
            "paragraphs": text.paragraphs,
            "text": "\n\n".join(text.paragraphs),
            "model": query.model if row.status == CLASSIFIED else None,
            "knowledge": row.knowledge or None,
        }


def _iter_nodes(
    connection: Connection, query: ReportQuery
) -> Iterator[tuple[Record, ParagraphAttribution]]:
    for article in _iter_article_records(connection, query):
        if article["status"] == CLASSIFIED:
            text = ArticleText(article["title"], article["paragraphs"])
            for node, attribution in enumerate(
                load_attributions(connection, article["label_id"], text)
            ):
                yield (
                    {**article, "node": node, "paragraph": attribution.span.paragraph},
                    attribution,
                )


def _iter_paragraph_records(connection: Connection, query: ReportQuery) -> Iterator[Record]:
    for node_columns, attribution in _iter_nodes(connection, query):
        cues = attribution.cues
        yield {
            **node_columns,
            "text": attribution.span.text or None,
            "pull": attribution.pull,
            "topic": cues.topic,
            "negative": cues.negative,
            "quoted": cues.quoted,
            "tenses": sorted(cues.tenses, key=TENSES.index),
            "entities": list(cues.entities),
        }


def _iter_walk_records(connection: Connection, query: ReportQuery) -> Iterator[Record]:
    for node_columns, attribution in _iter_nodes(connection, query):
        yield from (
            {**node_columns, "walk": walk.chain, "weight": walk.weight}
            for walk in attribution.walks
        )
