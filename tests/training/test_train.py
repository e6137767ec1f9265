"""A tiny training run that reuses the default model's tagger, topics and walks."""

import io
import json
import random
import tarfile

import pytest
import torch

from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.bundle.serialization import load_components
from kcdwatch.predict import Predictor
from kcdwatch.presets import PRESETS
from kcdwatch.training import fit, preparation, train
from kcdwatch.training.cache import Cache
from kcdwatch.training.config import TrainingConfig
from kcdwatch.types import ArticleText
from tests.training.samples import SIDES, generate_paragraphs

CPU = torch.device("cpu")


def write_corpus(data_directory):
    """Sixty outlets with two articles each, of which one is scored."""
    rng, directory = random.Random(0), data_directory / "allsides"
    directory.mkdir(parents=True)
    folds, scored = ["domain,group,fold"], []
    with tarfile.open(directory / "article-bias-prediction.tar.xz", "w:xz") as tar:
        for outlet in range(60):
            site, side = f"site{outlet}.example", list(SIDES)[outlet % 3]
            folds.append(f"{site},{site},{outlet // 3 % 4}")
            for number in range(2):
                lines = generate_paragraphs(rng, side)
                row = {"ID": f"{outlet}-{number}", "url": f"https://{site}/{number}", "title": ""}
                row |= {"bias_text": side, "topic": "", "content_original": "\n".join(lines)}
                member, content = tarfile.TarInfo(f"{row['ID']}.json"), json.dumps(row).encode()
                member.size = len(content)
                tar.addfile(member, io.BytesIO(content))
                scored += [row["ID"]] * number
    (directory / "outlet_folds.csv").write_text("\n".join(folds))
    (directory / "outlet_eval_ids.txt").write_text("\n".join(scored))


@pytest.fixture
def run_training(tmp_path, monkeypatch):
    model_directory = find_model_directory("default")
    resources = load_components(model_directory, read_manifest(model_directory)).resources
    monkeypatch.setattr(preparation, "prepare_resources", lambda *_: (resources, {}))
    monkeypatch.setattr(preparation, "compile_extended_graph", lambda _: resources.knowledge)
    write_corpus(tmp_path / "data")
    default_preset = PRESETS["default"]
    fit_settings = default_preset.fit.model_copy(
        update={"epochs": 3, "batch_size": 8, "averaging": 0.5}
    )

    def train_into(name, cache="cache", **overrides):
        preset = default_preset.model_copy(
            update={"fit": fit_settings, "decline": False, **overrides}
        )
        config = TrainingConfig("tiny", preset, ("lean",), per_site=100, hold_out=0, seed=0)
        return train.train_model(
            config, tmp_path / "data", tmp_path / name, Cache(tmp_path / cache), CPU
        )

    return train_into


def test_trained_model_is_accurate_and_loadable(run_training, tmp_path):
    record = run_training("model").training
    assert record["held_out"]["lean"]["accuracy"] > 0.9
    assert record["unseen_outlets"]["lean"]["network_alone"]["accuracy"] > 0.9
    assert "site0.example" not in read_manifest(tmp_path / "model").sites
    predictions = Predictor.load(tmp_path / "model", CPU)(
        [ArticleText("", tuple(s)) for s in SIDES.values()]
    )
    assert [prediction.label for prediction in predictions] == list(SIDES)


def test_resumed_run_produces_identical_weights(run_training, monkeypatch):
    overrides, train_epoch, epochs = {"calibrate": False, "words": False}, fit._train_epoch, []
    uninterrupted = run_training("whole", cache="first", **overrides)

    def interrupt_once(*arguments):
        epochs.append(arguments[-1])
        if epochs == [1, 2]:
            raise KeyboardInterrupt
        return train_epoch(*arguments)

    monkeypatch.setattr(fit, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(fit, "_train_epoch", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        run_training("resumed", cache="second", **overrides)
    assert run_training("resumed", cache="second", **overrides).files == uninterrupted.files
    assert epochs == [1, 2, 2, 3]
