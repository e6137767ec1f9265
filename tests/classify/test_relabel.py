import json
import sqlite3
from pathlib import Path

import pytest
import torch

from docs.demo.demo import OUTLETS
from kcdwatch.cli import run
from kcdwatch.jobs import classify, fetch
from kcdwatch.predict import Predictor

ARTICLES = next(iter(OUTLETS.values()))
KNOWLEDGE_EDITS = """
[groups."Zenith Caucus"]
facts = ["is affiliated to Republican Party"]
"""


@pytest.fixture
def import_sample(run_cli):
    def import_row(index):
        text = ARTICLES[index]["text"] + "The Zenith Caucus has promised to oppose the bill."
        Path("one.jsonl").write_text(json.dumps({"text": text}))
        assert run_cli("import", "one.jsonl").exit_code == 0

    return import_row


def export_column(run_cli, name, *options):
    return [json.loads(line)[name] for line in run_cli("export", *options).stdout.splitlines()]


def test_edits_apply_to_new_articles_and_to_old_ones_on_request(run_cli, import_sample):
    import_sample(0)
    run_cli("classify")
    Path("knowledge.toml").write_text(KNOWLEDGE_EDITS)
    Path("kcdwatch.toml").write_text('[classify]\nknowledge = "knowledge.toml"')
    import_sample(1)
    assert run_cli("classify").exit_code == 0
    old, new = export_column(run_cli, "knowledge")
    assert new.startswith(f"{old}+")

    assert "Zenith Caucus →" in run_cli("explain", 2).stdout
    assert export_column(run_cli, "id", "--entity", "Zenith Caucus") == [2]
    run_cli("classify", "--relabel")
    assert export_column(run_cli, "knowledge") == [new, new]


def test_run_labels_new_articles_with_zero_relabel_budget(run_cli, import_sample, monkeypatch):
    import_sample(0)
    run_cli("classify")
    with sqlite3.connect("test.db") as connection:
        connection.execute("UPDATE models SET identity = 'default-earlier'")
    connection.close()
    import_sample(1)
    monkeypatch.setattr(fetch, "fetch_articles", lambda *_: None)
    monkeypatch.setattr(run, "RELABEL_SECONDS", 0)
    assert "1 are left for the next run" in run_cli("run").stderr
    assert export_column(run_cli, "status") == ["pending", "classified"]
    assert export_column(run_cli, "status", "--model", "default-earlier") == [
        "classified",
        "pending",
    ]


def test_process_pool_matches_single_process(run_cli, import_sample, monkeypatch):
    monkeypatch.setattr(classify, "CHUNK_ARTICLES", 1)
    leans = []
    for workers in (1, 2):
        monkeypatch.setenv("KCDWATCH_DB", f"{workers}.db")
        Path("kcdwatch.toml").write_text(f"[classify]\nworkers = {workers}")
        for index in range(4):
            import_sample(index)
        assert run_cli("classify").exit_code == 0
        leans.append(export_column(run_cli, "lean"))
    assert len(set(leans[0])) == 4
    assert leans[1] == pytest.approx(leans[0], abs=0.002)


@pytest.mark.parametrize(
    ("error", "status"), [(torch.OutOfMemoryError, "pending"), (ValueError, "model_error")]
)
def test_failed_article_is_isolated_and_retried(run_cli, import_sample, monkeypatch, error, status):
    original_call = Predictor.__call__

    def fail_on_second_article(predictor, articles):
        if any(article.paragraphs[0] in ARTICLES[1]["text"] for article in articles):
            raise error("simulated failure")
        return original_call(predictor, articles)

    for index in range(3):
        import_sample(index)
    monkeypatch.setattr(Predictor, "__call__", fail_on_second_article)
    assert "Article 2 could not be classified" in run_cli("classify").stderr
    assert export_column(run_cli, "status") == ["classified", status, "classified"]
    monkeypatch.setattr(Predictor, "__call__", original_call)
    run_cli("classify", "--relabel")
    assert export_column(run_cli, "status") == ["classified"] * 3
