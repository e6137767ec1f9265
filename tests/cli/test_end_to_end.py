"""From feeds to report with the shipped model and the real encoder, which is downloaded once."""

import json
import select
import socket
from pathlib import Path

import pytest
import torch

from docs.demo import demo
from kcdwatch.model.hub import ensure_checkpoint
from kcdwatch.presets import ROBERTA
from tests.conftest import ROOT


@pytest.fixture
def mock_hub():
    """A loopback socket as the hub's endpoint. It refuses connections until it listens."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        yield port, {"HF_ENDPOINT": f"http://127.0.0.1:{port.getsockname()[1]}"}


def export_articles(run_cli):
    return [json.loads(line) for line in run_cli("export").stdout.splitlines()]


def test_demo_labels_every_sample_in_temporary_database(run_python):
    result = run_python(ROOT / "docs/demo/demo.py", "--format", "json")
    assert result.returncode == 0, result.stderr
    report = {outlet["outlet"]: outlet for outlet in json.loads(result.stdout)["outlets"]}
    assert {name: outlet["classified"] for name, outlet in report.items()} == {
        name: len(articles) for name, articles in demo.OUTLETS.items()
    }
    # The samples are written from the left, the centre and the right.
    left, *_, right = (report[name]["lean"] for name in demo.OUTLETS)
    assert left < right
    assert not list(Path().iterdir())


def test_second_run_is_idempotent(run_cli, monkeypatch):
    requests = []
    monkeypatch.setattr(
        demo.QuietHandler, "log_request", lambda self, code: requests.append((self.path, code))
    )
    with demo.serve_sample_outlets(Path.cwd()):
        first, articles = run_cli("run"), export_articles(run_cli)
        requests.clear()
        second = run_cli("run")
    assert (first.exit_code, second.exit_code) == (0, 0)
    assert requests == [("/feed.xml", 304)] * len(demo.OUTLETS)
    assert "Nothing to classify" in second.stderr
    assert export_articles(run_cli) == articles

    samples = {
        article["title"]: article
        for outlet_articles in demo.OUTLETS.values()
        for article in outlet_articles
    }
    assert {article["title"] for article in articles} == samples.keys()
    for article in articles:
        assert article["paragraphs"] == samples[article["title"]]["text"].splitlines()
        assert article["p_left"] + article["p_center"] + article["p_right"] == pytest.approx(1)
        assert article["outlet"] in first.stdout


def test_run_with_cached_encoder_is_offline_and_silent(run_cli, run_python, mock_hub):
    ensure_checkpoint(ROBERTA)
    port, environment = mock_hub
    port.listen()
    with demo.serve_sample_outlets(Path.cwd()):
        result = run_python("-m", "kcdwatch", "run", "--quiet", **environment)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert select.select([port], [], [], 0)[0] == []
    assert {article["status"] for article in export_articles(run_cli)} == {"classified"}


def test_failed_encoder_download_leaves_articles_pending(
    run_cli, run_python, imported_database, mock_hub
):
    empty_cache = {"HF_HOME": "empty", "HF_HUB_CACHE": "empty/hub"}
    result = run_python("-m", "kcdwatch", "classify", "--quiet", **empty_cache, **mock_hub[1])
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("error: Could not download FacebookAI/roberta-base")
    assert {article["status"] for article in export_articles(run_cli)} == {"pending"}


def test_classify_respects_limit_and_logs_device(run_cli, imported_database):
    assert " on cpu" in run_cli("classify", "--limit", 2, "--device", "cpu").stderr
    statuses = sorted(article["status"] for article in export_articles(run_cli))
    assert statuses == ["classified", "classified", "pending"]


@pytest.mark.parametrize("command", ["classify", "check-device"])
def test_unavailable_device_is_usage_error(run_cli, imported_database, monkeypatch, command):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    result = run_cli(command, "--device", "cuda")
    assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
    assert "no cuda device" in result.stderr
