import gzip
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from kcdwatch.bundle.manifest import MANIFEST_FILE_NAME, Manifest
from kcdwatch.knowledge.graph import KnowledgeGraph
from kcdwatch.knowledge.walks import generate_walks
from kcdwatch.presets import Preset, WalkSettings
from tests.conftest import ROOT


@pytest.fixture(autouse=True)
def model(graph, isolated_directory):
    """Write the model directory files that `show` reads, and select it in the settings."""
    preset = Preset(walks=WalkSettings(hops=2, per_entity=30, revisit=False))
    contents = {"knowledge": graph.model_dump(), "walks": generate_walks(graph, preset.walks, 3)}
    Path("model").mkdir()
    files = {}
    for name, content in contents.items():
        data = gzip.compress(json.dumps(content).encode())
        Path("model", f"{name}.json.gz").write_bytes(data)
        files[f"{name}.json.gz"] = hashlib.sha256(data).hexdigest()
    manifest = Manifest(
        name="small", preset=preset, tasks={}, files=files, training={"seed": 3}, sites={}
    )
    Path("model", MANIFEST_FILE_NAME).write_text(manifest.model_dump_json())
    Path("kcdwatch.toml").write_text('[classify]\nmodel = "model"\n')


def test_show_prints_aliases_facts_and_walks(run_cli):
    result = run_cli("knowledge", "show", "texas")
    lines = result.stdout.splitlines()
    assert result.exit_code == 0
    assert lines[:8] == [
        "Texas",
        "  Linked as: Texas",
        "  In context, as: TX",
        "",
        "Facts",
        "  is home to Ted Cruz",
        "",
        "Walks (2 of 2)",
    ]
    assert sorted(lines[8:]) == [
        "  Texas → is home to → Ted Cruz → is affiliated to → Republican Party",
        "  Texas → is home to → Ted Cruz → served in → Senate",
    ]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["gop"], "Republican Party"),
        (["ben", "ray", "lujan"], "Ben Ray Luján"),
        (["Trump"], "Donald Trump"),
    ],
)
def test_show_accepts_aliases_in_any_case(run_cli, words, name):
    assert run_cli("knowledge", "show", *words).stdout.splitlines()[0] == name


@pytest.mark.parametrize(
    ("name", "hint"), [("Tedd Cruz", "Ted Cruz"), ("young", "Todd Young or Don Young")]
)
def test_show_suggests_similar_names(run_cli, name, hint):
    result = run_cli("knowledge", "show", name)
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr == f"error: '{name}' is not in the graph. Did you mean {hint}?\n"


def test_show_applies_the_users_edits(run_cli):
    Path("other.toml").write_text('[classify]\nmodel = "model"\nknowledge = "edits.toml"\n')
    Path("edits.toml").write_text('[people."Jane Roe"]\nfacts = ["is from Texas"]')
    result = run_cli("knowledge", "--config", "other.toml", "show", "Jane Roe")
    assert "  Jane Roe → is from → Texas → is home to → Ted Cruz" in result.stdout
    Path("edits.toml").write_text('[people."Jane Roe"]\nfacts = ["is from Mars"]')
    result = run_cli("knowledge", "show", "Texas", "--config", "other.toml")
    assert result.exit_code == 2
    assert "edits.toml: Jane Roe: 'Mars' is not in the graph." in result.stderr


def test_show_does_not_load_torch():
    code = (
        "import sys; from kcdwatch.cli.app import invoke_cli;"
        "sys.exit(invoke_cli(['knowledge', 'show', 'Texas']) or 'torch' in sys.modules)"
    )
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    done = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr


def test_build_reports_missing_file(run_cli):
    result = run_cli("knowledge", "build", "--data", "nowhere", "--output", "graph.json")
    assert result.exit_code == 2
    assert "USPoliticalKG.data is missing" in result.stderr
    assert not Path("graph.json").exists()


def test_build_output_matches_printed_counts(run_cli, public_data):
    result = run_cli("knowledge", "build", "--data", public_data, "--output", "graph.json")
    graph = KnowledgeGraph.model_validate_json(Path("graph.json").read_bytes())
    assert result.stdout.startswith(f"{len(graph.entities):,} entities")
    assert f"{len(graph.triples):,} facts" in result.stdout
