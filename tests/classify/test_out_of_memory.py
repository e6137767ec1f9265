import errno
import os

import pytest
import torch

from kcdwatch.jobs.prediction_pool import predict_chunk, select_storable_results
from kcdwatch.types import ArticleText, NotPolitical

TEXTS = {1: ArticleText("Small", ("Text.",)), 2: ArticleText("Large", ("Text.",))}


def classify_with_failure(fail):
    def predict(texts):
        return [fail() if text.title == "Large" else NotPolitical(-1.0) for text in texts]

    results = select_storable_results(predict_chunk(predict, TEXTS))
    return {article_id: result.status for article_id, result in results.items()}


def test_cpu_allocation_failure_leaves_article_pending():
    assert classify_with_failure(lambda: torch.empty(2**60, dtype=torch.uint8)) == {
        1: "not_political"
    }


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (MemoryError(), None),
        (RuntimeError("std::bad_alloc"), None),
        (RuntimeError("could not create a primitive"), None),
        (RuntimeError("MPS backend out of memory"), None),
        (OSError(errno.ENOMEM, os.strerror(errno.ENOMEM)), None),
        (RuntimeError("shape mismatch"), "model_error"),
    ],
)
def test_only_other_errors_are_model_errors(error, status):
    def raise_error():
        raise error

    assert classify_with_failure(raise_error).get(2) == status
