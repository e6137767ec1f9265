"""Rows in the layouts that news collection tools and pandas write."""

import json

import pytest

from tests.importing.samples import ROWS, format_csv, format_jsonl, parse_csv

URL, TITLE, TEXT = (ROWS[0][name] for name in ("url", "title", "text"))
LAYOUTS = {
    "news-please": {
        "text": None, "maintext": TEXT, "title": TITLE, "url": URL, "source_domain": "Lantern",
        "date_download": "2025-01-01 10:00:00", "date_publish": "2024-03-04 00:00:00",
    },
    "newsapi": {
        "source": {"id": None, "name": "Lantern"}, "title": TITLE, "url": URL, "content": TEXT,
        "publishedAt": "2024-03-04T00:00:00Z",
    },
    "gdelt-doc": {
        "url": URL, "title": TITLE, "seendate": "20240304T000000Z", "domain": "Lantern",
        "text": TEXT,
    },
    "gdelt-gkg": {
        "DATE": 20240304000000, "SourceCommonName": "Lantern", "DocumentIdentifier": URL,
        "title": TITLE, "text": TEXT,
    },
    "lexisnexis": {
        "Source_File": "1.docx", "Newspaper": "Lantern", "Date": "March 4, 2024 Monday",
        "Headline": TITLE, "Article": TEXT, "Link": URL,
    },
    "pandas-list": ROWS[0] | {"text": TEXT.splitlines(), "published": 1709510400000.0},
    "json-list": ROWS[0] | {"text": json.dumps(TEXT.splitlines())},
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_layout_gives_the_article(import_text, get_stored_articles, layout, name):
    format_rows = format_csv if name == "a.csv" else format_jsonl
    import_text(name, format_rows([LAYOUTS[layout]]))
    assert get_stored_articles() == [ROWS[0] | {"state": "stored"}]


def test_data_row_is_not_taken_for_the_header(import_text):
    result = import_text("a.csv", f"type,address,story\narticle,{URL},One\narticle,{URL}2,Two\n")
    assert result.exit_code == 2 and "--column text=NAME" in result.stderr


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("article;text\n1;a, b\n", {"article": "1", "text": "a, b"}),
        ("text,note,note\na,b,c\n", {"text": "a", "note": "b", "note.1": "c"}),
    ],
)
def test_header_keeps_every_column(text, expected):
    assert [row.fields for row in parse_csv(text)] == [expected]


def test_password_is_neither_printed_nor_stored(import_text, run_cli):
    rows = [
        ROWS[0] | {"url": "https://me:se/cret@a.test/1"},
        ROWS[1] | {"outlet": "https://me:secret@a.test/feed"},
    ]
    result = import_text("a.csv", format_csv(rows))
    assert "line 2" in result.stderr
    assert "cret" not in result.stderr + run_cli("export").stdout


@pytest.mark.parametrize(
    "text",
    [
        f'<amp-img src="a.png"></amp-img>{TEXT}',
        f"<o:p></o:p>{TEXT}",
        f"{TEXT}<!-- advertisement -->",
        TEXT.replace("\n", "<p>"),
        TEXT.replace("’", "&#8217;").replace('"', "&quot;"),
    ],
    ids=["attribute", "end tag", "comment", "unclosed p", "references"],
)
def test_leftover_markup_is_removed(import_text, get_stored_articles, text):
    title = TITLE.replace(",", "&#44;")
    import_text("a.jsonl", format_jsonl([ROWS[0] | {"text": text, "title": title}]))
    assert get_stored_articles() == [ROWS[0] | {"state": "stored"}]


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("<h1>Senate <em>backs</em> the<br>bill</h1>", "Senate backs the bill"),
        ("&lt;i&gt;Roe&lt;/i&gt;, again", "Roe, again"),
        ("<![CDATA[CO<sub>2</sub> tax]]>", "CO2 tax"),
        ("Why <b> and 1 < 2 > 0 stay", "Why <b> and 1 < 2 > 0 stay"),
    ],
)
def test_markup_is_removed_from_title(import_text, get_stored_articles, title, expected):
    import_text("a.jsonl", format_jsonl([ROWS[0] | {"title": title}]))
    assert [row["title"] for row in get_stored_articles()] == [expected]
