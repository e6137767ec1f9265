"""`stories`, `story` and the --story filter."""

import json
import re
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from lxml import html
from pytest import approx
from scipy import stats

import kcdwatch
from benchmarks.story_statistics import COVERAGE_SCENARIOS, measure_blind_spots
from kcdwatch.report import story_types
from kcdwatch.report.analysis import blind_spots
from kcdwatch.types import get_utc_now

LEFT_OUTLETS, RIGHT_OUTLETS = ("L1", "L2", "L3"), ("R1", "R2", "R3")
LEFT_ONLY_ID, OUTAGE_ID = 20, 21


@pytest.fixture
def database(report_database):
    """All outlets cover stories 1 to 8 on day 1. The right outlets have no output on day 9."""

    def add_story(story_id, outlets, day):
        article_ids = []
        for name in outlets:
            lean = -0.4 if name in LEFT_OUTLETS else 0.4
            nodes = [{"pull": lean / 2}, {"pull": lean, "text": f"{name} on event {story_id}."}]
            article_ids.append(report_database.add_article(name, lean, day=day, nodes=nodes))
        report_database.assign_story(story_id, article_ids)

    for story_id in range(1, 9):
        add_story(story_id, LEFT_OUTLETS + RIGHT_OUTLETS * 2, day=1)
    add_story(LEFT_ONLY_ID, LEFT_OUTLETS * 5, day=1)
    add_story(OUTAGE_ID, LEFT_OUTLETS * 4, day=9)
    return report_database


def get_json(database, *arguments):
    return json.loads(database.get_stdout(*arguments, "--format=json"))


def get_ids(stories):
    return [story["id"] for story in stories]


def test_stories_are_listed_by_size_with_side_shares(database):
    report = get_json(database, "stories", "--limit=3")
    assert (get_ids(report["stories"]), report["story_count"]) == ([LEFT_ONLY_ID, OUTAGE_ID, 1], 10)
    story = report["stories"][2]
    assert (story["title"], story["articles"], story["outlets"]) == ("Event 1", 9, 6)
    assert story["shares"] == approx({"left": 1 / 3, "center": 0, "right": 2 / 3, "unrated": 0})
    assert story["lean"] == approx(0.4 / 3)
    assert story["covered_by"] == [*RIGHT_OUTLETS, *LEFT_OUTLETS]
    row = database.read_csv("stories")[0]
    assert (row["id"], row["blind_spots"], row["share_left"]) == ("20", "right", "1.0")
    stdout = database.get_stdout("stories")
    assert "right outlets ran 0 articles, where their output predicts 8" in stdout
    assert max(map(len, stdout.splitlines())) <= 80


def test_outage_is_not_a_blind_spot(database):
    [story] = get_json(database, "stories")["blind_spots"]
    expected = {"side": "right", "articles": 0, "expected_articles": approx(15 * 48 / 87)}
    assert (story["id"], story["blind_spots"]) == (LEFT_ONLY_ID, [expected])
    assert get_json(database, "story", OUTAGE_ID)["silent_outlets"] == []


def test_outlet_with_one_failing_feed_is_not_silent(database):
    silent_outlets = get_json(database, "story", LEFT_ONLY_ID)["silent_outlets"]
    assert [outlet["outlet"] for outlet in silent_outlets] == [*RIGHT_OUTLETS]
    database.execute_sql(
        "INSERT INTO feeds (url, outlet_id, listed_in, failures, last_success) "
        "SELECT name, id, 'feeds.txt', 3, datetime('now', '-3 days') FROM outlets "
        "WHERE name LIKE 'R%'"
    )
    assert get_json(database, "story", LEFT_ONLY_ID)["silent_outlets"] == []
    report = get_json(database, "stories")
    assert report["blind_spots"] == [] and "a feed is failing: R1 (from" in report["notes"][0]


@pytest.mark.parametrize(
    ("option", "story_ids", "blind_spot_ids"),
    [
        ("--until=5d", [OUTAGE_ID], []),
        ("--story=20", [LEFT_ONLY_ID], [LEFT_ONLY_ID]),
        ('--words="R1 on event 3"', [3], []),
        ("--outlet=r1", [*range(1, 9)], []),
    ],
)
def test_filters_select_stories(database, option, story_ids, blind_spot_ids):
    report = get_json(database, "stories", option)
    assert (get_ids(report["stories"]), get_ids(report["blind_spots"])) == (
        story_ids,
        blind_spot_ids,
    )


