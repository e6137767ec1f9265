"""Both recipes at a tiny size, on random checkpoints and model-written sentences."""

import json
import lzma
import random
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers

import kcdwatch
from kcdwatch.features.annotations import NodeAnnotations
from kcdwatch.model import encoder
from kcdwatch.model import encoder_outputs as columns
from kcdwatch.model.encoder_weights import EncoderWeights
from kcdwatch.model.modernbert import CLS, SEP
from kcdwatch.model.trained_encoder import TrainedEncoder
from kcdwatch.predict import Predictor
from kcdwatch.presets import PRESETS
from kcdwatch.training import preparation
from kcdwatch.training.cache import Cache
from kcdwatch.training.default_model import load_default_components
from kcdwatch.training.encoder import optimization
from kcdwatch.training.encoder import train as encoder_training
from kcdwatch.training.encoder.optimization import OptimizationConfig, sample_passages
from kcdwatch.training.encoder.passage import LabelledSpan, Passage
from kcdwatch.training.encoder.pretrained import StudentShape, load_pretrained
from kcdwatch.training.encoder.stages import EncoderRecipe, EncoderTrainer
from kcdwatch.training.resources import prepare
from tests.training.samples import SIDES
from tests.training.test_train import write_corpus

CPU = torch.device("cpu")
SLANTED_WORDS = {"cruel": -2, "new": 0, "radical": 2}
VERBS = ("failed", "spoke", "won")
FILLERS = ["today", "again", "there", "early", "twice", "later"]
WORDS = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "Smith", "the", "plan", *SLANTED_WORDS, *VERBS]
VOCABULARY = {word: index for index, word in enumerate(WORDS + FILLERS)}
CONFIG = OptimizationConfig(epochs=30, batch_tokens=256, learning_rate=3e-3)
DIRECT = EncoderRecipe(
    teacher=None,
    student=CONFIG,
    entity_passages=20,
    semantic_passages=40,
    shape=StudentShape(layer_count=2, head_count=2, intermediate_size=32),
)
DISTILL = replace(DIRECT, teacher=replace(CONFIG, with_context=True))


