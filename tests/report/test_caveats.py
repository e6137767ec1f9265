"""The caveats for a model whose left and center ratings have similar mean leans."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.report.analysis.verdicts import determine_verdict
from kcdwatch.report.types import LeanEstimate

DEFAULT_MODEL_METRICS = read_manifest(find_model_directory("default")).trust
SIMILAR_RATING_METRICS = {
    "outlets": 101,
    "accuracy": 0.53,
    "typical": {"right": 0.16, "left": -0.11, "center": -0.08},
    "outlet_spread": 0.15,
    "article_spread": 0.25,
}


@pytest.fixture
def run_with_similar_ratings(report_database):
    report_database.register_model("alike", trust=SIMILAR_RATING_METRICS)
    report_database.add_daily_articles("Port", -0.35, range(40), model="alike")
    report_database.add_daily_articles("Starboard", 0.28, range(40), model="alike")
    report_database.add_daily_articles("Small", 0.0, range(6), model="alike")
    return lambda *arguments: " ".join(
        report_database.get_stdout(*arguments, model="alike").split()
    )


@given(st.integers(10, 10_000), st.floats(-1, 1), st.floats(0.01, 1))
def test_default_model_verdict_is_never_center_alone(count, lean, margin):
    verdict = determine_verdict(
        LeanEstimate(count, lean, lean - margin, lean + margin), DEFAULT_MODEL_METRICS
    )
    assert verdict != "center"
    if lean < -max(margin, 0.25):
        assert verdict in ("left", "left or center")


@pytest.mark.parametrize("output_format", ["table", "html", "json"])
def test_each_format_has_rating_means_and_caveats(run_with_similar_ratings, output_format):
    text = run_with_similar_ratings("report", f"--format={output_format}")
    assert "by rating: left -0.11, center -0.08, right +0.16." in text
    assert "hardly tell left from center" in text and "center from right" not in text
    for expected in ("guessing gives 33%", "not that the outlet is neutral", "never neutral"):
        assert expected in text
    assert "flags some sober articles" in text


def test_distinct_ratings_get_no_similarity_warning(report_database):
    report_database.add_article("Alpha", 0.1)
    report = report_database.get_report()
    assert (
        "Typical lean of outlets by rating: left -0.30, center 0.00, right +0.30."
        in (report["notes"])
    )
    assert report["trust"]["typical"] == {"left": -0.3, "center": 0.0, "right": 0.3}


def test_table_lists_rating_means_once_and_marks_small_samples(run_with_similar_ratings):
    text = run_with_similar_ratings("report")
    assert text.count("Typical lean of") == 1 and text.index("Typical") < text.index("Verdict")
    assert re.search(r"Port left or center .* Small too few .* Starboard right ", text)


def test_dot_is_colored_only_for_single_rating_verdict(run_with_similar_ratings):
    table = run_with_similar_ratings("report", "--format=html").partition('class="estimates"')[2]
    dots = re.findall(r'<circle class="(\w+)', table.partition("</table>")[0])
    assert dots == ["plain", "plain", "right"]


def test_explain_shows_no_date_for_undated_import(report_database):
    dated, undated = (
        report_database.add_article("Alpha", 0.1),
        report_database.add_article("Alpha", 0.1, day=None),
    )
    assert "Alpha, undated" in report_database.get_stdout("explain", undated)
    assert "Alpha, 2" in report_database.get_stdout("explain", dated)


def test_html_axis_includes_model_error(run_with_similar_ratings):
    assert "<span>-0.75 left</span>" in run_with_similar_ratings("report", "--format=html")


def test_single_mention_is_omitted_from_comparison(report_database):
    for outlet, count, mention_count in (("Alpha", 14, 5), ("Beta", 8, 5)):
        for index in range(count):
            names = ["Often"] * (index < mention_count) + ["Once"] * (
                (outlet, index) == ("Beta", 0)
            )
            report_database.add_article(outlet, 0.0, day=index, nodes=[{"entities": names}])
    [comparison] = report_database.get_report("--outlet=alpha", "--outlet=beta")["comparisons"]
    assert [difference["name"] for difference in comparison["entity_coverage"]] == ["Often"]
