"""What the encoder is trained toward, from labels or from other models, and the loss."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import batched

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.functional import normalize, one_hot

from kcdwatch.model import encoder_outputs as columns
from kcdwatch.model.modernbert import ModernBert
from kcdwatch.training.data.slant_labels import SIDE_EXPONENT
from kcdwatch.training.encoder.batches import TOKENIZER_BATCH_SIZE, PackedBatch, TokenizedCorpus
from kcdwatch.training.encoder.passage import LabelledSpan, Passage, TokenTask

TOKEN_TASKS: dict[TokenTask, slice] = {
    "stance": columns.STANCE,
    "sentiment": columns.SENTIMENT,
    "phrase": columns.PHRASE,
    "entity": columns.ENTITY,
}
TOKEN_TASK_WEIGHTS = {"stance": 0.5, "sentiment": 0.1, "phrase": 1.5, "entity": 0.5}
# Of side, strength and opinion.
PASSAGE_SCORE_WEIGHTS = (1.0, 0.4, 0.3)
# Of the paragraph's own slant, and of its share of those three.
PARAGRAPH_SCORE_WEIGHTS = (1.5, 0.5, 0.2, 0.15)
FRAMING_WEIGHT = 0.4
TOKEN_FRAMING_WEIGHT = 0.4
SEMANTIC_WEIGHT = 0.6
# The teacher's stance on a token without a capital letter counts this much: few are mentions.
LOWERCASE_STANCE_WEIGHT = 0.05
PCA_SAMPLE_PASSAGES = 10_000


@dataclass(frozen=True)
class Targets:
    """NaN marks a missing score. A token's row is a distribution times its weight, or zero."""

    passage_scores: Tensor  # [passages, 3]
    passage_weights: Tensor  # [passages]
    paragraph_scores: Tensor  # [paragraphs, 4]
    tokens: Mapping[TokenTask, Tensor]  # [tokens, classes] each
    framing: Tensor | None = None  # [tokens, components]
    semantic: Tensor | None = None  # [paragraphs, dimensions], zero where missing


def compress_side(side: float) -> float:
    return float(np.sign(side) * abs(side) ** SIDE_EXPONENT)


def compute_losses(outputs: Tensor, batch: PackedBatch, targets: Targets) -> dict[str, Tensor]:
    """Return each weighted term of the loss. `outputs` is [real tokens, OUTPUT_SIZE]."""
    vectors = batch.pool_tokens(outputs[:, : columns.VECTOR_SIZE])
    scores = vectors[:, columns.SCORES]
    losses = {
        "passage": _compute_score_loss(
            batch.pool_paragraphs(scores[:, columns.SIDE :]),
            targets.passage_scores[batch.passage_indices],
            targets.passage_weights[batch.passage_indices, None],
            PASSAGE_SCORE_WEIGHTS,
        ),
        "paragraph": _compute_score_loss(
            scores, targets.paragraph_scores[batch.paragraph_indices], 1.0, PARAGRAPH_SCORE_WEIGHTS
        ),
    }
    for task, distributions in targets.tokens.items():
        expected = distributions[batch.token_indices].float()
        cross_entropy = -(expected * outputs[:, TOKEN_TASKS[task]].log_softmax(1)).sum()
        losses[task] = TOKEN_TASK_WEIGHTS[task] * cross_entropy / expected.sum().clamp(min=1)
    if targets.framing is not None:
        expected = targets.framing[batch.token_indices].float()
        errors = outputs[:, columns.FRAMING] - expected
        losses["framing"] = FRAMING_WEIGHT * batch.pool_tokens(errors).square().mean()
        losses["token_framing"] = TOKEN_FRAMING_WEIGHT * errors.square().mean() / expected.var()
    if targets.semantic is not None:
        expected = targets.semantic[batch.paragraph_indices].float()
        has_target = expected.any(1)
        errors = (vectors[:, columns.SEMANTIC] - expected).square().mean(1) * has_target
        losses["semantic"] = SEMANTIC_WEIGHT * errors.sum() / has_target.sum().clamp(min=1)
    return losses


def _compute_score_loss(
    scores: Tensor, expected: Tensor, row_weights: Tensor | float, column_weights: tuple[float, ...]
) -> Tensor:
    weights = expected.isfinite() * row_weights
    errors = ((scores - expected.nan_to_num()).square() * weights).sum(0)
    means = errors / weights.sum(0).clamp(min=1e-6)
    return torch.stack([w * mean for w, mean in zip(column_weights, means, strict=True)]).sum()


def find_span_tokens(offsets: np.ndarray, span: LabelledSpan) -> np.ndarray:
    """Return the positions, counting [CLS], of the tokens whose `offsets` overlap `span`."""
    offsets = offsets[: columns.MAX_SEQUENCE_TOKENS - 2]
    return 1 + np.flatnonzero((offsets[:, 1] > span.start) & (offsets[:, 0] < span.end))


