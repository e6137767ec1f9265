import numpy as np
import pytest
from pytest import approx

from benchmarks.story_statistics import (
    FRAMING_SCENARIOS,
    SHIFT_SCENARIOS,
    FramingScenario,
    count_shift_causes,
    measure_framing,
)
from kcdwatch.report.analysis import framing


@pytest.mark.parametrize("name", ["framing +0.20", "left-leaning subjects", "both, 2 outlets"])
def test_framing_is_recovered_and_selection_is_ignored(name):
    scenario = FRAMING_SCENARIOS[name]
    plain_lean, estimate, coverage = measure_framing(scenario, 100)
    assert estimate == approx(scenario.framing, abs=0.015) and coverage >= 0.92
    assert (plain_lean < scenario.framing - 0.1) == bool(scenario.selection)


def test_unshrunk_effects_match_dense_least_squares(monkeypatch):
    monkeypatch.setattr(framing, "PRIOR_EFFECT_STD", 1e3)
    scenario = FramingScenario(0.2, -2, outlet_count=4, story_count=60, outlet_std=0.2)
    samples = scenario.draw_samples(np.random.default_rng(0))
    rows = framing.StoryLeans.from_samples(samples)
    design = np.hstack([np.eye(4)[rows.outlet], np.eye(61)[rows.story]])
    expected = np.linalg.lstsq(design, rows.lean)[0][:4]
    effects = [estimate.effect for estimate in framing.estimate_framing(samples).values()]
    assert effects == approx(expected - expected.mean(), abs=1e-5)


def test_shift_causes_match_what_was_planted():
    framing_causes = count_shift_causes(SHIFT_SCENARIOS["framing -0.25"], 20)
    assert framing_causes["framing"] >= 15 and not framing_causes["subjects"]
    subject_causes = count_shift_causes(SHIFT_SCENARIOS["left-leaning subjects"], 20)
    assert subject_causes["subjects"] >= 12 and subject_causes.keys() <= {"subjects", "steady"}


def test_report_gives_framing_against_unselected_outlets(report_database):
    add_article = report_database.add_article
    for story_id in range(1, 21):
        lean = 0.02 * story_id
        article_ids = [add_article("Alpha", lean + 0.3), add_article("Beta", lean)]
        if story_id < 3:
            article_ids.append(add_article("Gamma", lean))
        report_database.assign_story(story_id, article_ids)
    report_database.add_daily_articles("Alpha", -0.8, range(30))
    alpha, gamma = report_database.get_outlet("alpha"), report_database.get_outlet("gamma")
    assert alpha["lean"] < 0 < alpha["framing_low"] < 0.3 < alpha["framing_high"]
    assert (alpha["framing_lean"], alpha["framing_stories"]) == (approx(0.3, abs=0.01), 20)
    assert (gamma["framing_lean"], gamma["framing_stories"]) == (None, 2)
    interval = f"{alpha['framing_low']:+.2f} to {alpha['framing_high']:+.2f}"
    for output_format in ("table", "html"):
        assert interval in report_database.get_stdout("report", "--format", output_format)
    [row] = report_database.read_csv("report", "--outlet=alpha")
    assert float(row["framing_lean"]) == alpha["framing_lean"]
