"""`export` and `explain`."""

import re
from datetime import UTC, datetime
from math import log

import pytest

from kcdwatch.types import ArticleState

WALK = "Ann → is from → Ohio"


@pytest.fixture
def populated_database(report_database):
    nodes = [
        {"text": "First\u2028one.", "pull": -0.9, "negative": True, "entities": ["Bob", "Ann"]},
        {"text": "Second.", "pull": 0.3, "tenses": ["past simple"], "walks": [(WALK, 0.75)]},
    ]
    report_database.add_article(
        "Alpha", -0.5, day=datetime(2024, 3, 5, 12, tzinfo=UTC), nodes=nodes
    )
    report_database.add_article("Alpha", "not_political")
    report_database.add_article("Alpha", 0.2, model="earlier")
    report_database.add_article("Alpha", state=ArticleState.TEASER)
    return report_database


def test_export_gives_every_stored_article(populated_database):
    first, *others = populated_database.export_rows()
    assert first == {
        "dated": True,
        "metadata": {},
        "id": 1,
        "url": "https://alpha.com/news/1",
        "outlet": "Alpha",
        "title": "Story 1",
        "published": "2024-03-05T12:00:00+00:00",
        "published_source": "import",
        "status": "classified",
        "detail": "",
        "shared_copy": False,
        "label": "left",
        "p_left": 0.625,
        "p_center": 0.25,
        "p_right": 0.125,
        "lean": -0.5,
        "p_hyperpartisan": 0.1,
        "topic": "tax budget",
        "story": None,
        "model": "test",
        "knowledge": "k1",
        "paragraphs": ["First\u2028one.", "Second."],
    }
    assert [article["status"] for article in others] == ["not_political", "pending", "teaser"]
    assert {
        article[field] for article in others for field in ("label", "p_left", "lean", "model")
    } == {None}
    assert others[0]["paragraphs"] == ["Paragraph 0 of 2."]


def test_export_of_paragraphs_and_walks(populated_database):
    names = ("id", "paragraph", "text", "pull", "negative", "tenses", "entities")
    assert [
        tuple(map(row.get, names)) for row in populated_database.export_rows("--rows=paragraphs")
    ] == [
        (1, 1, "First\u2028one.", -0.9, True, [], ["Ann", "Bob"]),
        (1, 2, "Second.", 0.3, False, ["past simple"], []),
    ]
    assert populated_database.read_csv("export", "--rows=paragraphs")[0]["entities"] == "Ann; Bob"
    [walk] = populated_database.read_csv("export", "--rows=walks")
    assert (walk["paragraph"], walk["walk"], walk["weight"]) == ("2", WALK, "0.75")
    assert populated_database.read_csv("export")[0]["text"] == "First\u2028one.\n\nSecond."


def test_explain_pulls_sum_to_log_odds(populated_database):
    stdout = populated_database.get_stdout("explain", "www.alpha.com/news/1?utm_source=mail")
    assert stdout == populated_database.get_stdout("explain", 1)
    normalized_output, log_odds = " ".join(stdout.split()), log(0.125 / 0.625)
    assert (
        f"add up to -0.600. With the model's constant of {log_odds + 0.6:+.3f}" in normalized_output
    )
    assert re.search(r"Paragraph 1 +pull -0\.900  <{10}\|·{10}\n", stdout)
    assert re.search(r"Paragraph 2 +pull \+0\.300  ·{10}\|>{3}·{7}\n", stdout)
    for expected in ("Knowledge k1", "Entities Ann, Bob", f"75% {WALK}", "not what caused"):
        assert expected in normalized_output


@pytest.mark.parametrize(
    ("article_id", "expected"),
    [(2, "not about politics"), (3, "add --model earlier"), (4, "paywall")],
)
def test_explain_states_reason_for_missing_label(populated_database, article_id, expected):
    assert expected in populated_database.get_stdout("explain", article_id)


@pytest.mark.parametrize("id_or_url", ["0", "99", "9" * 30, "https://alpha.com/other", ""])
def test_explain_of_an_unknown_article(populated_database, id_or_url):
    result = populated_database.run_cli("explain", id_or_url)
    assert (result.exit_code, result.stdout) == (1, "") and "No article has" in result.stderr
