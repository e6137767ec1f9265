import csv
import json
import textwrap
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.ingest.columns import FIELDS
from tests.importing.samples import (
    ROWS,
    STORED,
    add_column,
    format_csv,
    format_jsonl,
    parse_csv,
    parse_json,
)

UPPERCASE_ROWS = [{f" {name.upper()} ": value for name, value in row.items()} for row in ROWS]
TEXT = ROWS[0]["text"]
FILES = {
    "plain.csv": format_csv(),
    "WINDOWS.CSV": format_csv().replace("\n", "\r\n"),
    "old-mac.csv": format_csv().replace("\n", "\r"),
    "semicolons.csv": "sep=;\n" + format_csv(delimiter=";"),
    "pipes.csv": format_csv(delimiter="|"),
    "tabs.tsv": format_csv(delimiter="\t"),
    "quoted.csv": format_csv(quoting=csv.QUOTE_ALL),
    "title-row.csv": "My articles,,,,\n\n" + format_csv(),
    "empty-rows.csv": format_csv(lineterminator="\r\n").replace("\r\n", "\n,,,,\n\n"),
    "trailing-commas.csv": format_csv(lineterminator="\r\n").replace("\r\n", ",\n"),
    "names.csv": format_csv(UPPERCASE_ROWS),
    "order.csv": format_csv([dict(reversed(row.items())) for row in ROWS]),
    "joined.csv": "\ufeff" + format_csv(ROWS[:1]) + "\ufeff" + format_csv(ROWS[1:]),
    "plain.jsonl": format_jsonl(),
    "windows.ndjson": format_jsonl().replace("\n", "\r\n\r\n"),
    "names.jsonl": format_jsonl(UPPERCASE_ROWS),
    "joined.jsonl": "\ufeff" + format_jsonl(ROWS[:1]) + "\ufeff" + format_jsonl(ROWS[1:]),
    "commas.jsonl": format_jsonl().replace("}\n", "},\n"),
    "line-separator.jsonl": format_jsonl().replace("\\n", "\u2028"),
    "wrapped.json": json.dumps({"status": "ok", "articles": ROWS}, indent=2),
    "wrapped-line.json": json.dumps({"response": {"docs": ROWS}}),
    "responses.jsonl": format_jsonl([{"articles": ROWS[:1]}, {"articles": ROWS[1:]}]),
    "objects.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "fenced.json": f"```json\n{json.dumps(ROWS, indent=2)}\n```\n",
    "commented.jsonl": f"# Saved on Monday\n{format_jsonl()}",
    "array.json": json.dumps(ROWS, indent=2),
    "lists.jsonl": format_jsonl(add_column("text", [row["text"].split("\n") for row in ROWS])),
}


@pytest.mark.parametrize("name", FILES)
def test_file_variants_give_same_articles(import_text, get_stored_articles, name):
    result = import_text(name, FILES[name])
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", "Imported: 3 stored.\n")
    assert get_stored_articles() == STORED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["plain.csv", "plain.jsonl"])
def test_encodings(import_text, get_stored_articles, name, encoding):
    import_text(name, FILES[name], encoding=encoding)
    assert get_stored_articles() == STORED


@pytest.mark.parametrize(
    "dates",
    [
        ["2024-03-04", "2024-03-24T19:00:00-05:00", "2024/12/01"],
        ["3/4/2024", "3/25/2024", "12/1/2024"],
        ["04/03/2024", "25/03/2024", "01/12/2024"],
        ["March 4, 2024", "25 Mar 2024", "Sun, 01 Dec 2024 00:00:00 GMT"],
        [1709510400, 1711324800000, 45627],
    ],
)
def test_date_spellings(import_text, get_stored_articles, dates):
    import_text("dates.jsonl", format_jsonl(add_column("published", dates)))
    assert get_stored_articles() == STORED


@pytest.mark.parametrize("missing", [None, "", " ", float("nan"), "NA"])
def test_without_an_outlet_the_site_is_the_outlet(import_text, get_stored_articles, missing):
    import_text("a.jsonl", format_jsonl(add_column("outlet", [missing] * 3)))
    assert [row["outlet"] for row in get_stored_articles()] == [
        "lantern.org",
        "lantern.org",
        "ledger.com",
    ]


