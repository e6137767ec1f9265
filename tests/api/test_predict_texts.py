"""`load_model` and `Model.predict`."""

import json
from pathlib import Path

import pandas
import pytest

import kcdwatch
from docs.demo.demo import OUTLETS

ARTICLES = [articles[0] for articles in OUTLETS.values()]
FRENCH_TEXT = (
    "Le Sénat a adopté mardi le budget après un long débat sur les impôts et les dépenses de "
    "l'État. Les députés voteront la semaine prochaine sur le même texte, selon le gouvernement."
)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    config = tmp_path_factory.mktemp("config") / "kcdwatch.toml"
    config.touch()
    return kcdwatch.load_model("default", "cpu", config=config)


def test_predict_matches_import_and_classify(model, run_cli):
    boilerplate = "\nSign up for our morning newsletter."
    rows = [article | {"text": article["text"].strip() + boilerplate} for article in ARTICLES]
    Path("rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    run_cli("import", "rows.jsonl")
    run_cli("classify", "--device=cpu")
    exported = {row["title"]: row for row in map(json.loads, run_cli("export").stdout.splitlines())}
    texts = [kcdwatch.ArticleText(title=row["title"], text=row["text"]) for row in rows]
    for row, prediction in zip(rows, model.predict(texts), strict=True):
        expected = exported[row["title"]]
        assert (prediction.status, prediction.label) == ("classified", expected["label"])
        assert prediction.lean == pytest.approx(expected["lean"], abs=1e-3)
        assert list(prediction.paragraphs) == expected["paragraphs"] == row["text"].split("\n")[:-1]
        assert tuple(prediction.probabilities) == model.labels
        assert model.identity == expected["model"]


def test_invalid_texts_get_a_status_at_their_index(model):
    texts = ["", ARTICLES[0]["text"], "Too short.", FRENCH_TEXT, "The vote failed.\n" * 5000]
    predictions = model.predict(pandas.Series(texts, index=[9, 7, 5, 3, 1]))
    statuses = [prediction.status for prediction in predictions]
    assert statuses == ["not_article", "classified", "teaser", "not_english", "too_large"]
    assert [prediction.lean is None for prediction in predictions] == [1, 0, 1, 1, 1]
    assert predictions[2].detail == "only 2 words"


def test_empty_list_gives_empty_list(model):
    assert model.predict([]) == []


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("One text.", r"predict\(\[text\]\)"),
        (kcdwatch.ArticleText(text="One text."), r"predict\(\[text\]\)"),
        (["One text.", float("nan")], r"texts\[1\] must be a str or ArticleText, not float"),
        ({"text": "One text."}, "not a dict"),
        (pandas.DataFrame(ARTICLES), "not a DataFrame"),
    ],
)
def test_wrong_type_raises_type_error(model, texts, message):
    with pytest.raises(TypeError, match=message):
        model.predict(texts)


def test_article_text_rejects_wrong_types():
    with pytest.raises(TypeError, match="text must be a str, not float"):
        kcdwatch.ArticleText(title="Title", text=float("nan"))
    with pytest.raises(TypeError, match="text="):
        kcdwatch.ArticleText("Title", "The text.")


def test_unknown_model_or_device_is_named():
    with pytest.raises(kcdwatch.KcdwatchError, match="missing"):
        kcdwatch.load_model(Path("missing"))
    with pytest.raises(kcdwatch.UsageError, match="device must be one of auto, cpu"):
        kcdwatch.load_model(device="gpu")
