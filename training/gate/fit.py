"""Train the politics gate, and evaluate it on held-out sources."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

import torch
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, dropout

from kcdwatch.features.spans import extract_spans
from kcdwatch.ingest.validation import MIN_WORDS
from kcdwatch.model.gate import (
    BUCKET_COUNT,
    MAX_INPUT_WORDS,
    PoliticsGate,
    hash_stems,
    pool_vectors,
    truncate_paragraphs,
)
from kcdwatch.training.gate.examples import GateExample

# Each article is truncated to each of these word counts.
TRUNCATION_WORDS = {"whole": MAX_INPUT_WORDS, "first_250": 250, "first_90": 90}
# Topic labels are numerous, easy and noisy. Each model-written article adds a new subject.
ORIGIN_WEIGHTS = {"topic": 0.4, "recent": 0.3, "written": 2.0}
# Classes are balanced within each word-count bin, so that length does not predict the label.
LENGTH_BIN_EDGES = (70, 180, 400)
# The threshold rejects this fraction of the model-labelled political articles (hard cases).
TARGET_FALSE_DECLINE_RATE = 0.025
# With fewer such articles the rate cannot be estimated, and the threshold is logit 0.
MIN_THRESHOLD_EXAMPLES = 200
TEST_SOURCE_MODULUS = 4
FOLD_COUNT = 5
EPOCHS = 10
BATCH_SIZE = 128
DROPOUT = 0.3


@dataclass(frozen=True, slots=True)
class TruncatedExample:
    """The gate's input features for one article at one truncation length."""

    example: GateExample
    truncation: str
    word_count: int
    vector: Tensor
    stems: tuple[Tensor, Tensor]

    @property
    def is_representative(self) -> bool:
        """True for a real article that is long enough for `classify` to receive."""
        return self.example.origin != "written" and self.word_count >= MIN_WORDS


def fit_gate(
    gate_examples: Sequence[GateExample],
    encode_texts: Callable[[Sequence[str]], Tensor],
    seed: int,
) -> tuple[dict[str, Tensor], dict[str, float]]:
    """Return the state dict of a gate trained on all examples, and held-out decline rates.

    "validation" rates are cross-validated by source and determine the threshold. "test" rates are
    for real articles from sources excluded from that cross-validation.
    """
    examples = list(truncate_examples(gate_examples, encode_texts))
    test_examples = [example for example in examples if _is_test_example(example.example)]
    training_examples = [example for example in examples if not _is_test_example(example.example)]
    validation_scores = _cross_validate(training_examples, seed)
    threshold = choose_threshold(validation_scores)
    metrics = {
        **compute_decline_rates("validation", validation_scores, threshold),
        **compute_decline_rates(
            "test", _score_examples(_train_gate(training_examples, seed), test_examples), threshold
        ),
    }
    gate = _train_gate(examples, seed)
    gate.offset -= threshold
    return dict(gate.state_dict()), metrics


def truncate_examples(
    gate_examples: Sequence[GateExample], encode_texts: Callable[[Sequence[str]], Tensor]
) -> Iterator[TruncatedExample]:
    truncated_texts = [
        truncate_paragraphs([span.text for span in extract_spans(gate_example.text)])
        for gate_example in gate_examples
    ]
    rows = encode_texts([text for texts in truncated_texts for text in texts])
    for gate_example, whole_texts, vectors in zip(
        gate_examples, truncated_texts, rows.split(list(map(len, truncated_texts))), strict=True
    ):
        for truncation, max_words in TRUNCATION_WORDS.items():
            texts = truncate_paragraphs(whole_texts, max_words)
            word_count = len(" ".join(texts).split())
            yield TruncatedExample(
                gate_example,
                truncation,
                word_count,
                pool_vectors(vectors, texts),
                hash_stems(texts),
            )


def _is_test_example(gate_example: GateExample) -> bool:
    return (
        gate_example.origin != "written"
        and crc32(gate_example.source.encode()) % TEST_SOURCE_MODULUS == 0
    )


def _cross_validate(
    examples: Sequence[TruncatedExample], seed: int
) -> list[tuple[TruncatedExample, float]]:
    folds = [
        crc32(example.example.source.encode()) // TEST_SOURCE_MODULUS % FOLD_COUNT
        for example in examples
    ]
    scores = []
    for fold in range(FOLD_COUNT):
        gate = _train_gate(
            [
                example
                for example, example_fold in zip(examples, folds, strict=True)
                if example_fold != fold
            ],
            seed,
        )
        scores += _score_examples(
            gate,
            [
                example
                for example, example_fold in zip(examples, folds, strict=True)
                if example_fold == fold
            ],
        )
    return scores


