import csv
import json
from pathlib import Path

import pytest

from kcdwatch import limits
from tests.importing.samples import ROWS, STORED, add_column, format_csv, format_jsonl, parse_csv

TEXT = ROWS[1]["text"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ('{"text": "cut off', "not JSON"),
        ("[" * 100_000, "not JSON"),
        ('"a string"', "not a JSON object"),
        ('{"summary": "words"}', "no text"),
        ('{"text": 7}', "no text"),
        ('{"text": " "}', "no text"),
        (json.dumps({"text": TEXT, "title": {"en": "x"}}), "'title' must be text"),
        (json.dumps({"text": TEXT, "url": "javascript:x"}), "'javascript:x' is not an http(s)"),
        (json.dumps({"text": TEXT, "url": "a.org:99999/x"}), "'a.org:99999/x' is not an http(s)"),
        (json.dumps({"text": TEXT, "published": "March 2024"}), "'March 2024' is not a whole date"),
        (json.dumps({"text": TEXT, "published": "03/04/2024"}), "'03/04/2024' is ambiguous"),
    ],
    ids=lambda value: value[:20],
)
def test_invalid_json_row_is_reported_and_skipped(import_text, get_stored_articles, line, reason):
    result = import_text("a.jsonl", f"{format_jsonl(ROWS[:1])}\n{line}\n{format_jsonl(ROWS[1:])}")
    assert result.exit_code == 0
    assert result.stderr.count("warning") == 1
    assert f"warning: a.jsonl, line 3: {reason}" in result.stderr
    assert get_stored_articles() == STORED


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (",A title,,,", "no text"),
        (",A title", "no text"),
        (",A title,,,Well, it passed", "more cells than the header has"),
        (",A title,,yesterday,It passed", "'yesterday' is not a whole date"),
        (',A title,,,"It passed', "unmatched quotation mark"),
        (',A title,,,"It is "law" now.\nIt passed, they said."', "unmatched quotation mark"),
    ],
)
def test_invalid_csv_row_is_reported_and_skipped(import_text, get_stored_articles, row, reason):
    # The title is line 1, the header line 2, and the first article takes two more.
    rest = format_csv(ROWS[1:]).partition("\n")[2]
    result = import_text("a.csv", f"Articles\n{format_csv(ROWS[:1])}{row}\n{rest}")
    warning, summary = result.stderr.splitlines()
    assert warning.startswith(f"warning: a.csv, line 5: {reason}")
    assert (result.exit_code, summary) == (0, "Imported: 3 stored.")
    assert get_stored_articles() == STORED


def test_the_rest_of_a_broken_row_does_not_become_an_article():
    text = 'text,outlet\n"It is "law" now.\nIt passed, he said.\nThe end.",Lantern\nWhole.,Ledger\n'
    _, *rows = parse_csv(text)
    assert rows == [("line 5", {"text": "Whole.", "outlet": "Ledger"})]


@pytest.mark.parametrize("columns", [["text"], ["outlet", "text"]])
def test_truncated_file_gives_no_partial_row(columns):
    row = dict.fromkeys(columns, "Lantern") | {
        "text": "It passed.\nSo, it is law.\nThe end.\nMore."
    }
    complete, broken = parse_csv(format_csv([row, row])[:-4])
    assert (complete.fields, broken.location) == (row, "line 6")


def test_unclosed_quotes_take_linear_time(monkeypatch):
    lines_read, reader = [], csv.reader

    def create_counting_reader(lines, **dialect):
        return reader((lines_read.append(line) or line for line in lines), **dialect)

    monkeypatch.setattr(csv, "reader", create_counting_reader)
    first, *_ = parse_csv("text\n" + 'a","b\n' * 1000)
    assert first.fields.reason.startswith("unmatched")
    assert len(lines_read) < 3000


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"title,summary\nx,y\n", "a.csv has no header with a 'text' column."),
        ("a.csv", b"", "a.csv has no header with a 'text' column."),
        ("a.csv", b"Text,text\nx,y\n", "a.csv, line 1: two columns are named 'text'."),
        ("a.csv", b"PK\3\4\x81\x8d\x00\xd8\x90", "a.csv is not text. Save it as UTF-8."),
        ("a.xlsx", b"PK", "a.xlsx is not an Excel workbook"),
        ("a.csv.gz", b"text\n", "Cannot read a.csv.gz: Not a gzipped file"),
        ("a.pdf", b"%PDF", "a.pdf holds no file to import. The supported extensions are .jsonl"),
    ],
)
def test_a_file_that_cannot_be_read(run_cli, name, content, message):
    Path(name).write_bytes(content)
    result = run_cli("import", name)
    assert (result.exit_code, len(result.stderr.splitlines())) == (2, 1)
    assert result.stderr.startswith(f"error: {message}")


