"""A user's corpus is split into the same folds by every release."""

import json
from dataclasses import make_dataclass

from kcdwatch.training.cache import compute_digest
from kcdwatch.training.data.custom_corpus import read_corpus
from kcdwatch.training.data.splits import split_by_fold

LABELS = ["left", "center", "right"]


def read_examples(directory, rows):
    path = directory / "corpus.jsonl"
    labelled_rows = (row | {"label": LABELS[index % 3]} for index, row in enumerate(rows))
    path.write_text("\n".join(map(json.dumps, labelled_rows)))
    return read_corpus(path)[2]


def format_folds(examples):
    return "".join(str(example.fold) for example in examples)


def test_folds_by_text_are_stable(tmp_path):
    rows = [
        {
            "title": f"Council’s vote {index}",
            "text": f"The council didn't pass measure {index} on Tuesday.\n\n"
            f'Its "sponsors" promised {index + 1} more hearings.',
        }
        for index in range(60)
    ]
    examples = read_examples(tmp_path, rows)
    assert examples[0].group == "7bf3927c5336167fb9be9a94"
    assert format_folds(examples) == "141302114031012232311444420220230013441103024102403323230344"
    validation_ids = [example.id for example in split_by_fold(examples, [], 0)[0].validation]
    assert validation_ids == ["14", "29", "31", "39", "49", "54"]


def test_folds_by_outlet_are_stable(tmp_path):
    rows = [
        {"text": f"The council passed measure {index}.", "outlet": f"Outlet {index % 30}"}
        for index in range(60)
    ]
    assert format_folds(read_examples(tmp_path, rows)) == "220013003414131134401342342220" * 2


def test_digest_ignores_class_and_field_names():
    original, renamed = make_dataclass("First", ["a", "b"]), make_dataclass("Second", ["c", "d"])
    assert compute_digest(original("x", (1, 2))) == compute_digest(renamed("x", (1, 2)))
    assert compute_digest(original("x", (1, 2))) != compute_digest(original("x", (1, 3)))