def generate_passages():
    rng, passages = random.Random(0), []
    for index in range(130):
        word, polarity = rng.choice(list(SLANTED_WORDS)), rng.randrange(3)
        side, is_development = SLANTED_WORDS[word], index >= 100
        paragraphs = f"Smith {VERBS[polarity]}", f"the {word} plan {rng.choice(FILLERS)}"
        spans = (
            LabelledSpan("stance", 0, 0, 5, polarity),
            LabelledSpan("phrase", 0, 0, len(paragraphs[0]), 1),
            LabelledSpan("phrase", 1, 0, len(paragraphs[1]), 1),
            LabelledSpan("phrase", 1, 4, 4 + len(word), side // 2 + 1),
        )
        rate = float(not is_development)
        passages.append(
            Passage(paragraphs, "baly", str(index), index % 5, (side, 1, (0, side // 2)), spans)
            ._replace(label_rate=rate, distillation_rate=rate, is_development=is_development)
            ._replace(rating=side // 2 + 1 if is_development else None)
        )  # fmt: skip
    return passages


@pytest.fixture(scope="module")
def checkpoints(tmp_path_factory):
    """Return the directories of a random ModernBERT and of a random recognizer."""
    encoder_directory, recognizer_directory = (tmp_path_factory.mktemp(name) for name in "ab")
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 64, "num_attention_heads": 4}
    config = transformers.ModernBertConfig(num_hidden_layers=3, local_attention=4, **sizes)
    transformers.ModernBertModel(config).save_pretrained(encoder_directory)
    # The published checkpoints have these older names.
    values = json.loads((encoder_directory / "config.json").read_text())
    values |= {"global_rope_theta": 160000.0, "local_rope_theta": 10000.0}
    values["global_attn_every_n_layers"] = 3
    (encoder_directory / "config.json").write_text(json.dumps(values))
    tokenizer = Tokenizer(models.WordLevel(VOCABULARY, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(encoder_directory / "tokenizer.json"))

    labels = dict(enumerate(["O", "B-PER", "I-PER"]))
    config = transformers.BertConfig(
        vocab_size=len(VOCABULARY) + 1, num_hidden_layers=1, id2label=labels, **sizes
    )
    transformers.BertForTokenClassification(config).save_pretrained(recognizer_directory)
    (recognizer_directory / "vocab.txt").write_text("\n".join([*VOCABULARY, "[MASK]"]))
    return encoder_directory, recognizer_directory


@pytest.fixture
def make_trainer(checkpoints, tmp_path):
    def build_trainer(recipe, cache_name="cache"):
        encoder_directory, recognizer_directory = checkpoints
        directories = encoder_directory, encoder_directory, recognizer_directory
        cache = Cache(tmp_path / cache_name)
        return EncoderTrainer(generate_passages(), recipe, *directories, cache, CPU, seed=0)

    return build_trainer


def train_student(trainer):
    teacher = trainer.train_teacher()[0] if trainer.recipe.teacher else None
    return trainer.train_student(trainer.build_student_targets(teacher))


def test_packed_forward_pass_matches_transformers(checkpoints, make_trainer):
    batch = make_trainer(DIRECT).corpus.build_batch(np.array([0, 1]), 256, with_context=True)
    assert batch.token_ids[:4].tolist()[::3] == [CLS, SEP]
    reference = transformers.AutoModel.from_pretrained(checkpoints[0])
    expected = reference(batch.token_ids.view(2, -1).long()).last_hidden_state.flatten(0, 1)
    actual = batch.encode(load_pretrained(checkpoints[0]).eval())
    torch.testing.assert_close(actual, expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("recipe", [DIRECT, DISTILL], ids=["direct", "distill"])
def test_student_learns_side_stance_and_phrases(make_trainer, recipe):
    trainer = make_trainer(recipe)
    student, metrics = train_student(trainer)
    assert metrics["left_right_auc"] == 1
    assert metrics["baly_label_correlation"] > 0.9
    assert metrics["stance_macro_f1"] > 0.9

    weights = EncoderWeights.from_model(student, trainer.tokenizer.to_str())
    texts = ["the cruel plan today", "the radical plan", "Smith won"]
    vectors, logits, encodings = TrainedEncoder(weights, CPU, torch.float32).encode_texts(texts)
    assert vectors[0, columns.SIDE] < 0 < vectors[1, columns.SIDE]
    left, right, mention = map(NodeAnnotations, texts, encodings, logits)
    for node, word, sign in ((left, "cruel", -1), (right, "radical", 1)):
        [phrase] = node.find_phrases()
        assert (node.text[phrase.start : phrase.end], np.sign(phrase.slant)) == (word, sign)
    assert np.argmax(mention.compute_stance(0, 5)) == columns.POLARITIES.index("positive")


def test_resumed_run_produces_identical_weights(make_trainer, monkeypatch):
    recipe = replace(DIRECT, student=replace(CONFIG, epochs=1, dropout=0.1, mask_rate=0.1))
    expected = train_student(make_trainer(recipe, "first"))[0].state_dict()
    compute_losses, calls = optimization.compute_losses, []

    def interrupt_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return compute_losses(*arguments)

    monkeypatch.setattr(optimization, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(optimization, "compute_losses", interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        train_student(make_trainer(recipe, "second"))
    resumed = train_student(make_trainer(recipe, "second"))[0].state_dict()
    torch.testing.assert_close(resumed, expected, atol=0, rtol=0)
    # Four steps, of which only the interrupted one ran twice.
    assert len(calls) == 5


def test_held_out_and_development_passages_are_never_drawn(make_trainer):
    trainer = make_trainer(replace(DIRECT, held_out_folds=(0,)))
    drawn = [trainer.passages[index] for index in trainer._select_passages(1000)]
    assert len(drawn) == 80
    assert not any(passage.fold == 0 or passage.is_development for passage in drawn)


@given(
    st.lists(st.floats(0, 4, allow_subnormal=False), min_size=1, max_size=20),
    st.floats(0.1, 5, allow_subnormal=False),
    st.integers(0, 99),
)
def test_each_passage_is_drawn_at_its_rate(rates, epochs, seed):
    counts = np.bincount(sample_passages(np.array(rates), epochs, seed), minlength=len(rates))
    assert (abs(counts - np.array(rates) * epochs) <= 1).all()


def test_train_command_saves_a_model_with_its_own_encoder(
    checkpoints, semeval_directory, run_cli, monkeypatch, tmp_path
):
    write_corpus(semeval_directory)
    (semeval_directory / "stance").mkdir()
    for split in ("train", "dev"):
        row = {"sentence": "Smith won", "from": 0, "to": 5, "polarity": 1}
        (semeval_directory / f"stance/newsmtsc_{split}.jsonl").write_text(json.dumps(row))
    recent_text = "\n".join(f"The {n}th tariff on imports will rise." for n in range(5))
    rows = (
        {"id": f"r{n}", "site": "a.example", "title": "", "text": recent_text} for n in range(20)
    )
    Path("recent.jsonl.xz").write_bytes(lzma.compress("\n".join(map(json.dumps, rows)).encode()))
    graph = load_default_components().resources.knowledge
    monkeypatch.setattr(preparation, "compile_extended_graph", lambda _: graph)
    monkeypatch.setattr(
        prepare, "train_transe", lambda _, size, seed: torch.randn(len(graph.entities), size)
    )
    preset = PRESETS["default"].apply_overrides({"walks.sample": 200, "decline": False})
    monkeypatch.setitem(PRESETS, "default", preset)
    monkeypatch.setitem(
        preparation.RECIPES, "direct", replace(DIRECT, student=replace(CONFIG, epochs=0.005))
    )
    monkeypatch.setattr(
        encoder_training,
        "ensure_checkpoint",
        lambda c: checkpoints[c is encoder_training.RECOGNIZER],
    )
    result = run_cli(
        *("train", "--data", semeval_directory, "--output", "model", "--cache", "cache"),
        *(
            "--new-encoder",
            "direct",
            "--recent",
            "recent.jsonl.xz",
            "--task",
            "lean",
            "--epochs",
            1,
        ),
    )
    assert result.exit_code == 0, result.stderr
    assert "stance_macro_f1" in json.loads(result.stdout)["encoder"]["student"]

    # The model directory is self-contained.
    monkeypatch.delattr(encoder, "ensure_checkpoint")
    predictor = Predictor.load(tmp_path / "model", CPU)
    assert "Trade and tariffs" in predictor.components.resources.topics
    [prediction] = predictor([kcdwatch.ArticleText("", SIDES["right"])])
    assert prediction.label == "right"
    assert 0 <= prediction.opinion <= 1
    assert np.linalg.norm(prediction.embedding) == pytest.approx(1)
