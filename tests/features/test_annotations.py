import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Regex, Tokenizer, models, pre_tokenizers

from kcdwatch.features.annotations import NodeAnnotations
from kcdwatch.features.masking import locate_in_original, mask_publisher
from kcdwatch.model import encoder_outputs as columns


def annotate_text(text, token_types):
    """Split `text` into tokens of at most three characters, with their leading space."""
    tokenizer = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r" ?(?:\w{1,3}|\W)"), "isolated")
    encoding = tokenizer.encode(text)
    logits = np.zeros((len(encoding), columns.OUTPUT_SIZE))
    for row, entity_type in zip(logits, token_types, strict=False):
        row[columns.ENTITY.start + entity_type] = 1
    return NodeAnnotations(text, encoding, logits[:, columns.VECTOR_SIZE :])


def test_names_cover_whole_words():
    # The tokens are "Ask", " Net", "any", "ahu", ",", " not", " Ham" and "as".
    node = annotate_text("Ask Netanyahu, not Hamas", [0, 0, 1, 0, 0, 0, 2, 1])
    names = [(node.text[start:end], entity_type) for start, end, entity_type in node.find_names()]
    assert names == [("Netanyahu", "PER"), ("Hamas", "ORG")]


@given(st.text("ab ,", max_size=30), st.lists(st.integers(0, 2)))
def test_names_are_ordered_and_disjoint(text, token_types):
    names = annotate_text(text, token_types).find_names()
    bounds = [position for start, end, _ in names for position in (start, end)]
    assert bounds == sorted(bounds)
    assert all(text[start:end][:1].isalpha() for start, end, _ in names)


@pytest.mark.parametrize(("piece", "expected"), [("O'Neill", "O’Neill"), ("the press", None)])
def test_masked_text_is_located_in_the_original(piece, expected):
    original = "WASHINGTON (AP) — O’Neill told Fox News that O’Neill agreed."
    masked = mask_publisher(original)
    start = masked.rindex(piece)
    location = locate_in_original(original, masked, start, start + len(piece))
    assert location == (expected and (45, 45 + len(expected)))
