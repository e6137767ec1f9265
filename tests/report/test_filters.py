from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kcdwatch.store import pruning

WIRE_TEXT = "The Senate passed the spending bill late on Tuesday night after a very long debate."


@pytest.fixture
def populated_database(report_database):
    wall = {"topic": "border wall mexico", "entities": ["Donald Trump", "Texas"]}
    report_database.add_article(
        "Alpha", 0.1, day=0, nodes=[wall | {"text": "The border wall is late."}]
    )
    report_database.add_article(
        "Alpha", 0.2, day=7, nodes=[{"text": "A wall of debt."}, {"text": "Café at the border."}]
    )
    report_database.add_article(
        "Alpha", 0.4, day=8, title="Tariffs rise", nodes=[{"entities": ["Melania Trump", "Texas"]}]
    )
    report_database.add_article("Alpha", 0.8, day=30, nodes=[{"text": WIRE_TEXT}])
    report_database.add_article("Beta", -0.5, day=30, nodes=[{"text": WIRE_TEXT}])
    return report_database


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["--since=7d"], [1, 2]),
        (["--since=2w", "--until=7d"], [2, 3]),
        (["--topic=Border"], [1]),
        (["--topic=wall, border", "--topic=tax", "--outlet=alpha"], [1, 2, 3, 4]),
        (["--entity=texas"], [1, 3]),
        (["--entity=texas", "--entity=donald"], [1]),
        (["--words=border wall"], [1, 2]),
        (['--words="border wall"'], [1]),
        (["--words=“border wall”"], [1]),
        (["--words=CAFE", "--words=debt"], [2]),
        (["--words=tariff*"], [3]),
        (["--words=wall OR tariffs"], [1, 2, 3]),
        (["--shared-copy=exclude"], [1, 2, 3]),
        (["--shared-copy=only"], [4, 5]),
    ],
)
def test_report_and_export_select_the_same_articles(populated_database, options, ids):
    exported = populated_database.export_rows(*options)
    assert [article["id"] for article in exported] == ids
    outlets = populated_database.get_report(*options)["outlets"]
    assert (
        sum(outlet["articles"] for outlet in outlets)
        == sum(outlet["classified"] for outlet in outlets)
        == len(ids)
    )
    total = sum(outlet["lean"] * outlet["classified"] for outlet in outlets)
    assert total == pytest.approx(sum(article["lean"] for article in exported))


def test_days_are_inclusive_and_utc(report_database):
    for timestamp in ((4, 23, 59, 59, 999999), (5,), (5, 23, 59, 59, 999999), (6,)):
        report_database.add_article("Alpha", 0.1, day=datetime(2024, 3, *timestamp, tzinfo=UTC))
    day = ("--since=2024-03-05", "--until=2024-03-05")
    assert [article["id"] for article in report_database.export_rows(*day)] == [2, 3]
    assert report_database.get_outlet("alpha", *day)["statuses"] == {"classified": 2}


@pytest.mark.parametrize(
    ("option", "status", "words"),
    [
        ("--entity=Trump", 2, "Donald Trump; Melania Trump"),
        ("--entity=Texsa", 1, "Did you mean 'Texas'?"),
        ("--topic=cricket", 1, "--words searches"),
        ("--outlet=Alpah", 1, "Did you mean Alpha?"),
        ("--words=*", 2, "from 1 to 50 words"),
        ("--words=" + "a " * 51, 2, "got 51"),
        ("--since=soon", 2, "7d"),
        ("--since=3d --until=9d", 2, "is after --until"),
        ("--rows=trend --format=json", 2, "--format csv"),
    ],
)
def test_invalid_filter_gives_one_line_error(populated_database, option, status, words):
    result = populated_database.run_cli("report", *option.replace(" --", "\n--").split("\n"))
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert words in result.stderr


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.text("ab \"'*()-:^+“”\0\udc80NEARO"))
def test_words_are_never_read_as_search_syntax(populated_database, words):
    result = populated_database.run_cli("export", f"--words=wall {words}")
    assert (result.exit_code, result.stderr) == (0, "")


def test_content_filter_suppresses_verdict(report_database):
    report_database.add_daily_articles("Alpha", 0.7, range(20))
    assert report_database.get_outlet("alpha")["verdict"] == "right"
    assert report_database.get_outlet("alpha", "--topic=tax")["verdict"] is None


def test_pruning_keeps_statistics_and_adds_search_note(populated_database):
    before = populated_database.get_outlet("alpha")
    with populated_database.database.begin_write() as connection:
        pruning.delete_prunable(connection, "test", datetime.now(UTC).date())
    assert populated_database.get_outlet("alpha") == before
    assert [article["id"] for article in populated_database.export_rows("--words=wall")] == [1]
    assert "text was pruned: 4 articles." in " ".join(
        populated_database.get_report("--words=wall")["notes"]
    )
    assert "(pruned)" in populated_database.get_stdout("explain", 2)
