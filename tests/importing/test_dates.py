from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.ingest.dates import extract_url_date, infer_date_orders, parse_date
from tests.importing.samples import ROWS, add_column, format_jsonl


@pytest.mark.parametrize(
    "column",
    [
        ["Mon 04/03/2024", "Mon 25/03/2024"],
        ["10:30 04/03/2024", "10:30 25/03/2024"],
        ["03.04.2024", "12.25.2024"],
        ["04.03.2024"],
        ["4. 3. 2024"],
        ["04 03 2024", "25 03 2024"],
        ["3/4/24", "3/25/24"],
        ["04-03-24", "25-03-99"],
        ["24-03-04", "99-03-04"],
        ["2024.03.04 10:30:00-05:00"],
        ["04-Mar-24"],
        ["Mar 04 24 10:30"],
    ],
    ids=str,
)
def test_first_date_is_4_march(column):
    assert parse_date(column[0], infer_date_orders(column)).date() == date(2024, 3, 4)


@pytest.mark.parametrize(
    "column",
    [
        ["24-03-04"],
        ["24.03.04"],
        ["Mon 04/03/2024"],
        ["04/03/2024", "25/03/2024", "03/25/2024"],
        ["04.03.2024", "25.03.2024", "03.25.2024"],
    ],
    ids=str,
)
def test_ambiguous_date_names_its_readings(column):
    with pytest.raises(ValueError, match=r"is ambiguous \(.*2024-03-04"):
        parse_date(column[0], infer_date_orders(column))


@pytest.mark.parametrize("text", ["240304", "31/02/2024", "March 2024", "2024-13-04"])
def test_invalid_date_is_not_guessed(text):
    with pytest.raises(ValueError, match="is not a whole date"):
        parse_date(text)


@given(
    st.lists(st.dates(date(1990, 1, 1), date(2025, 12, 31)), min_size=1, max_size=4),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%a %d-%m-%y", "%y-%m-%d", "%m/%d/%y 9:05"]),
)
def test_date_is_right_or_reported_as_ambiguous(days, pattern):
    column = [day.strftime(pattern) for day in days]
    try:
        assert parse_date(column[0], infer_date_orders(column)).date() == days[0]
    except ValueError as error:
        assert str(days[0]) in str(error)


def test_date_order_option(import_text, export_rows):
    text = format_jsonl([ROWS[0] | {"published": "24-03-04"}])
    assert "--date-order" in import_text("a.jsonl", text).stderr
    import_text("a.jsonl", text, "--date-order=ymd")
    assert export_rows()[0]["published"] == "2024-03-04T00:00:00+00:00"


def test_implausible_dates_are_reported(import_text, export_rows):
    dates = ["2942-03-04", "0001-01-01", "2024-03-04"]
    result = import_text("a.jsonl", format_jsonl(add_column("published", dates)))
    assert "line 1: the date '2942-03-04' is in the future" in result.stderr
    assert "line 2: the date '0001-01-01' is before" in result.stderr
    assert len(export_rows()) == 1


@pytest.mark.parametrize(
    "path", ["2024/03/04/a", "us/2024/mar/04/a", "a/2024-03-04-b", "a-2024-03-04/", "20240304/a"]
)
def test_date_in_url(path):
    assert extract_url_date(f"https://a.test/{path}") == datetime(2024, 3, 4, tzinfo=UTC)


@pytest.mark.parametrize(
    "path", ["2024/03/10-things", "2024/03/a", "a-20240304", "2024/13/04/a", "a?d=/2024/03/04/"]
)
def test_no_date_in_url(path):
    assert extract_url_date(f"https://a.test/{path}") is None


def test_undated_row_is_in_no_period(import_text, export_rows, run_cli):
    urls = ["https://a.test/2024/03/04/vote", "https://a.test/vote", None]
    import_text("a.jsonl", format_jsonl([r | {"published": ""} for r in add_column("url", urls)]))
    assert [row["dated"] for row in export_rows()] == [True, False, False]
    assert [row["published"] for row in export_rows()][1:] == [None, None]
    [row] = export_rows("--since=2024-01-01")
    assert (row["published"][:10], row["published_source"]) == ("2024-03-04", "url")
    assert "in no period: 2 articles" in run_cli("report", "--since=7d", "--format=json").stdout


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-03-04", "2024-03-04T00:00:00+00:00"),
        # The time of the import, as earlier releases exported it.
        ("2025-01-08T15:49:15+00:00", None),
    ],
)
def test_date_filled_into_an_export(import_text, export_rows, cell, expected):
    import_text("a.jsonl", format_jsonl(add_column("published", [None] * 3)[:1]))
    import_text("b.jsonl", format_jsonl([export_rows()[0] | {"published": cell}]))
    assert [row["published"] for row in export_rows()] == [expected]


@pytest.mark.parametrize("placeholder", ["1970-01-01", "1969-12-31 19:00:00"])
def test_unix_epoch_is_a_missing_date(import_text, export_rows, placeholder):
    rows = add_column("published", [placeholder, placeholder, "1970-01-02"])
    rows[0]["url"] = "https://a.test/2024/03/04/vote"
    import_text("a.jsonl", format_jsonl(rows))
    days = [row["published"] and row["published"][:10] for row in export_rows()]
    assert days == ["2024-03-04", None, "1970-01-02"]
