"""Benchmark runs on a tiny corpus, reusing the default model's feature resources."""

import csv
import json
from pathlib import Path

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.cli.benchmark import STUDY_NAMES
from kcdwatch.model.graph import NodeType, ParagraphLinks, build_graph
from kcdwatch.presets import PRESETS
from kcdwatch.training.benchmark import runner, trial
from kcdwatch.training.benchmark.studies import STUDIES
from kcdwatch.training.benchmark.trial import ExperimentConfig, drop_edges
from kcdwatch.training.data.corpora import Example
from kcdwatch.training.data.splits import split_by_fold
from kcdwatch.training.default_model import load_default_components
from kcdwatch.training.evaluation.cross_validation import make_training_filter
from kcdwatch.types import ArticleText


@pytest.fixture
def run_benchmark(run_cli, semeval_directory, monkeypatch):
    """Run `kcdwatch benchmark` with one worker and without the lexicon."""
    overrides = {"words": False, "calibrate": False, "fit.batch_size": 8, "fit.averaging": 0}
    monkeypatch.setitem(PRESETS, "default", PRESETS["default"].apply_overrides(overrides))
    monkeypatch.setattr(runner, "MAX_WORKERS", 1)

    def run(*options):
        result = run_cli("benchmark", "--data", semeval_directory, "--preset=default", *options)
        assert result.exit_code == 0, result.stderr
        return result

    return run


def read_csv_rows(name):
    return list(csv.DictReader(Path(name).read_text().splitlines()))


def test_benchmark_writes_accurate_predictions_and_a_record(run_benchmark):
    stdout = run_benchmark(
        "semeval", "--fold=0", "--fold=1", "--predictions=p.csv", "--cache=c"
    ).stdout
    rows = read_csv_rows("p.csv")
    assert list(rows[0]) == ["id", "fold", "selection", "p_hyperpartisan"]
    assert [row["selection"] for row in rows] == ["validation"] * 12 + ["best-test-epoch"] * 12
    assert all((float(row["p_hyperpartisan"]) > 0.5) == int(row["id"]) % 2 for row in rows)
    assert stdout == Path("kcdwatch-results/semeval-part.md").read_text()
    assert "100.00" in stdout and "89.90 / 86.11" in stdout
    record = json.loads(Path("kcdwatch-results/semeval-part.json").read_text())
    assert record.keys() >= {"settings", "seeds", "commit", "data_checksum", "device"}


def test_single_fold_matches_parallel_run(run_benchmark, monkeypatch):
    monkeypatch.setattr(runner, "MAX_WORKERS", 2)
    run_benchmark("semeval", "--fold=0", "--fold=1", "--predictions=both.csv", "--cache=c")
    for cache_path in Path("c").glob("trial-*"):
        cache_path.unlink()
    run_benchmark("semeval", "--fold=1", "--predictions=one.csv", "--cache=c")
    assert read_csv_rows("one.csv") == [
        row for row in read_csv_rows("both.csv") if row["fold"] == "1"
    ]


def test_study_writes_table_and_plot_and_reuses_cached_trials(run_benchmark, monkeypatch):
    first = run_benchmark("table2", "--fold=0", "--cache=c").stdout
    assert all(row.name in first for row in STUDIES["table2"].variants)
    assert Path("kcdwatch-results/table2-part.png").read_bytes().startswith(b"\x89PNG")
    monkeypatch.delattr(trial, "fit_network")
    # Simulate a new process.
    load_default_components.cache_clear()
    assert run_benchmark("table2", "--fold=0", "--cache=c").stdout == first


def test_test_labels_do_not_affect_validation_selected_predictions(
    run_benchmark, semeval_directory
):
    run_benchmark("semeval", "--fold=0", "--predictions=true.csv", "--cache=c")
    [ground_truth_path] = semeval_directory.glob("semeval/ground*")
    flipped = '"0000000" hyperpartisan="true"'
    ground_truth_path.write_text(
        ground_truth_path.read_text().replace('"0000000" hyperpartisan="false"', flipped)
    )
    run_benchmark("semeval", "--fold=0", "--predictions=flipped.csv", "--cache=c")
    assert read_csv_rows("flipped.csv")[:6] == read_csv_rows("true.csv")[:6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["table9"], "none of: semeval"),
        (["semeval", "--data=."], "fold_0.txt is missing"),
        (["semeval", "--data=data", "--fold=10"], "no fold 10"),
    ],
)
def test_invalid_options_exit_2_with_message(run_cli, semeval_directory, options, message):
    result = run_cli("benchmark", "--cache=c", *options)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_every_variant_is_a_valid_config():
    assert set(STUDY_NAMES) == set(STUDIES)
    for study in STUDIES.values():
        configs = [
            ExperimentConfig(preset=PRESETS["paper"]).apply_overrides(row.overrides)
            for row in study.variants
        ]
        assert all(
            config.preset.network.infusion_size % config.preset.network.heads == 0
            for config in configs
        )


def test_drop_edges_removes_only_the_given_cues():
    cues = {NodeType.ENTITY: [7], NodeType.TOPIC: [3], NodeType.TENSE: [1]}
    graph = build_graph(torch.zeros(2, 4).numpy(), [ParagraphLinks(cues, [5])] * 2)
    ablated_graph = drop_edges(graph, {"entity": 1.0, "walks": 1.0}, "seed")
    edge_targets = sorted(map(tuple, ablated_graph.nodes[ablated_graph.edges[:, 1]].tolist()))
    assert edge_targets == [
        (NodeType.PARAGRAPH, 1),
        *[(NodeType.TOPIC, 3)] * 2,
        *[(NodeType.TENSE, 1)] * 2,
    ]
    assert (len(ablated_graph.nodes), len(ablated_graph.walks)) == (len(graph.nodes) - 1, 0)


def make_example(number, group, paragraph=""):
    text = ArticleText("", (paragraph or f"Text {number}.",))
    return Example(str(number), "lean", group % 2, text, str(group), str(group), group % 3, True)


@given(st.lists(st.integers(0, 40), min_size=20), st.integers(0, 9), st.floats(0.1, 0.9))
def test_splits_have_disjoint_groups(groups, seed, fraction):
    examples = [make_example(number, group) for number, group in enumerate(groups)]
    for split in split_by_fold(examples, (), seed):
        parts = split.training, split.validation, split.test
        assert sum(map(len, parts)) == len(examples)
        assert sum(len({e.group for e in part}) for part in parts) == len(set(groups))
        smaller_sample, larger_sample = (
            set(split.subsample_training(part, seed).training) for part in (fraction / 2, fraction)
        )
        assert smaller_sample <= larger_sample


def test_training_filter_excludes_duplicates_of_held_out_articles():
    examples = [
        make_example(0, 0, "A wire story."),
        make_example(1, 1, "A wire story."),
        make_example(2, 1),
    ]
    assert list(map(make_training_filter([0], examples), examples)) == [False, False, True]