@torch.no_grad()
def _score_examples(
    gate: PoliticsGate, examples: Sequence[TruncatedExample]
) -> list[tuple[TruncatedExample, float]]:
    return [
        (example, gate.compute_logit(example.vector, *example.stems).item()) for example in examples
    ]


def choose_threshold(scores: Sequence[tuple[TruncatedExample, float]]) -> float:
    political_scores = [
        score
        for example, score in scores
        if example.is_representative
        and example.example.political
        and example.example.origin not in ("topic", "recent")
    ]
    if len(political_scores) < MIN_THRESHOLD_EXAMPLES * len(TRUNCATION_WORDS):
        return 0.0
    return torch.tensor(political_scores).quantile(TARGET_FALSE_DECLINE_RATE).item()


def compute_decline_rates(
    split_name: str, scores: Sequence[tuple[TruncatedExample, float]], threshold: float
) -> dict[str, float]:
    """Return the article count and the declined fraction of each non-empty group."""
    totals: Counter[str] = Counter()
    declined_counts: Counter[str] = Counter()
    for example, score in scores:
        gate_example = example.example
        groups = ["real", gate_example.origin] if example.is_representative else []
        groups += (
            [gate_example.side]
            if example.is_representative and gate_example.side and gate_example.political
            else []
        )
        groups += (
            ["written"]
            if gate_example.origin == "written" and example.truncation == "whole"
            else []
        )
        for group in groups:
            label = "political" if gate_example.political else "other"
            key = f"{split_name}.{label}.{group}.{example.truncation}"
            totals[key] += 1
            declined_counts[key] += score <= threshold
    return {
        f"{key}.{name}": value
        for key, total in sorted(totals.items())
        for name, value in (
            ("articles", total),
            ("declined", round(declined_counts[key] / total, 4)),
        )
    }


def compute_sample_weights(examples: Sequence[TruncatedExample]) -> Tensor:
    """Return weights with mean 1 that balance the classes within each length bin."""
    weights = torch.tensor(
        [ORIGIN_WEIGHTS.get(example.example.origin, 1.0) for example in examples]
    )
    length_bins = torch.bucketize(
        torch.tensor([example.word_count for example in examples]), torch.tensor(LENGTH_BIN_EDGES)
    )
    political = torch.tensor([int(example.example.political) for example in examples])
    totals = torch.zeros(len(LENGTH_BIN_EDGES) + 1, 2)
    totals.index_put_((length_bins, political), weights, accumulate=True)
    weights *= totals.prod(1).sqrt()[length_bins] / totals[length_bins, political]
    return weights / weights.mean()


def _train_gate(examples: Sequence[TruncatedExample], seed: int) -> PoliticsGate:
    """Train the MLP and the linear model separately, so that each works on its own."""
    torch.manual_seed(seed)
    vectors = torch.stack([example.vector for example in examples])
    targets = torch.tensor([float(example.example.political) for example in examples])
    gate, weights = PoliticsGate(vectors.shape[1]), compute_sample_weights(examples)
    _fit_stems(gate, examples, targets, weights)
    optimiser = torch.optim.AdamW(gate.parameters(), weight_decay=0.1)
    step_count = EPOCHS * -(-len(examples) // BATCH_SIZE)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, total_steps=step_count)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(examples)).split(BATCH_SIZE):
            optimiser.zero_grad()
            logits = gate.output(dropout(gate.hidden(dropout(vectors[batch], DROPOUT)), DROPOUT))
            binary_cross_entropy_with_logits(
                logits[:, 0], targets[batch], weights[batch]
            ).backward()
            optimiser.step()
            scheduler.step()
    return gate


def _fit_stems(
    gate: PoliticsGate, examples: Sequence[TruncatedExample], targets: Tensor, weights: Tensor
) -> None:
    article_buckets = [example.stems[0] for example in examples if example.truncation == "whole"]
    document_counts = torch.cat(article_buckets).bincount(minlength=BUCKET_COUNT)
    gate.rarity = ((len(article_buckets) / (document_counts + 1)).log() + 1) * (document_counts > 1)
    values = torch.cat([gate.compute_tf_idf(*example.stems) for example in examples])
    columns = [example.stems[0] for example in examples]
    row_offsets = torch.tensor([0, *map(len, columns)]).cumsum(0)
    tf_idf = csr_matrix(
        (values, torch.cat(columns), row_offsets), shape=(len(examples), BUCKET_COUNT)
    )
    model = LogisticRegression(alpha=0.2, tol=1e-3).fit(tf_idf, targets.numpy(), weights.numpy())
    gate.stem_weights = torch.tensor(model.coef_[0], dtype=torch.float)
    gate.offset = torch.tensor(model.intercept_[0], dtype=torch.float)