def build_label_targets(
    passages: Sequence[Passage], corpus: TokenizedCorpus, tokenizer: Tokenizer
) -> Targets:
    """Return the targets that the labels of `passages`, whose text is `corpus`, give."""
    passage_scores = np.full((len(passages), 3), np.nan, np.float32)
    paragraph_scores = np.full((len(corpus.paragraph_lengths), 4), np.nan, np.float32)
    spans: dict[tuple[int, str], list[LabelledSpan]] = {}
    for index, passage in enumerate(passages):
        first = corpus.paragraph_offsets[index]
        if passage.slant:
            side, opinion, marks = passage.slant
            passage_scores[index] = compress_side(side), abs(compress_side(side)), opinion
            paragraph_scores[first : first + len(marks), columns.PARAGRAPH_SLANT] = marks
        for span in passage.spans:
            key = first + span.paragraph_index, passage.paragraphs[span.paragraph_index]
            spans.setdefault(key, []).append(span)
    labels = {task: np.full(len(corpus.token_ids), -1, np.int8) for task in TOKEN_TASKS}
    for keys in batched(spans, TOKENIZER_BATCH_SIZE):
        encodings = tokenizer.encode_batch([text for _, text in keys], add_special_tokens=False)
        for key, encoding in zip(keys, encodings, strict=True):
            offsets, first = np.array(encoding.offsets).reshape(-1, 2), corpus.token_offsets[key[0]]
            for span in spans[key]:
                labels[span.task][first + find_span_tokens(offsets, span)] = span.label

    def encode_labels(task: TokenTask) -> Tensor:
        class_count = TOKEN_TASKS[task].stop - TOKEN_TASKS[task].start
        shifted = torch.from_numpy(labels[task]).to(corpus.device).long() + 1
        return one_hot(shifted, class_count + 1)[:, 1:].half()

    return Targets(
        passage_scores=torch.from_numpy(passage_scores).to(corpus.device),
        passage_weights=torch.tensor([p.weight for p in passages], device=corpus.device),
        paragraph_scores=torch.from_numpy(paragraph_scores).to(corpus.device),
        tokens={task: encode_labels(task) for task in TOKEN_TASKS},
    )


@torch.no_grad()
def compute_teacher_targets(
    teacher: ModernBert,
    corpus: TokenizedCorpus,
    passage_indices: np.ndarray,
    labels: Targets,
    tokenizer: Tokenizer,
    batch_tokens: int,
) -> Targets:
    """Return `teacher`'s outputs on those passages, and the entity targets of `labels`."""
    teacher.eval()
    sample = np.random.default_rng(0).permutation(passage_indices)[:PCA_SAMPLE_PASSAGES]
    batches = corpus.iter_batches(sample, batch_tokens, with_context=True)
    vectors = torch.cat([batch.pool_tokens(batch.encode(teacher)) for batch in batches])
    mean, std = vectors.mean(0), vectors.std(0)
    variances, axes = _find_components(vectors / std, columns.FRAMING)
    # Half whitened, so that the leading components still count most. The mean variance is 1.
    axes = axes / std[:, None] * variances**-0.25 / variances.sqrt().mean().sqrt()

    pieces = tokenizer.decode_batch([[index] for index in range(teacher.config.vocab_size)])
    is_capitalized = torch.tensor([piece.strip()[:1].isupper() for piece in pieces]).to(mean.device)
    passage_scores = torch.full_like(labels.passage_scores, torch.nan)
    paragraph_scores = torch.full_like(labels.paragraph_scores, torch.nan)
    tokens = {task: labels.tokens[task].clone() for task in TOKEN_TASKS}
    framing = mean.new_zeros(len(corpus.token_ids), axes.shape[1], dtype=torch.half)
    for batch in corpus.iter_batches(passage_indices, batch_tokens, with_context=True):
        hidden_states, rows = batch.encode(teacher), batch.token_indices
        outputs = teacher.head(hidden_states)
        scores = batch.pool_tokens(outputs[:, columns.SCORES])
        paragraph_scores[batch.paragraph_indices] = scores
        passage_scores[batch.passage_indices] = batch.pool_paragraphs(scores[:, columns.SIDE :])
        framing[rows] = ((hidden_states - mean) @ axes).half()
        for task in ("stance", "sentiment", "phrase"):
            tokens[task][rows] = outputs[:, TOKEN_TASKS[task]].softmax(1).half()
        is_mention = is_capitalized[corpus.token_ids[rows]] | labels.tokens["stance"][rows].any(1)
        tokens["stance"][rows] *= torch.where(is_mention, 1.0, LOWERCASE_STANCE_WEIGHT)[:, None]
    return replace(
        labels,
        passage_scores=passage_scores,
        passage_weights=torch.ones_like(labels.passage_weights),
        paragraph_scores=paragraph_scores,
        tokens=tokens,
        framing=framing,
    )


@torch.no_grad()
def compute_semantic_targets(
    model: ModernBert, corpus: TokenizedCorpus, passage_indices: np.ndarray, batch_tokens: int
) -> Tensor:
    """Return the principal components of the pretrained `model`'s embedding of each paragraph."""
    embeddings, rows = [], []
    for batch in corpus.iter_batches(passage_indices, batch_tokens, with_context=False):
        cls_positions = batch.boundaries[: len(batch.paragraph_indices)]
        embeddings.append(normalize(batch.encode(model.eval())[cls_positions]))
        rows.append(batch.paragraph_indices)
    vectors = torch.cat(embeddings)
    axes = _find_components(vectors, columns.SEMANTIC)[1]
    targets = vectors.new_zeros(len(corpus.paragraph_lengths), axes.shape[1], dtype=torch.half)
    # Each row has a mean square of 1.
    components = normalize((vectors - vectors.mean(0)) @ axes) * axes.shape[1] ** 0.5
    targets[torch.cat(rows)] = components.half()
    return targets


def _find_components(vectors: Tensor, output_columns: slice) -> tuple[Tensor, Tensor]:
    """Return the variances and axes of one principal component per column, largest first."""
    variances, axes = torch.linalg.eigh(vectors.T.cov().cpu().double())
    count = output_columns.stop - output_columns.start
    return variances.flip(0)[:count].clamp(min=1e-9).to(vectors), axes.flip(1)[:, :count].to(
        vectors
    )
