import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import kcdwatch
from docs.demo.demo import OUTLETS
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.report.analysis.agreement import compute_validation
from kcdwatch.types import LabelPair
from tests.report.conftest import LEAN_LABELS

IDENTITY = read_manifest(find_model_directory("default")).identity


@pytest.fixture
def validate_csv(report_database, run_cli):
    """Articles 1 to 4 are labelled left, left, right and center. Article 5 is not political."""
    for lean in (-0.8, -0.8, 0.8, 0.0, "not_political"):
        report_database.add_article("Alpha", lean, model=IDENTITY)

    def run_validate(text, *options):
        Path("labels.csv").write_text(text)
        return run_cli("validate", "labels.csv", *options)

    return run_validate


def score_pairs(pairs):
    return compute_validation(pairs, LEAN_LABELS, "test", {})


@pytest.mark.filterwarnings("ignore")
@given(st.lists(st.tuples(*[st.sampled_from(LEAN_LABELS)] * 2, st.integers(0, 14)), min_size=1))
def test_scores_match_scikit_learn(rows):
    result = score_pairs(
        [LabelPair(row[0], row[1], index, f"o{row[2]}") for index, row in enumerate(rows)]
    )
    expected, predicted, _ = zip(*rows, strict=True)
    assert result.accuracy == pytest.approx(metrics.accuracy_score(expected, predicted))
    assert result.macro_f1 == pytest.approx(metrics.f1_score(expected, predicted, average="macro"))
    assert 0 <= result.accuracy_low <= result.accuracy <= result.accuracy_high <= 1
    assert result.accuracy_low < result.accuracy_high
    if len({*expected, *predicted}) == 1:
        assert result.kappa is None
    else:
        assert result.kappa == pytest.approx(metrics.cohen_kappa_score(expected, predicted))
        assert -1 <= result.kappa_low <= result.kappa <= result.kappa_high <= 1


def test_interval_covers_the_accuracy_of_correlated_outlets():
    rng = np.random.default_rng(0)
    covered_count = 0
    for _ in range(100):
        # Each outlet's accuracy is drawn from a distribution with the mean 0.6.
        is_correct = rng.random((15, 20)) < rng.beta(1.8, 1.2, (15, 1))
        result = score_pairs(
            [
                LabelPair("left", "left" if value else "right", index, f"o{index // 20}")
                for index, value in enumerate(is_correct.ravel())
            ]
        )
        covered_count += result.accuracy_low <= 0.6 <= result.accuracy_high
    assert covered_count >= 90


def test_repeated_rows_do_not_narrow_the_interval():
    pairs = [LabelPair("left", LEAN_LABELS[index % 2], index) for index in range(30)]
    assert score_pairs(pairs * 10).accuracy_low <= score_pairs(pairs).accuracy_low


def test_stored_articles_by_id_and_url(validate_csv):
    rows = [
        "1,,Lean Left",
        "2.0,,right",
        ",alpha.com/news/3,RIGHT",
        "4,,Centre",
        "5,,left",
        "9,,left",
    ]
    text = "\n".join(["ID,URL,Label", *rows, "3,,"])
    result = json.loads(validate_csv(text, "--format=json").stdout)
    assert (result["articles"], result["accuracy"]) == (4, 0.75)
    assert result["confusion"]["right"] == {"left": 1, "center": 0, "right": 1}
    assert result["unscored"] == {"no_label": 1, "not_political": 1, "not_stored": 1}
    stdout = validate_csv(text).stdout
    assert "75%" in stdout
    assert max(map(len, stdout.splitlines())) <= 80


def test_columns_and_labels_can_be_mapped(validate_csv):
    options = ["--column=label=Coder A", "--map=Liberal=left", "--map=1=right", "--format=json"]
    result = validate_csv("id;label;Coder A\n1;x;liberal\n3;x;1.0\n", *options)
    assert json.loads(result.stdout)["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "exit_code", "message"),
    [
        ("id,label\n1,left\n2,liberal\n", 2, "line 3: the label 'liberal' is not one of"),
        ("id,rating\n1,left\n", 2, "has no header with 'label'"),
        ("id,label\n1,\n", 2, "has no row with 'label'"),
        ("id,label\n9,left\n", 1, "No row could be scored: 1 not stored"),
    ],
)
def test_invalid_file_is_rejected(validate_csv, text, exit_code, message):
    result = validate_csv(text)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert message in result.stderr


def test_export_is_not_scored_against_itself(validate_csv, run_cli):
    result = validate_csv(run_cli("export", "--format=csv").stdout)
    assert result.exit_code == 2
    assert "the model's own labels" in result.stderr


def test_output_cannot_replace_the_labels(run_cli):
    Path("labels.json").write_text("[]")
    assert run_cli("validate", "labels.json", "--output=labels.json").exit_code == 2
    assert Path("labels.json").read_text() == "[]"


def test_texts_and_pending_articles_are_classified_without_storing(report_database):
    articles = [outlet_articles[0] for outlet_articles in OUTLETS.values()]
    Path("articles.jsonl").write_text("\n".join(map(json.dumps, articles)))
    kcdwatch.import_articles(None, "articles.jsonl")
    labels = dict(enumerate(("left", "center", "right"), start=1))
    by_id = [{"id": number, "label": label} for number, label in labels.items()]
    by_text = [row | article for row, article in zip(by_id, articles, strict=True)]
    results = []
    # The last row has the user's own id and no text, so it must not match a stored article.
    for rows in (by_id, [*by_text, {"id": 1, "label": "left", "text": ""}]):
        Path("labels.jsonl").write_text("\n".join(map(json.dumps, rows)))
        results.append(kcdwatch.validate_model(None, "labels.jsonl"))
    assert results[0].confusion == results[1].confusion
    assert results[0].confusion["right"]["right"] == 1
    assert (results[1].articles, results[1].unscored) == (3, {"no_text": 1})
    assert report_database.execute_sql("SELECT count(*) FROM labels") == [(0,)]
