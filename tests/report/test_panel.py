import json
import re
from datetime import UTC, date, datetime

import pytest

import kcdwatch
from kcdwatch.types import ArticleState


@pytest.fixture
def three_months(report_database):
    """Alpha publishes in January and March 2024, and Beta in March."""

    def add_article(outlet, lean, month, day=15, text="The budget passed.", **fields):
        published = datetime(2024, month, day, tzinfo=UTC)
        nodes = [{"text": f"{text} {outlet} {month} {day}", "entities": ["Ann"] * ("Gaza" in text)}]
        report_database.add_article(outlet, lean, day=published, nodes=nodes, **fields)

    for day in range(1, 7):
        add_article("Alpha", -0.1 * day - 0.3, 1, day, "Gaza talks." if day < 3 else "Taxes rose.")
    add_article("Alpha", "not_political", 1, 20)
    add_article("Alpha", None, 1, 21)
    add_article("Alpha", None, 1, 22, "Gaza teaser.", state=ArticleState.TEASER)
    add_article("Alpha", 0.8, 3)
    add_article("Beta", 0.8, 3, text="Gaza talks.")
    report_database.add_article("Beta", 0.5, day=None)
    return report_database


def get_rows(database, command, *options):
    output = database.get_stdout(command, "--format=json", "--by=month", *options)
    return {(row["outlet"], row["start"][:7]): row for row in json.loads(output)["rows"]}


def test_panel_has_every_outlet_in_every_period(three_months):
    options = ("--by=month", "--since=2024-01-01", "--until=2024-04-10")
    rows = three_months.read_csv("panel", *options)
    assert [row["articles"] for row in rows] == ["9", "0", "1", "0", "0", "0", "1", "0"]
    assert [row["days"] for row in rows[:4]] == ["31", "29", "31", "10"]
    assert (rows[1]["end"], rows[1]["classified"], rows[1]["lean"]) == ("2024-02-29", "0", "")
    assert (rows[0]["n_left"], rows[2]["n_right"]) == ("6", "1")


def test_panel_matches_the_report_trend(three_months):
    rows = get_rows(three_months, "panel")
    for point in three_months.get_outlet("Alpha", "--by=month")["trend"]:
        assert point.items() <= rows["Alpha", point["start"][:7]].items()


@pytest.mark.parametrize(("query", "searched"), [("--words=gaza", 8), ("--entity=Ann", 7)])
def test_share_is_of_the_articles_that_could_match(three_months, query, searched):
    rows = get_rows(three_months, "coverage", query)
    january = rows["Alpha", "2024-01"]
    assert (january["articles"], january["searched"], january["matching"]) == (9, searched, 2)
    assert january["share_low"] < january["share"] == 2 / searched < january["share_high"]
    assert january["lean"] == pytest.approx(-0.45)
    assert [rows["Alpha", month]["share"] for month in ("2024-02", "2024-03")] == [None, 0]


def test_coverage_table(three_months):
    stdout = three_months.get_stdout("coverage", "--words=gaza", "--by=month")
    assert re.search(r"Beta +1 +1 +100.0% +··█\nAlpha +2 +9 +22.2% +▃·▁\n", stdout)
    assert re.search(r"2024-03 +1 +2 +50.0%", stdout)
    assert "in no period: 1 item" in stdout
    assert three_months.run_cli("coverage").exit_code == 2


def test_min_articles_in_the_api(three_months):
    panel = kcdwatch.build_panel(model="test", by="week", min_articles=2)
    assert {row.outlet for row in panel.rows} == {"Alpha"}
    assert panel.periods[-1] == date(2024, 3, 11)
    assert "Left out: 1 outlet with under 2 items." in panel.notes


def test_oversized_panel_is_refused(three_months):
    result = three_months.run_cli("panel", "--by=day", "--since=1700-01-01", "--until=3500-01-01")
    assert result.exit_code == 2
    assert "over the limit" in result.stderr


def test_panel_without_dated_articles_is_empty(report_database):
    assert report_database.read_csv("panel") == []
    report_database.add_article("Alpha", 0.1, day=None)
    assert "No dated articles" in report_database.get_stdout("coverage", "--words=story")
