"""Test the default model on model-written samples."""

import json
import re
import shutil
from math import log
from pathlib import Path

import pytest
import torch

from docs.demo.demo import OUTLETS
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.predict import Predictor
from kcdwatch.types import ArticleText, NotPolitical

SAMPLES = [
    ArticleText(article["title"], tuple(article["text"].splitlines()))
    for articles in OUTLETS.values()
    for article in articles[:2]
]
UNQUOTED = [
    ArticleText(t.title, tuple(re.sub('["“”]', "", p) for p in t.paragraphs)) for t in SAMPLES
]
SPORTS_ARTICLE = ArticleText(
    "Late goal sends Rovers into the cup final",
    (
        "A header in the ninety-third minute gave Rovers a 2-1 win over their oldest rivals.",
        "The visitors had led at half-time, and their goalkeeper saved a penalty after the break.",
        "“The lads never stopped running,” the coach said. His team plays the final next month.",
    ),
)


@pytest.fixture(scope="module")
def predict():
    return Predictor.load(find_model_directory("default"), torch.device("cpu"))


def test_sports_article_is_declined_without_affecting_batch(predict):
    first, sports_result, second = predict([SAMPLES[0], SPORTS_ARTICLE, SAMPLES[-1]])
    assert isinstance(sports_result, NotPolitical)
    assert sports_result.gate_logit < 0
    assert first.lean < 0 < second.lean


def test_explain_shows_gate_logit_of_declined_article(run_cli, predict):
    row = {"title": SPORTS_ARTICLE.title, "text": SPORTS_ARTICLE.text}
    Path("sports.jsonl").write_text(json.dumps(row))
    run_cli("import", "sports.jsonl")
    run_cli("classify")
    output = " ".join(run_cli("explain", 1).stdout.split())
    match = re.search(r"not about politics \(the politics gate scored it (\S+);", output)
    assert float(match[1]) == pytest.approx(predict([SPORTS_ARTICLE])[0].gate_logit, abs=0.05)


def test_lean_is_independent_of_batch(predict):
    single_article_leans = [predict([text])[0].lean for text in SAMPLES]
    assert [prediction.lean for prediction in predict(SAMPLES)] == pytest.approx(
        single_article_leans, abs=0.002
    )


def test_attributions_sum_to_log_odds_minus_constant(predict):
    constants = [
        log(prediction.probabilities["right"] / prediction.probabilities["left"])
        - sum(attribution.pull for attribution in prediction.attributions)
        for prediction in predict(SAMPLES)
    ]
    assert constants == pytest.approx([constants[0]] * len(SAMPLES), abs=1e-4)


def test_outlet_name_does_not_affect_lean(predict):
    def predict_lean(outlet):
        credit = f"The senator told {outlet} that talks would go on."
        return predict([ArticleText(SAMPLES[2].title, (*SAMPLES[2].paragraphs, credit))])[0].lean

    assert predict_lean("Fox News") == predict_lean("MSNBC")


def make_party_report(party, members, leader, *extra_paragraphs):
    paragraphs = (
        f"Senate {members} introduced a plan on Tuesday to fund federal agencies until September.",
        f"{leader} said the {party} proposal would come to a vote next week.",
        "The current funding law expires in March. The House has not scheduled a vote of its own.",
    )
    return ArticleText(f"{members} introduce a budget plan", (*paragraphs, *extra_paragraphs))


def test_party_names_and_quotations_barely_affect_lean(predict):
    quotations = (
        '"They want cruel tax cuts for billionaires while working families suffer," he said.',
        '"The radical left wants open borders and handouts for illegal aliens," he said.',
    )
    for left, right in (((), ()), zip(quotations, strict=True)):
        democrats = make_party_report("Democratic", "Democrats", "Chuck Schumer", *left)
        republicans = make_party_report("Republican", "Republicans", "John Thune", *right)
        first, second = predict([democrats, republicans])
        assert first.lean == pytest.approx(second.lean, abs=0.15 if left else 0.05)


def test_default_model_is_small_and_has_held_out_metrics():
    directory = find_model_directory("default")
    assert sum(path.stat().st_size for path in directory.iterdir()) < 20_000_000
    assert read_manifest(directory).trust.outlets > 50


def test_float_encoder_matches_int8_encoder(predict):
    directory = shutil.copytree(find_model_directory("default"), Path("old"))
    fields = json.loads((directory / "manifest.json").read_text()) | {"format": 1}
    preset = fields["preset"]
    del preset["int8"], preset["walks"]["sample"], fields["files"]["ranges.safetensors"]
    del preset["ignore_names"], preset["quoted_weight"]
    del preset["network"]["walk_pooling"], preset["network"]["infusion_pooling"]
    (directory / "manifest.json").write_text(json.dumps(fields))
    (directory / "ranges.safetensors").unlink()
    floats = [
        prediction.lean for prediction in Predictor.load(directory, torch.device("cpu"))(UNQUOTED)
    ]
    assert floats == pytest.approx([prediction.lean for prediction in predict(UNQUOTED)], abs=0.02)
