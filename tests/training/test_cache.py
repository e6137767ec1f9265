import torch

from kcdwatch.training.cache import Cache


def test_each_text_is_computed_once_across_runs(tmp_path):
    computed_texts = []

    def compute_lengths(texts):
        computed_texts.extend(texts)
        return torch.tensor([[float(len(text))] for text in texts])

    Cache(tmp_path).memoize_per_text("lengths", "one", compute_lengths)(["a", "bb", "a"])
    lengths = Cache(tmp_path).memoize_per_text("lengths", "one", compute_lengths)(
        ["ccc", "bb", "a"]
    )
    assert lengths.flatten().tolist() == [3, 2, 1]
    assert computed_texts == ["a", "bb", "ccc"]
    Cache(tmp_path).memoize_per_text("lengths", "another encoder", compute_lengths)(["a"])
    assert computed_texts[3:] == ["a"]
