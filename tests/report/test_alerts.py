import pytest

from kcdwatch.types import get_utc_now


@pytest.fixture
def shifted_database(report_database):
    """Alpha's framing changes: Beta covers the same daily stories with a constant lean."""
    alpha_ids = report_database.add_daily_articles("Alpha", 0.5, range(14))
    alpha_ids += report_database.add_daily_articles("Alpha", -0.1, range(14, 60))
    beta_ids = report_database.add_daily_articles("Beta", 0.2, range(60))
    for story_id, article_ids in enumerate(zip(alpha_ids, beta_ids, strict=True), start=1):
        report_database.assign_story(story_id, article_ids)
    report_database.add_daily_articles("Gamma", 0.9, range(14))
    return report_database


@pytest.mark.parametrize("period", [[], ["--since=3d"]])
def test_baseline_is_independent_of_since(shifted_database, period):
    shifts = {
        outlet["outlet"]: outlet["shift"]
        for outlet in shifted_database.get_report(*period)["outlets"]
    }
    statuses = {name: shift["status"] for name, shift in shifts.items()}
    assert statuses == {"Alpha": "shifted", "Beta": "steady", "Gamma": "too_few"}
    alpha = shifts["Alpha"]
    assert (alpha["earlier_lean"], alpha["change"]) == pytest.approx((-0.1, 0.6))
    assert alpha["until"] == str(get_utc_now().date())


def test_until_sets_the_test_day(shifted_database):
    assert shifted_database.get_outlet("alpha", "--until=14d")["shift"]["status"] == "steady"


def test_alert_is_emitted_once_per_cooldown(shifted_database):
    assert shifted_database.get_stdout("report", "--quiet") == ""
    first = shifted_database.run_cli("report", "--quiet", "--alert")
    assert (first.exit_code, first.stdout, first.stderr.count("\n")) == (0, "", 1)
    assert "Alpha moved right in its framing: lean +0.50" in first.stderr
    assert shifted_database.get_stdout("report", "--quiet", "--alert") == ""
    assert "Alpha moved right" in shifted_database.get_stdout("report")
    shifted_database.execute_sql("UPDATE alerts SET day = date(day, '-29 days')")
    assert shifted_database.run_cli("report", "--quiet", "--alert").stderr == first.stderr


def test_each_filter_has_its_own_alerts(shifted_database):
    shifted_database.run_cli("report", "--quiet", "--alert")
    result = shifted_database.run_cli("report", "--quiet", "--alert", "--topic=tax")
    assert "Alpha (topic 'tax budget') moved right" in result.stderr


def test_alerts_pause_until_the_baseline_is_relabelled(shifted_database):
    pending_id = shifted_database.add_article("Alpha", 0.0, day=100, model="earlier")
    shifted_database.add_article("Alpha", 0.0, day=300, model="earlier")
    assert shifted_database.get_outlet("alpha", "--since=7d")["shift"]["status"] == "paused"
    assert "not looked for in Alpha until" in " ".join(shifted_database.get_report()["notes"])
    assert shifted_database.get_stdout("report", "--quiet", "--alert") == ""
    shifted_database.save_label(pending_id, -0.1)
    assert "Alpha moved right" in shifted_database.run_cli("report", "--quiet", "--alert").stderr


def test_run_alerts_under_quiet(shifted_database, monkeypatch):
    for step in ("fetch", "api.classify_articles"):
        monkeypatch.setattr(f"kcdwatch.cli.run.{step}", lambda *_, **__: None)
    assert shifted_database.get_stdout("run", "--quiet") == ""
    assert "Alpha moved right" in shifted_database.run_cli("run", "--quiet", "--alert").stderr
    assert "Political lean by outlet" in shifted_database.get_stdout("run")


def add_subject_change(database, peers):
    """Alpha turns to stories on which every outlet leans left."""
    for day in range(60):
        lean = (-0.5 if day < 14 else 0) + 0.1 * (-1) ** day
        outlets = ["Alpha", "Alpha", *peers]
        database.assign_story(
            day + 1, [database.add_article(name, lean, day=day) for name in outlets]
        )


@pytest.mark.parametrize(
    ("peers", "cause", "expected_text"),
    [
        (
            ["Beta"],
            "subjects",
            "Alpha changed subjects, with no clear change in framing: lean -0.50",
        ),
        ([], "unknown", "Alpha changed its subjects or its framing"),
    ],
)
def test_subject_change_is_not_worded_as_a_move(report_database, peers, cause, expected_text):
    add_subject_change(report_database, peers)
    result = report_database.run_cli("report", "--alert", "--outlet=alpha")
    assert expected_text in result.stderr and "Stories: 'Event 2' [2]" in result.stderr
    html = report_database.get_stdout("report", "--format=html")
    assert "moved" not in result.stderr + result.stdout + html
    assert report_database.get_outlet("alpha")["shift"]["cause"] == cause


def test_earlier_alert_does_not_suppress_a_framing_alert(shifted_database):
    shifted_database.execute_sql("UPDATE digests SET story_id = -story_id WHERE outlet_id = 2")
    assert "cannot tell" in shifted_database.run_cli("report", "--quiet", "--alert").stderr
    shifted_database.execute_sql("UPDATE digests SET story_id = abs(story_id)")
    assert "moved right" in shifted_database.run_cli("report", "--quiet", "--alert").stderr
    assert shifted_database.get_stdout("report", "--quiet", "--alert") == ""
