"""Three model-written rows, and the files that hold them."""

import csv
import io
import json
from pathlib import Path

from kcdwatch.ingest.columns import ColumnMapping
from kcdwatch.ingest.json_rows import parse_json_rows
from kcdwatch.ingest.rows import parse_csv_rows

ROWS = [
    {
        "url": f"https://www.{site}/news/{number}",
        "title": title,
        "outlet": outlet,
        "published": published,
        "text": (
            f"The {body} passed the budget on Tuesday, after a night of amendments; few members "
            "had read it.\n"
            f'“It isn’t perfect,” a clerk of the {body} said, but the "bridge" money is in it.'
        ),
    }
    for number, (site, title, outlet, published, body) in enumerate(
        [
            ("lantern.org", "Budget passes, at last", "Lantern", "2024-03-04 00:00:00", "Senate"),
            ("lantern.org", "Café tax – the vote", "Lantern", "2024-03-25 00:00:00", "House"),
            ("ledger.com", 'The "bridge" deal', "The Ledger", "2024-12-01 00:00:00", "council"),
        ]
    )
]
STORED = [row | {"state": "stored"} for row in ROWS]


def format_csv(rows=ROWS, **dialect):
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]), **{"lineterminator": "\n"} | dialect)
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def format_jsonl(rows=ROWS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def parse_csv(text):
    lines = io.StringIO(text, newline="")
    return list(parse_csv_rows(lines, Path("a.csv"), ColumnMapping().has_text_column))


def parse_json(text):
    return list(parse_json_rows(io.StringIO(text, newline=""), ColumnMapping().has_text_column))


def add_column(name, values):
    return [row | {name: value} for row, value in zip(ROWS, values, strict=True)]
