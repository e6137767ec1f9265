import gzip
import json
from datetime import datetime
from pathlib import Path

import openpyxl
import pytest

from kcdwatch import limits
from kcdwatch.jobs import importing
from tests.importing.samples import ROWS, STORED, add_column, format_csv, format_jsonl

TEXT = ROWS[0]["text"]


def rename_columns(*names):
    return [dict(zip(names, row.values(), strict=True)) for row in ROWS]


@pytest.mark.parametrize("format_rows", [format_csv, format_jsonl])
@pytest.mark.parametrize(
    "names",
    [
        ("link", "headline", "source", "date", "body"),
        ("url", "title", "media_name", "publish_date", "maintext"),
        ("Article URL", "Headline", "Source Name", "publishedAt", "Content"),
    ],
)
def test_usual_column_names(import_text, get_stored_articles, format_rows, names):
    name = "a.csv" if format_rows is format_csv else "a.jsonl"
    result = import_text(name, format_rows(rename_columns(*names)))
    assert f"'{names[-1]}' as text" in result.stderr
    assert get_stored_articles() == STORED


def test_column_option(import_text, get_stored_articles):
    text = format_csv(rename_columns("url", "title", "paper", "when", "Story"))
    options = ["--column=text=story", "--column=outlet=paper"]
    result = import_text("a.csv", text, *options, "--column=published=wen")
    assert (result.exit_code, result.stderr) == (2, "error: a.csv has no column named 'wen'.\n")
    assert import_text("a.csv", text, "--column=body=story").exit_code == 2
    import_text("a.csv", text, *options, "--column=published=when")
    assert get_stored_articles() == STORED


def test_other_columns_are_metadata(import_text, export_rows):
    other_columns = {"Author": "Jo", "date": "2020-01-01", "tags": ["a"], "id": 7}
    import_text("a.jsonl", format_jsonl([ROWS[0] | other_columns | {"x": float("nan")}, ROWS[1]]))
    assert [row["metadata"] for row in export_rows()] == [other_columns | {"x": None}, {}]


def test_news_api_response(import_text, export_rows):
    row = {"source": {"id": None, "name": "Lantern"}, "content": f"{TEXT} [+4021 chars]"}
    import_text("a.json", json.dumps({"status": "ok", "articles": [row]}))
    assert [(row["outlet"], row["status"]) for row in export_rows()] == [("Lantern", "teaser")]


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv.gz", format_csv()), ("a.jsonl.GZ", format_jsonl())], ids=len
)
def test_gzip(run_cli, get_stored_articles, name, text):
    Path(name).write_bytes(gzip.compress(text.encode()))
    run_cli("import", name)
    assert get_stored_articles() == STORED


def test_every_sheet_of_a_workbook(run_cli, get_stored_articles):
    workbook = openpyxl.Workbook()
    workbook.active.title = "Notes"
    for rows in (ROWS[:1], ROWS[1:]):
        sheet = workbook.create_sheet()
        sheet.append(["My articles"])
        sheet.append(list(ROWS[0]))
        for row in rows:
            sheet.append(
                [*(row | {"published": datetime.fromisoformat(row["published"])}).values()]
            )
    workbook.save("a.xlsx")
    assert "skipped the sheet Notes" in run_cli("import", "a.xlsx").stderr
    assert get_stored_articles() == STORED


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("document", [ROWS, {"count": 3, "articles": ROWS, "next": None}])
def test_array_larger_than_the_buffer(
    import_text, get_stored_articles, monkeypatch, document, indent
):
    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 500)
    monkeypatch.setattr(limits, "MEGABYTE", 10)
    result = import_text("a.json", json.dumps(document, indent=indent))
    assert (result.stderr, get_stored_articles()) == ("Imported: 3 stored.\n", STORED)


def test_truncated_array_gives_its_complete_items(import_text, get_stored_articles):
    result = import_text("a.json", json.dumps(ROWS, indent=2)[:-20])
    assert "a.json, item 3: not JSON" in result.stderr
    assert get_stored_articles() == STORED[:2]


def test_workers_give_the_same_articles(import_text, get_stored_articles, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_RECORDS", 1)
    monkeypatch.setattr(importing, "MIN_CHARACTERS_FOR_WORKERS", 0)
    monkeypatch.setenv("PYTHONSAFEPATH", "")
    result = import_text("a.jsonl", format_jsonl([*ROWS, ROWS[0]]) + "{\n")
    assert result.stderr.endswith("Imported: 3 stored, 1 duplicate.\n")
    assert "line 5: not JSON" in result.stderr
    assert get_stored_articles() == STORED


def test_valid_utf8_is_utf8_even_beside_other_lines(run_cli, get_stored_articles):
    row = ROWS[0] | {"title": "Loë Râsö-Niçsömö"}
    Path("a.jsonl").write_bytes(
        format_jsonl([row]).encode() + format_jsonl(ROWS[1:]).encode("cp1252")
    )
    run_cli("import", "a.jsonl")
    assert get_stored_articles() == [row | {"state": "stored"}, *STORED[1:]]


@pytest.mark.parametrize(
    "template",
    [
        "<!-- wp:paragraph --><p>{}</p><!-- /wp:paragraph --><p>{}</p>",
        '<img src="a.jpg" alt="A"><p>{}</p><p>{}</p>',
        '<img src="a.jpg">\n{}\n\n{}',
        '<a href="/x">{}</a>\n{}',
        "{}<br><br>{}",
        "{}<p>{}</p>",
        "<![CDATA[<section>{}</section><section>{}</section>]]>",
        "&lt;p&gt;{}&lt;/p&gt;&lt;p&gt;{}&lt;/p&gt;",
    ],
)
def test_markup_is_removed_however_it_starts(import_text, get_stored_articles, template):
    import_text("a.jsonl", format_jsonl([ROWS[0] | {"text": template.format(*TEXT.split("\n"))}]))
    assert get_stored_articles() == STORED[:1]


def test_angle_brackets_in_prose_are_kept(import_text, get_stored_articles):
    texts = [f"{start} {TEXT}" for start in ("<Update>", "The <p> tag.", "If a<b and c>d.")]
    import_text("a.jsonl", format_jsonl(add_column("text", texts)))
    assert [row["text"] for row in get_stored_articles()] == texts