def test_a_missing_file_is_found_before_anything_is_stored(import_text):
    result = import_text("a.csv", format_csv(), "b.csv")
    assert (result.exit_code, result.stderr) == (2, "error: No such file: b.csv\n")
    assert not Path("test.db").exists()


def test_a_bad_file_among_several_does_not_stop_the_rest(import_text, get_stored_articles):
    Path("b.csv").write_text(format_csv(), "utf-8")
    result = import_text("a.csv", "title\nx\n", "b.csv", "--quiet")
    assert (result.exit_code, result.stderr) == (
        0,
        "warning: a.csv has no header with a 'text' column. "
        "Name the column with --column text=NAME.\n",
    )
    assert get_stored_articles() == STORED


@pytest.mark.parametrize(("name", "text"), [("a.csv", "text\n"), ("a.jsonl", ""), ("a.txt", "\n")])
def test_a_file_without_articles_is_a_failure(import_text, name, text):
    result = import_text(name, text)
    assert result.exit_code == 1
    assert result.stderr.endswith("error: No article was found to import.\n")


def test_unclassifiable_text_is_stored_with_reason(import_text, get_stored_articles):
    german = (
        "Der Bundestag hat am Dienstag nach langer Debatte den Haushalt beschlossen, obwohl viele "
        "Abgeordnete der Regierung die neuen Schulden bis zuletzt nicht mittragen wollten."
    )
    result = import_text("a.jsonl", format_jsonl(add_column("text", ["It passed.", german, TEXT])))
    assert [row["state"] for row in get_stored_articles()] == ["teaser", "not_english", "stored"]
    assert get_stored_articles()[1]["text"] == german
    assert "a.jsonl, line 1 will not be classified: only 2 words." in result.stderr


@pytest.mark.parametrize(
    "text",
    ["A vote.\n" * (limits.MAX_PARAGRAPHS + 1), "a " * limits.MAX_ARTICLE_CHARACTERS],
    ids=["paragraphs", "characters"],
)
def test_an_article_over_a_limit_is_recorded_without_its_text(
    import_text, get_stored_articles, text
):
    import_text("a.csv", format_csv([ROWS[0] | {"text": text}, *ROWS[1:]]))
    assert get_stored_articles() == [ROWS[0] | {"state": "too_large", "text": ""}, *STORED[1:]]


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("a.jsonl", limits.MAX_IMPORT_BYTES),
        ("a.txt", limits.MAX_PAGE_BYTES),
        ("a.html", limits.MAX_PAGE_BYTES),
    ],
)
def test_a_file_over_its_limit_is_refused(run_cli, name, limit):
    with Path(name).open("wb") as sparse:
        sparse.truncate(limit + 1)
    result = run_cli("import", name)
    Path(name).unlink()
    assert result.exit_code == 2
    assert result.stderr == f"error: {name} is over the limit of {limit // 10**6} MB.\n"


def test_untrusted_text_is_escaped(import_text, get_stored_articles):
    row = ROWS[0] | {"outlet": "x'); DROP TABLE articles; --", "title": "A \ud83d\0 title"}
    bad = {"text": TEXT, "\x9b2Jname": 1, "url": "\x1b[2J:"}
    result = import_text("a\x1b.jsonl", f"{json.dumps(row)}\n{json.dumps(bad)}\n")
    assert get_stored_articles() == [row | {"state": "stored", "title": "A title"}]
    assert result.stderr.replace("\n", "").isprintable()