def test_sides_use_articles_before_the_period(database):
    database.assign_story(30, [database.add_article(name, 0.0) for name in ("L1", "New")])
    [story] = get_json(database, "stories", "--since", get_utc_now().date())["stories"]
    assert story["shares"] == {"left": 0.5, "center": 0, "right": 0, "unrated": 0.5}


def test_settings_override_estimated_sides(database):
    Path("kcdwatch.toml").write_text('[sides]\ncenter = ["r1.com", "Missing", "L1"]\n')
    report = get_json(database, "stories")
    assert report["sides"]["center"] == ["L1", "R1"]
    assert "match no outlet: Missing." in report["notes"][0]
    Path("kcdwatch.toml").write_text('[sides]\nleft = ["L1"]\nright = ["l1"]\n')
    result = database.run_cli("stories")
    assert result.exit_code == 2 and "'l1' is both left and right" in result.stderr


def test_nonpolitical_stories_and_unassigned_articles_are_not_listed(report_database):
    add_article = report_database.add_article
    report_database.assign_story(1, [add_article(name, "not_political") for name in "AB"])
    report_database.assign_story(2, [add_article("A", "not_political"), add_article("B", 0.2)])
    add_article("A")
    report = get_json(report_database, "stories")
    assert [(story["id"], story["articles"]) for story in report["stories"]] == [(2, 2)]
    assert report["notes"][0].startswith("Not counted: 1 article ")
    assert "not about politics" in report_database.get_stdout("story", 2)


def test_story_is_ordered_by_lean_with_strongest_passages(database):
    story = kcdwatch.get_story("test.db", 3, model="test")
    assert [outlet.outlet for outlet in story.coverage] == [*LEFT_OUTLETS, *RIGHT_OUTLETS]
    assert story.coverage[-1].articles[0].passage.text == "R3 on event 3."
    assert re.search(
        r"(?s)L1 \(left\)\n  -0\.40 .*> L1 on event 3.*R3", database.get_stdout("story", 3)
    )
    assert kcdwatch.list_stories("test.db", story=3, model="test").stories[0].articles == 9


def test_report_and_export_filter_by_story(database):
    rows = database.export_rows("--story=2", "--story=21")
    assert [row["story"] for row in rows] == [2] * 9 + [21] * 12
    outlets = database.get_report("--story=21")["outlets"]
    assert [(outlet["classified"], outlet["verdict"]) for outlet in outlets] == [(4, None)] * 3


@pytest.mark.parametrize("arguments", ["story 99", f"story {10**30}", "export --story=0"])
def test_unknown_story_is_an_error(database, arguments):
    result = database.run_cli(*arguments.split())
    assert (result.exit_code, result.stdout) == (1, "") and "No story has the id" in result.stderr


@pytest.mark.parametrize("command", ["stories", "story 20", "report --story=20"])
def test_titles_are_escaped(database, command):
    database.execute_sql("UPDATE stories SET title = '=<script>[bold]' || char(27) || '[2J'")
    stdout = database.get_stdout(*command.split())
    assert "<script>[bold]" in stdout and "\x1b" not in stdout
    page = html.fromstring(database.get_stdout(*command.split(), "--format=html"))
    assert not page.xpath("//script") and "=<script>" in page.text_content()
    assert "outlets ran 0 articles" in page.text_content()
    assert database.read_csv("stories")[0]["title"].startswith("'=")


@pytest.mark.parametrize(
    ("output_format", "expected"),
    [("table", "0 stories"), ("json", '"stories": []'), ("csv", "id,"), ("html", "No stories")],
)
def test_empty_database_has_no_stories(report_database, output_format, expected):
    assert expected in report_database.get_stdout("stories", "--format", output_format)


@pytest.mark.parametrize("name", ["10 a side, with an outage", "3 a side, very unequal interests"])
def test_false_blind_spots_are_rare(name):
    assert measure_blind_spots(COVERAGE_SCENARIOS[name], 100)[1] <= 0.09


def test_p_value_matches_scipy_beta_binomial():
    observed, expected = np.array([[[3.0], [0], [37]], [[20], [0], [20]]])
    moments = blind_spots._Moments(observed, expected, None, expected**2 / 5, None, None)
    p_values, lowest_p_values = blind_spots._test_side(moments, 0, dispersion=0.5)
    assert [*p_values, *lowest_p_values] == approx(stats.betabinom.cdf([3, 0], 40, 4.5, 4.5))


def test_every_json_field_is_documented():
    manual = (Path(__file__).parents[2] / "docs" / "stories.md").read_text("utf-8")
    classes = filter(is_dataclass, vars(story_types).values())
    names = {field.name for result_class in classes for field in fields(result_class)}
    assert {name for name in names if f"`{name}`" not in manual} == set()