def test_subdomain_or_path_is_a_separate_outlet(import_text, get_stored_articles):
    names = ["https://www.lantern.org/", "views.lantern.org", "lantern.org/news"]
    import_text("a.jsonl", format_jsonl(add_column("outlet", names)))
    assert [row["outlet"] for row in get_stored_articles()] == ["lantern.org", *names[1:]]


def test_the_outlet_option_names_only_rows_without_one(import_text, get_stored_articles):
    import_text(
        "a.csv", format_csv(add_column("outlet", ["", "Lantern", ""])), "--outlet", "Archive"
    )
    assert [row["outlet"] for row in get_stored_articles()] == ["Archive", "Lantern", "Archive"]


def test_url_scheme_is_optional(import_text, get_stored_articles):
    import_text("a.csv", format_csv().replace("https://", ""))
    assert get_stored_articles() == STORED


def test_markup_in_a_row_is_read_as_paragraphs(import_text, get_stored_articles):
    first, second = TEXT.replace("’", "&rsquo;").replace("budget", "<b>budget</b>\n").split("\n“")
    html = f"<p>{first}<br>“{second}</p><script>alert('Sold')</script>"
    import_text("a.jsonl", format_jsonl([ROWS[0] | {"text": html}]))
    assert get_stored_articles() == STORED[:1]


def test_a_text_file_is_one_article(import_text, get_stored_articles):
    wrapped = "\r\n\r\n".join(textwrap.fill(line, 40) for line in TEXT.split("\n"))
    import_text("story.txt", wrapped, "--outlet", "Lantern", encoding="utf-8-sig")
    assert [(row["outlet"], row["text"]) for row in get_stored_articles()] == [("Lantern", TEXT)]


def test_saved_page_gives_url_title_and_date(import_text, get_stored_articles):
    text = "\n".join(row["text"] for row in ROWS)
    import_text(
        "story.html",
        f"""<html><head><meta charset="utf-8"><link rel="canonical" href="{ROWS[0]["url"]}">
        <meta property="article:published_time" content="2024-03-04T00:00:00Z"></head>
        <body><nav>Home</nav><article><h1>{ROWS[0]["title"]}</h1>
        {"".join(f"<p>{line}</p>" for line in text.splitlines())}</article></body></html>""",
    )
    assert get_stored_articles() == [STORED[0] | {"outlet": "lantern.org", "text": text}]


def test_directory_is_read_recursively_and_skipped_files_are_named(run_cli, get_stored_articles):
    for name, text in {
        "a.csv": format_csv(ROWS[:1]),
        "b/c/d.jsonl": format_jsonl(ROWS[1:]),
        "b/._d.jsonl": "\0\5",
        ".git/notes.txt": TEXT,
        "notes.pdf": TEXT,
        "page.html": "",
        "page_files/advertisement.html": "<p>Buy now</p>",
    }.items():
        Path("saved", name).parent.mkdir(parents=True, exist_ok=True)
        Path("saved", name).write_text(text, "utf-8")
    result = run_cli("import", "saved")
    assert result.stderr.splitlines() == [
        "Skipped saved/.git: hidden.",
        "Skipped saved/b/._d.jsonl: hidden.",
        "Skipped saved/page_files: the resources of a saved page.",
        "warning: Skipped saved/notes.pdf: unsupported file extension.",
        "warning: saved/page.html: no text",
        "Imported: 3 stored.",
    ]
    assert get_stored_articles() == STORED


def test_a_second_import_stores_nothing_twice(import_text, get_stored_articles):
    import_text("a.csv", format_csv())
    result = import_text("a.jsonl", format_jsonl() + format_jsonl(add_column("url", [None] * 3)))
    assert (result.exit_code, result.stderr) == (0, "Imported: 6 duplicate.\n")
    assert get_stored_articles() == STORED


values = st.text('ab,;|\t"\r\n\x85\u2028é ').map(lambda text: f"x{text}")
tables = st.lists(st.fixed_dictionaries(dict.fromkeys(FIELDS, values)), min_size=1, max_size=5)


@given(tables, st.sampled_from(",;|\t"))
def test_csv_round_trip(rows, delimiter):
    text = format_csv(rows, delimiter=delimiter, lineterminator="\r\n")
    assert [row.fields for row in parse_csv(text)] == rows


@given(tables)
def test_json_lines_round_trip(rows):
    assert parse_json(format_jsonl(rows)) == [(f"line {n}", row) for n, row in enumerate(rows, 1)]
