import json
from pathlib import Path

import pytest
from lxml import html

from kcdwatch.report.render.outlet_selection import MAX_OUTLETS_SHOWN


@pytest.fixture
def three_outlets(report_database):
    for outlet, article_count in {"Alpha": 6, "Beta": 5, "Gamma": 1}.items():
        report_database.add_daily_articles(outlet, 0.1, range(article_count))
    Path("kcdwatch.toml").write_text(
        '[groups]\nUS = ["alpha", "www.beta.com"]\ntypo = ["gamma", "alhpa"]\nnone = ["delta"]\n'
    )
    return report_database


def get_names(report):
    return {outlet["outlet"] for outlet in report["outlets"]}


def test_group_filters_without_detail(three_outlets):
    report = three_outlets.get_report("--group=us")
    assert get_names(report) == {"Alpha", "Beta"}
    assert (report["detailed"], report["comparisons"]) == (False, [])
    assert report["filters"] == ["group US"]
    assert len(three_outlets.export_rows("--group=us")) == 11
    assert len(three_outlets.export_rows("--group=us", "--outlet=gamma")) == 12


def test_missing_group_member_is_a_warning(three_outlets):
    result = three_outlets.run_cli("report", "--group=typo", "--format=json")
    assert get_names(json.loads(result.stdout)) == {"Gamma"}
    assert "alhpa" in result.stderr


@pytest.mark.parametrize(
    ("group", "exit_code", "message"), [("usa", 2, "Did you mean US?"), ("none", 1, "No outlet")]
)
def test_unusable_group_is_an_error(three_outlets, group, exit_code, message):
    result = three_outlets.run_cli("report", "--group", group)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert message in result.stderr


def test_min_articles(three_outlets):
    report = three_outlets.get_report("--min-articles=5")
    assert get_names(report) == {"Alpha", "Beta"}
    assert "Left out: 1 outlet with under 5 classified articles." in report["notes"]
    assert "Left out: 3 outlets" in three_outlets.get_stdout("report", "--min-articles=7")


def test_methods_paragraph(three_outlets):
    three_outlets.add_article("Alpha", "not_political")
    methods = three_outlets.get_report()["methods"]
    for expected in (
        "model test",
        "13 items from 3 outlets, 12 were",
        "1 not about",
        "57%",
        "0.20",
    ):
        assert expected in methods
    three_outlets.register_model("unmeasured")
    assert "was not measured" in three_outlets.get_report(model="unmeasured")["methods"]


def test_default_view_shows_the_largest_outlets(report_database):
    for index in range(MAX_OUTLETS_SHOWN):
        report_database.add_daily_articles(f"Large{index}", 0.1, range(2))
    report_database.add_article("Small", 0.1)
    for option in ("--format=table", "--format=html"):
        stdout = report_database.get_stdout("report", option)
        assert "Showing the 30 of 31 outlets" in stdout
        assert stdout.count("Small") <= 1
        assert report_database.get_stdout("report", option, "--all").count("Small") >= 3
    assert len(report_database.get_stdout("report").splitlines()) < 120
    assert len(report_database.get_report()["outlets"]) == 31


def test_walks_shared_by_all_outlets_are_not_shown(report_database):
    for outlet in ("Alpha", "Beta"):
        walks = [("Ann → knows → Bob", 0.6), (f"Eve → reads → {outlet}", 0.4)]
        report_database.add_daily_articles(outlet, 0.1, range(3), nodes=[{"walks": walks}])
    page = html.fromstring(report_database.get_stdout("report", "--format=html")).text_content()
    assert "Eve → reads → Alpha" in page
    assert "Ann → knows" not in page
    alpha = report_database.get_outlet("Alpha")
    assert alpha["distinctive_walks"] == [{"walk": "Eve → reads → Alpha", "articles": 3}]
    assert len(alpha["top_walks"]) == 2
