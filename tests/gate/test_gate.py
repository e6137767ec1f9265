import pytest
import torch
from safetensors.torch import save

from kcdwatch.model.gate import (
    MAX_INPUT_WORDS,
    PoliticsGate,
    hash_stems,
    pool_vectors,
    truncate_paragraphs,
)


@pytest.fixture
def gate():
    torch.manual_seed(0)
    gate = PoliticsGate(8)
    gate.rarity.uniform_(1, 5)
    gate.stem_weights.normal_()
    return gate


def test_truncation_includes_paragraph_that_reaches_max_words():
    texts = ["a b", "c d e", "f"]
    lengths = [len(truncate_paragraphs(texts, max_words)) for max_words in (1, 2, 3, 5, 6, 99)]
    assert lengths == [1, 1, 2, 2, 3, 3]


def test_pooling_weight_is_square_root_of_text_length():
    vectors = torch.tensor([[4.0, 0.0], [0.0, 4.0], [9.0, 9.0]])
    assert pool_vectors(vectors, ["a", "a" * 9]).tolist() == [1.0, 3.0]


def test_inflections_share_a_stem():
    buckets, frequencies = hash_stems(["The Legislator's", "legislature, 2024"])
    assert len(buckets) == 3
    assert frequencies.tolist() == pytest.approx([1, 1.6931, 1], abs=1e-4)


def test_logit_is_invariant_to_repetition(gate):
    vectors, texts = torch.randn(2, 8), ["Senate passes budget", "Voters were not pleased"]
    logit = gate(vectors, texts)
    assert logit.shape == ()
    assert gate(vectors.repeat(20, 1), texts * 20).item() == pytest.approx(logit.item(), abs=1e-5)


def test_text_after_max_input_words_is_ignored(gate):
    vectors, texts = torch.randn(2, 8), ["word " * MAX_INPUT_WORDS, "Senate passes budget"]
    assert gate(vectors, texts) == gate(vectors[:1], texts[:1])
    assert gate(vectors.flip(0), texts[::-1]) != gate(vectors[:1], texts[:1])


@pytest.mark.parametrize("texts", [[], [""], ["2024 – 25"], ["политика"]])
def test_text_without_stems_has_finite_logit(gate, texts):
    assert gate(torch.randn(len(texts), 8), texts).isfinite()


def test_state_dict_is_under_one_megabyte():
    assert len(save(PoliticsGate(768).state_dict())) < 1_000_000
