"""Encoder tests with a tiny random RoBERTa whose window is 16 tokens."""

from functools import partial

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import RobertaConfig, RobertaForMaskedLM

from kcdwatch.model.batching import BATCH_TOKENS, batch_by_length
from kcdwatch.model.encoder import Encoder
from kcdwatch.model.roberta import Roberta

WORDS = ["<s>", "<pad>", "</s>", "<unk>", *(f"w{number}" for number in range(96))]
WINDOW_SIZE = 16

assert_close = partial(torch.testing.assert_close, atol=1e-4, rtol=1e-4)


@pytest.fixture(scope="module")
def reference_model():
    """The Transformers implementation, with one more layer than the encoder loads."""
    torch.manual_seed(0)
    config = RobertaConfig(
        vocab_size=len(WORDS),
        hidden_size=16,
        num_hidden_layers=3,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=WINDOW_SIZE + 4,
        type_vocab_size=1,
    )
    model = RobertaForMaskedLM(config).eval().requires_grad_(False)
    for parameter in model.parameters():
        parameter.add_(0.3 * torch.randn_like(parameter))
    return model


@pytest.fixture(scope="module")
def encoder(reference_model, tmp_path_factory):
    tokenizer = Tokenizer(
        models.WordLevel({word: index for index, word in enumerate(WORDS)}, "<unk>")
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.add_special_tokens(WORDS[:4])
    reference_model.save_pretrained(directory := tmp_path_factory.mktemp("roberta"))
    return Encoder(Roberta.load(directory, 2), tokenizer, torch.device("cpu"), torch.float32)


def make_text(ids):
    return " ".join(WORDS[index] for index in ids)


@pytest.fixture
def get_token_vectors(reference_model):
    def get_second_layer_output(ids):
        return reference_model(
            torch.tensor([[0, *ids, 2]]), output_hidden_states=True
        ).hidden_states[2][0]

    return get_second_layer_output


@pytest.mark.parametrize("length", [0, 1, 5, WINDOW_SIZE])
def test_text_vector_is_mean_of_token_vectors(encoder, get_token_vectors, length):
    ids = range(4, 4 + length)
    assert_close(encoder([make_text(ids)])[0], get_token_vectors(ids).mean(0))


def test_long_text_is_averaged_over_equal_windows(encoder, get_token_vectors):
    windows = [range(4, 17), range(17, 30), range(30, 44)]
    expected = torch.cat([get_token_vectors(window) for window in windows]).mean(0)
    assert_close(encoder([make_text(range(4, 44))])[0], expected)


@pytest.mark.parametrize("length", [WINDOW_SIZE + 1, 2 * WINDOW_SIZE, 5 * WINDOW_SIZE + 3])
def test_every_token_of_long_text_affects_vector(encoder, length):
    ids = list(range(4, 4 + length))
    perturbed_texts = [make_text([*ids[:index], 99, *ids[index + 1 :]]) for index in range(length)]
    unperturbed, *perturbed = encoder([make_text(ids), *perturbed_texts])
    assert min((vector - unperturbed).norm() for vector in perturbed) > 1e-3


def test_vector_is_independent_of_batch(encoder, monkeypatch):
    monkeypatch.setitem(BATCH_TOKENS, "cpu", 50)
    texts = [make_text(range(4 + length, 4 + 2 * length)) for length in (3, 40, 0, 16, 1, 17, 9)]
    assert_close(encoder(texts), torch.cat([encoder([text]) for text in texts]))


def test_special_tokens_are_encoded_as_text(encoder, get_token_vectors):
    # The tokenizer splits "<s>" into three unknown tokens.
    assert_close(encoder(["w0 <s>"])[0], get_token_vectors([4, 3, 3, 3]).mean(0))


def test_batch_by_length_respects_max_tokens():
    assert list(batch_by_length([3, 12, 5, 5, 2, 3], max_tokens=10)) == [[1], [2, 3], [0, 5, 4]]
