import csv
import gzip
import io
import json
import tarfile
from collections import Counter

import pytest
import torch

from kcdwatch.features.spans import extract_spans
from kcdwatch.model.gate import PoliticsGate, hash_stems
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.gate.examples import LABELS_DIRECTORY, GateExample, read_gate_examples
from kcdwatch.training.gate.fit import (
    TruncatedExample,
    choose_threshold,
    compute_decline_rates,
    compute_sample_weights,
    fit_gate,
)
from kcdwatch.types import ArticleText

SENTENCE = "The senator told voters that Congress would pass the tax bill before the election."
BODY = [f"{SENTENCE} That was on day {day} of the campaign." for day in range(8)]
LABELS = list(csv.reader((LABELS_DIRECTORY / "labels.csv").read_text().splitlines()[3:]))


def encode_with_hashes(texts):
    return torch.stack([(hash_stems([t])[0] % 16).bincount(minlength=16) / 10.0 for t in texts])


def make_example(name, topic="elections", scored=False, site="a.example"):
    return Example(name, "lean", 2, ArticleText(name, tuple(BODY)), site, site, 0, scored, topic)


def make_truncated(political, word_count=500, origin="feeds", side="", truncation="whole"):
    gate_example = GateExample(ArticleText("", ()), political, origin, "a.example", side)
    return TruncatedExample(gate_example, truncation, word_count, torch.zeros(1), hash_stems([]))


def summarize_real_examples(gate_examples):
    return [
        (example.text.title, example.political, example.origin, example.source)
        for example in gate_examples
        if example.origin != "written"
    ]


def test_topic_labels_apply_only_to_unscored_political_articles(tmp_path):
    examples = [
        make_example("kept"),
        make_example("scored", scored=True),
        make_example("storm", "disaster"),
    ]
    examples += [make_example("semeval", ""), make_example(LABELS[0][1])]
    assert summarize_real_examples(read_gate_examples(tmp_path, examples)) == [
        ("kept", True, "topic", "a.example")
    ]


def test_labels_are_matched_to_articles_in_each_directory(tmp_path):
    for directory in ("allsides", "feeds", "pages/html"):
        (tmp_path / directory).mkdir(parents=True)
    name = next(
        name for directory, name, label in LABELS if (directory, label) == ("allsides", "other")
    )
    row = {"ID": name, "title": "Baly", "content_original": SENTENCE, "bias_text": "left"}
    body = json.dumps(row | {"url": "https://www.example.org/1"}).encode()
    with tarfile.open(tmp_path / "allsides/article-bias-prediction.tar.xz", "w:xz") as tar:
        for stem in (name, "unlabelled"):
            member = tarfile.TarInfo(f"data/jsons/{stem}.json")
            member.size = len(body)
            tar.addfile(member, io.BytesIO(body))
    # In labels.csv, items 0 and 2 of this feed have no label, and item 1 is not political.
    items = "".join(
        f"<item><title>Item {index}</title><link>https://example.com/{index}</link>"
        f"<description>{SENTENCE}</description></item>"
        for index in range(3)
    )
    feed = f'<rss version="2.0"><channel>{items}</channel></rss>'
    (tmp_path / "feeds/feedjira_HuffPostCanada.xml").write_text(feed)
    page = '<html><head><link rel="canonical" href="https://example.net/1"></head><body><article>'
    page += "<h1>Page</h1>" + "".join(f"<p>{text}</p>" for text in BODY) + "</article></body>"
    (tmp_path / "pages/html/APNews_0.html.gz").write_bytes(gzip.compress(page.encode()))
    assert summarize_real_examples(read_gate_examples(tmp_path, [])) == [
        ("Baly", False, "allsides", "example.org"),
        ("Item 1", False, "feeds", "example.com"),
        ("Page", True, "pages", "example.net"),
    ]


def test_each_article_has_one_valid_label():
    assert {label for _, _, label in LABELS} == {"political", "other"}
    assert max(Counter(name for _, name, _ in LABELS).values()) == 1


def test_gate_labels_exclude_lean_evaluation_articles(public_data):
    scored = (public_data / "allsides/outlet_eval_ids.txt").read_text().split()
    assert not {name for _, name, _ in LABELS} & set(scored)


def test_classes_are_balanced_in_each_length_bin():
    examples = (
        [make_truncated(True)] * 9
        + [make_truncated(False)]
        + [make_truncated(True, 100)]
        + [make_truncated(False, 100)] * 4
    )
    totals = [part.sum().item() for part in compute_sample_weights(examples).split([9, 1, 1, 4])]
    assert totals == pytest.approx([4.5, 4.5, 3, 3])


def test_threshold_uses_only_model_labelled_political_articles():
    scores = [(make_truncated(True), float(score)) for score in range(1001)]
    others = [
        make_truncated(False),
        make_truncated(True, origin="topic"),
        make_truncated(True, origin="written"),
        make_truncated(True, 30),
    ]
    assert choose_threshold(
        scores + [(example, -99.0) for example in others] * 50
    ) == pytest.approx(25)
    assert choose_threshold(scores[:50]) == 0


def test_decline_rates_separate_real_and_synthetic_articles():
    scores = [(make_truncated(True, side="left"), score) for score in (-2.0, 0.0, 1.0, 2.0)]
    scores += [
        (make_truncated(False, origin="written"), -3.0),
        (make_truncated(False, word_count=30), 5.0),
    ]
    metrics = compute_decline_rates("test", scores, threshold=-1)
    assert metrics == {
        "test.other.written.whole.articles": 1,
        "test.other.written.whole.declined": 1,
        **{f"test.political.{group}.whole.articles": 4 for group in ("real", "feeds", "left")},
        **{f"test.political.{group}.whole.declined": 0.25 for group in ("real", "feeds", "left")},
    }


def test_fit_gate_is_accurate_and_deterministic_without_feeds_or_pages(tmp_path):
    examples = [make_example(f"Vote {index}", site=f"site{index}.example") for index in range(24)]
    state, metrics = fit_gate(read_gate_examples(tmp_path, examples), encode_with_hashes, seed=1)
    gate = PoliticsGate(16)
    gate.load_state_dict(state)

    def is_political(title, paragraph):
        texts = [span.text for span in extract_spans(ArticleText(title, (paragraph,)))]
        return gate(encode_with_hashes(texts), texts) > 0

    assert is_political("Lawmakers vote", "Republicans and Democrats in the Senate passed the law.")
    assert not is_political(
        "A late win", "The coach said the team's first game was the season's best."
    )
    counts = [metrics[f"{part}.political.real.whole.articles"] for part in ("validation", "test")]
    assert sum(counts) == 24
    assert metrics["validation.other.written.whole.declined"] > 0.7
    repeated_state, _ = fit_gate(read_gate_examples(tmp_path, examples), encode_with_hashes, seed=1)
    assert all(torch.equal(state[name], repeated_state[name]) for name in state)
