import random

import pytest

from kcdwatch.training.data.corpora import SEMEVAL_FILE, SEMEVAL_FOLD
from tests.training.samples import generate_paragraphs


@pytest.fixture
def semeval_directory(tmp_path):
    """A data directory with 60 articles in SemEval's format. Odd ids are hyperpartisan."""
    rng, data_directory = random.Random(0), tmp_path / "data"
    (data_directory / "semeval/folds").mkdir(parents=True)
    bodies = (
        "</p><p>".join(generate_paragraphs(rng, ["center", "right"][n % 2])) for n in range(60)
    )
    files = {
        "articles": [f'<article id="{n:07}"><p>{p}</p></article>' for n, p in enumerate(bodies)],
        "ground-truth": [
            f'<article id="{n:07}" hyperpartisan="{["false", "true"][n % 2]}"/>' for n in range(60)
        ],
    }
    for kind, rows in files.items():
        (data_directory / SEMEVAL_FILE.format(kind)).write_text(
            f"<articles>{''.join(rows)}</articles>"
        )
    for fold in range(10):
        ids = range(6 * fold, 6 * fold + 6)
        (data_directory / SEMEVAL_FOLD.format(fold)).write_text("\n".join(map(str, ids)))
    return data_directory
