import shutil
from pathlib import Path

import pytest

from tests.importing.samples import ROWS, STORED, format_csv, format_jsonl

OTHER_TEXT = (
    "The governor vetoed a different bill on Friday, and lawmakers from both parties said that "
    "they would try to override it when the session resumes in the autumn of next year."
)


def remove_urls(rows):
    return [row | {"url": None} for row in rows]


@pytest.mark.parametrize("has_urls", [True, False])
@pytest.mark.parametrize(
    "mistake",
    [
        {"published": "2023-03-04"},
        {"published": None},
        {"outlet": "Lantren"},
        {"outlet": "Lantren", "published": "2023-03-04"},
        {"title": "Budget pases"},
        {"text": ROWS[0]["text"].replace("budget", "bugdet")},
        {"text": ROWS[0]["text"].replace("budget", "bugdet"), "outlet": "Lantren"},
        {"text": ROWS[0]["text"][:60]},
        {"text": OTHER_TEXT},
        {"url": "https://lantern.org/typo"},
    ],
    ids=lambda mistake: "+".join(mistake),
)
def test_corrected_file_corrects_the_article(import_text, get_stored_articles, has_urls, mistake):
    rows, expected = (ROWS, STORED) if has_urls else map(remove_urls, (ROWS, STORED))
    import_text("a.jsonl", format_jsonl([rows[0] | mistake, *rows[1:]]))
    import_text("fixed.csv", format_csv(rows))
    if "url" in mistake and not has_urls:
        expected[0] |= mistake  # An empty value erases nothing.
    assert get_stored_articles() == expected
    assert import_text("fixed.csv", format_csv(rows)).stderr == "Imported: 3 duplicate.\n"


def test_wire_copy_without_urls_stays_with_each_outlet(import_text, export_rows):
    copies = [ROWS[0] | {"url": None, "outlet": outlet} for outlet in ("A", "B", "C")]
    import_text("a.jsonl", format_jsonl(copies[:1]))
    import_text("b.jsonl", format_jsonl(copies[1::-1]))
    import_text("c.jsonl", format_jsonl([copies[2], *ROWS[1:]]))
    rows = [row for row in export_rows() if row["title"] == ROWS[0]["title"]]
    assert [(row["outlet"], row["shared_copy"]) for row in rows] == [(n, True) for n in "ABC"]


def test_text_file_is_identified_by_its_path(import_text, export_rows):
    import_text("a.txt", OTHER_TEXT, "--outlet=Typo")
    import_text("a.txt", OTHER_TEXT, "--outlet=A")
    import_text("b.txt", OTHER_TEXT, "--outlet=B")
    assert [row["outlet"] for row in export_rows()] == ["A", "B"]


def test_reused_url_keeps_both_stories(import_text, export_rows):
    rows = [ROWS[0], ROWS[0] | {"title": "Veto", "text": OTHER_TEXT, "published": "2024-05-01"}]
    import_text("a.jsonl", format_jsonl(rows[:1]))
    import_text("b.jsonl", format_jsonl(rows[1:]))
    assert import_text("c.jsonl", format_jsonl(rows)).stderr == "Imported: 2 duplicate.\n"
    assert [row["title"] for row in export_rows()] == [row["title"] for row in rows]


def test_teaser_does_not_replace_an_article(import_text, get_stored_articles):
    import_text("a.jsonl", format_jsonl())
    import_text("b.jsonl", format_jsonl([ROWS[0] | {"text": "It passed."}]))
    assert get_stored_articles() == STORED


@pytest.mark.parametrize("name", ["out.jsonl", "out.json", "out.csv"])
def test_export_imports_to_the_same_articles(
    run_cli, import_text, export_rows, extract_fixture, name
):
    shutil.copy(extract_fixture("database-0001") / "kcdwatch.db", "test.db")
    paywalled = f"{OTHER_TEXT}\nSubscribe to continue reading."
    rows = [
        ROWS[0] | {"title": "@POTUS signs", "text": f"-{OTHER_TEXT}", "outlet": "=x", "by": "é"},
        ROWS[1] | {"title": "'@POTUS' is quoted", "outlet": None},
        {"text": paywalled, "url": "https://a.test/1"},
        {"text": paywalled, "url": "https://a.test/2"},
        {"text": ROWS[2]["text"]},
    ]
    import_text("a.jsonl", format_jsonl(rows))
    expected = export_rows()
    assert {"teaser", "not_english", "pending"} <= {row["status"] for row in expected}
    run_cli("export", "--output", name)
    for database in ("test.db", "new.db", "new.db"):
        result = run_cli("--db", database, "import", name)
        assert "warning" not in result.stderr and "corrected" not in result.stderr
        actual = export_rows("--db", database)
        assert [row | {"id": 0} for row in actual] == [row | {"id": 0} for row in expected]


