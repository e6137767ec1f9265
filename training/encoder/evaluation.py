"""Score an encoder on the development passages, which nothing trains on."""

from collections import defaultdict

import numpy as np
import torch
from sklearn.metrics import f1_score, roc_auc_score
from tokenizers import Tokenizer

from kcdwatch.model import encoder_outputs as columns
from kcdwatch.model.modernbert import ModernBert
from kcdwatch.training.encoder.batches import TokenizedCorpus
from kcdwatch.training.encoder.targets import compress_side, find_span_tokens


@torch.no_grad()
def evaluate_encoder(
    model: ModernBert,
    corpus: TokenizedCorpus,
    tokenizer: Tokenizer,
    batch_tokens: int,
    with_context: bool,
) -> dict[str, float]:
    """Return the AUCs of an article's mean side, its correlation with the labels, and stance F1."""
    indices = np.flatnonzero([passage.is_development for passage in corpus.passages])
    article_sides: dict[str, list[float]] = defaultdict(list)
    ratings = {}
    slants, stances = defaultdict(list), []
    for batch in corpus.iter_batches(indices, batch_tokens, with_context):
        outputs = model.head(batch.encode(model.eval()))
        passage_indices = batch.passage_indices.cpu().numpy()
        sides = batch.pool_tokens(outputs)[:, columns.SIDE].cpu()
        rows = zip(
            passage_indices,
            sides.split(corpus.paragraph_counts[passage_indices].tolist()),
            outputs[:, columns.STANCE]
            .cpu()
            .split(corpus.passage_lengths[passage_indices].tolist()),
            strict=True,
        )
        for index, paragraph_sides, logits in rows:
            passage = corpus.passages[index]
            if passage.rating is not None:
                article_sides[passage.article_id] += paragraph_sides.tolist()
                ratings[passage.article_id] = passage.rating
            if passage.slant:
                pair = compress_side(passage.slant[0]), paragraph_sides.mean().item()
                slants[passage.source].append(pair)
            for span in passage.spans:
                if span.task == "stance":
                    encoding = tokenizer.encode(passage.paragraphs[0], add_special_tokens=False)
                    positions = find_span_tokens(np.array(encoding.offsets), span)
                    stances.append((span.label, logits[positions].mean(0).argmax().item()))
    metrics = {
        f"{source}_label_correlation": np.corrcoef(np.array(pairs).T)[0, 1]
        for source, pairs in slants.items()
    }
    rating_values = np.array(list(ratings.values()))
    means = np.array([np.mean(sides) for sides in article_sides.values()])
    for name, rating in (("left_right_auc", 2), ("left_center_auc", 1)):
        if {0, rating} <= set(rating_values):
            is_compared = np.isin(rating_values, (0, rating))
            metrics[name] = roc_auc_score(rating_values[is_compared] > 0, means[is_compared])
    if stances:
        metrics["stance_macro_f1"] = f1_score(*zip(*stances, strict=True), average="macro")
    return {name: round(float(np.nan_to_num(value)), 4) for name, value in metrics.items()}
