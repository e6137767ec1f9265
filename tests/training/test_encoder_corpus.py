import json

import pytest

from kcdwatch.training.encoder import corpus
from kcdwatch.training.encoder.corpus import SourceArticle, build_passages
from kcdwatch.training.encoder.labels import PassageLabel, compute_checksum, read_passage_labels
from kcdwatch.training.encoder.party_swap import swap_parties

LONG_SENTENCE = "The committee met on Tuesday to consider a bill " + "that is long " * 4
PARAGRAPHS = ["A title", "Democrats met.", "A cruel plan passed.", "The end."]


@pytest.fixture
def build_article_passages(tmp_path, monkeypatch):
    stance_path, sentence = tmp_path / "stance.jsonl", "“He won” — Smith did."
    stance_path.write_text(json.dumps({"sentence": sentence, "from": 11, "to": 16, "polarity": 1}))
    labels = [
        PassageLabel(None, (0, 0, (0, 0)), None, False),
        PassageLabel(compute_checksum(PARAGRAPHS[2:3]), (-2, 1, (-1,)), ((0, 2, 7),), False),
        PassageLabel(compute_checksum(["Text that has changed."]), (4, 3, (2,)), (), False),
    ]
    monkeypatch.setattr(corpus, "read_passage_labels", lambda: {"a": labels})
    monkeypatch.setattr(corpus, "iter_written_passages", lambda _: ())

    def build(*articles):
        return build_passages(articles, [LONG_SENTENCE], (), (stance_path, stance_path))

    return build


def test_labels_are_attached_to_their_paragraphs(build_article_passages):
    passages = build_article_passages(SourceArticle("a", "baly", "site", 0, PARAGRAPHS))
    assert [(p.paragraphs, p.slant and p.slant[0]) for p in passages if p.source == "baly"] == [
        (("A title", "Democrats met."), 0),
        (("A cruel plan passed.",), -2),
        (("The end.",), None),
        (("A title", "Republicans met."), 0),
    ]
    marked_texts = [p.paragraphs[0][s.start : s.end] for p in passages for s in p.spans[:2]]
    assert {"cruel", "Smith"} <= set(marked_texts)


def test_evaluation_articles_and_their_copies_are_not_trained_on(build_article_passages):
    passages = build_article_passages(
        SourceArticle("a", "baly", "site", 0, PARAGRAPHS, rating=2),
        SourceArticle("copy", "recent", "site", -1, ["A title", LONG_SENTENCE]),
    )
    assert {p.article_id for p in passages} == {"a", ""}
    assert not any(p.label_rate or p.distillation_rate for p in passages if p.article_id)


def test_swap_parties_exchanges_names_and_affiliations():
    text = "Democrats and Sen. Lee (R-Utah) met Donald Trump. Vitamin D is Trumpian."
    expected = "Republicans and Sen. Lee (D-Utah) met Joe Biden. Vitamin D is Trumpian."
    assert swap_parties(text) == expected


def test_bundled_labels_are_well_formed():
    labels = [label for article in read_passage_labels().values() for label in article]
    assert len(labels) > 90_000
    for label in labels:
        side, opinion, marks = label.slant
        assert abs(side) <= 4 and 0 <= opinion <= 3
        assert all(marks[index] and start < end for index, start, end in label.phrases or ())