def test_edited_export_supplies_a_teasers_text(run_cli, import_text, export_rows):
    import_text("a.jsonl", format_jsonl([ROWS[0] | {"text": "It passed."}]))
    Path("b.csv").write_text(
        run_cli("export", "--format=csv").stdout.replace("It passed.", f'"{OTHER_TEXT}"'), "utf-8"
    )
    run_cli("import", "b.csv")
    assert [(row["status"], row["paragraphs"]) for row in export_rows()] == [
        ("pending", [OTHER_TEXT])
    ]


def test_undated_rows_with_one_title_are_different_articles(import_text, export_rows):
    for text in (ROWS[0]["text"], OTHER_TEXT):
        import_text("today.jsonl", format_jsonl([{"title": "Editorial", "text": text}]))
    assert len(export_rows()) == 2


def build_outlet_rows(outlet, rows=ROWS):
    return [row | {"url": None, "outlet": outlet} for row in rows]


@pytest.mark.parametrize(
    "names", [("a.csv", "b.csv"), ("a-fixed.csv", "b-fixed.csv"), ("news.csv", "news (1).csv")]
)
@pytest.mark.parametrize("has_urls", [True, False])
def test_wire_file_takes_no_article_from_another_outlet(import_text, export_rows, names, has_urls):
    copies = [row | {"outlet": "B"} for row in ROWS] if has_urls else build_outlet_rows("B")
    for _ in range(2):
        import_text(names[0], format_csv(build_outlet_rows("A")))
        import_text(names[1], format_csv(copies))
        assert [row["outlet"] for row in export_rows()] == list("AAABBB")


def test_cumulative_wire_file_takes_no_article(import_text, export_rows):
    import_text("a.csv", format_csv(build_outlet_rows("A")))
    import_text("b.csv", format_csv(build_outlet_rows("B", ROWS[:2])))
    assert "copies" in import_text("b.csv", format_csv(build_outlet_rows("B"))).stderr
    assert [row["outlet"] for row in export_rows()] == list("AAABBB")


@pytest.mark.parametrize("name", ["b.csv", "b_corrected.csv", "B v2.csv", "fixed.csv"])
def test_revised_file_moves_only_its_own_articles(import_text, export_rows, name):
    import_text("b.csv", format_csv(build_outlet_rows("Typo")))
    import_text("a.csv", format_csv(build_outlet_rows("A")))
    import_text(name, format_csv(build_outlet_rows("B")))
    assert [row["outlet"] for row in export_rows()] == list("BBBAAA")


def test_any_file_corrects_some_rows_or_an_unknown_outlet(import_text, export_rows):
    import_text("a.csv", format_csv(build_outlet_rows(None)))
    import_text("b.csv", format_csv(build_outlet_rows("A")))
    import_text("c.csv", format_csv(build_outlet_rows("A")[:1] + build_outlet_rows("B")[1:]))
    assert [row["outlet"] for row in export_rows()] == list("ABB")


def test_edited_export_changes_every_outlet(import_text, export_rows):
    import_text("a.csv", format_csv(build_outlet_rows("A")))
    import_text("out.jsonl", format_jsonl([row | {"outlet": "B"} for row in export_rows()]))
    assert [row["outlet"] for row in export_rows()] == list("BBB")


def test_overlapping_file_keeps_both_texts_of_one_title(import_text, export_rows):
    rows = build_outlet_rows("A")
    import_text("a.csv", format_csv(rows))
    import_text("b.csv", format_csv([rows[0], rows[1] | {"text": OTHER_TEXT}]))
    assert len(export_rows()) == 4


def test_untitled_rows_with_one_url_keep_their_texts(import_text, export_rows):
    rows = [{"url": "https://a.test/live", "text": text} for text in (ROWS[0]["text"], OTHER_TEXT)]
    for _ in range(2):
        import_text("a.csv", format_csv(rows))
        assert len(export_rows()) == 2


def test_rolling_download_takes_no_article(import_text, export_rows):
    import_text("today.csv", format_csv(build_outlet_rows("A")))
    rows = [*build_outlet_rows("A")[:1], *build_outlet_rows("B")[1:2]]
    import_text("today.csv", format_csv([*rows, rows[0] | {"title": "Veto", "text": OTHER_TEXT}]))
    assert sorted(row["outlet"] for row in export_rows()) == list("AAAAB")
