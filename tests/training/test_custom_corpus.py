import csv
import json
import random
from pathlib import Path

import pytest

from kcdwatch.errors import UsageError
from kcdwatch.training.benchmark import sources
from kcdwatch.training.data.custom_corpus import read_corpus
from kcdwatch.types import has_lean
from tests.training.samples import SIDES, generate_paragraphs

NAMES = {"left": "labour", "center": "wire", "right": "liberty"}


def make_rows(names=NAMES, count=90, outlets=18):
    rng = random.Random(0)
    sides = [list(SIDES)[index % 3] for index in range(count)]
    return [
        {
            "text": "\n\n".join(generate_paragraphs(rng, side)),
            "label": names[side],
            "outlet": f"o{index % outlets}",
        }
        for index, side in enumerate(sides)
    ]


def write_corpus(rows):
    Path("corpus.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return Path("corpus.jsonl")


def test_each_outlet_is_in_one_fold_and_each_fold_has_every_label():
    task, labels, examples = read_corpus(write_corpus(make_rows()))
    assert (task, labels) == ("label", ("labour", "liberty", "wire"))
    assert len({(example.group, example.fold) for example in examples}) == 18
    assert len({(example.label, example.fold) for example in examples}) == 15


def test_lean_labels_are_normalized():
    rows = make_rows({"left": "LEFT", "center": " Centre", "right": "Right"})
    task, labels, examples = read_corpus(write_corpus(rows))
    assert (task, labels) == ("lean", ("left", "center", "right"))
    assert [example.label for example in examples[:3]] == [0, 1, 2]


def test_spreadsheet_csv_equals_jsonl():
    rows = [row | {"fold": index % 18 % 4} for index, row in enumerate(make_rows())]
    with Path("corpus.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["My corpus"], [], ["Text", "Label", "Outlet", "Fold"]])
        writer.writerows(
            [row["text"], row["label"].title(), row["outlet"], row["fold"] / 1] for row in rows
        )
    assert read_corpus(Path("corpus.csv")) == read_corpus(write_corpus(rows))


def test_few_outlets_fall_back_to_grouping_by_text(caplog):
    rows = make_rows(outlets=3)
    examples = read_corpus(write_corpus(rows + rows[:20]))[2]
    assert "Outlets are not held out" in caplog.text
    assert [example.fold for example in examples[90:]] == [e.fold for e in examples[:20]]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"label": ""}, "line 5: no label"),
        ({"text": " "}, "line 5: no text"),
        ({"label": "typo"}, "article 5 is labelled 'typo'"),
        ({"id": 2}, "line 5: the id '2' is used twice"),
        ({"fold": 1}, "article 1 has no fold"),
    ],
)
def test_invalid_row_error_names_its_location(overrides, message):
    rows = make_rows()
    rows[4] |= overrides
    with pytest.raises(UsageError, match=message):
        read_corpus(write_corpus(rows))


def test_outlet_name_and_domain_share_a_group():
    rows = make_rows()
    rows[0]["outlet"] = "www.o0.com"
    assert len({example.group for example in read_corpus(write_corpus(rows))[2]}) == 18


def test_benchmark_training_set_excludes_test_duplicates():
    rows = make_rows()
    copies = [row | {"outlet": f"copy of {row['outlet']}"} for row in rows[:30]]
    for split in sources.load_custom_corpus(write_corpus(rows + copies)).splits(0):
        assert not {e.text for e in split.training} & {e.text for e in split.test}


def test_predictions_do_not_overwrite_the_corpus(run_cli):
    original_bytes = write_corpus(make_rows()).read_bytes()
    assert run_cli("benchmark", "corpus.jsonl", "--predictions=./corpus.jsonl").exit_code == 2
    assert Path("corpus.jsonl").read_bytes() == original_bytes


def test_chance_level_model_is_not_saved(run_cli):
    """Each fold has the opposite labels of the other."""
    rows = [row for row in make_rows() if row["label"] != "wire"]
    for index, row in enumerate(rows):
        row |= {"fold": index // 30, "label": (row["label"] == "labour") == (index < 30)}
    result = run_cli(
        "train", "--corpus", write_corpus(rows), "--output=m", "--cache=c", "--epochs=10"
    )
    assert (result.exit_code, "no better than guessing" in result.stderr) == (1, True)
    assert not list(Path("m").iterdir())


def test_five_ratings_have_no_lean():
    assert not has_lean(["left", "lean left", "center", "lean right", "right"])
    assert has_lean(["left", "right"])


def test_custom_labels_work_in_train_classify_export_and_report(run_cli):
    result = run_cli(
        "train", "--corpus", write_corpus(make_rows()), "--output=mine", "--cache=cache"
    )
    assert json.loads(result.stdout)["unseen_outlets"]["label"]["all_folds"]["accuracy"] > 0.9
    write_corpus({"text": " ".join(SIDES[side] * 9), "outlet": side} for side in SIDES)
    run_cli("import", "corpus.jsonl")
    assert run_cli("classify", "--model=mine").exit_code == 0
    rows = [json.loads(line) for line in run_cli("export", "--model=mine").stdout.splitlines()]
    assert {row["outlet"]: row["label"] for row in rows} == NAMES
    assert all(row[f"p_{row['label']}"] > 0.5 and "lean" not in row for row in rows)
    assert "liberty" in run_cli("report", "--model=mine").stdout.lower()
