"""Label names with a pretrained named-entity recognizer, which the student then imitates."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch
from tokenizers import Encoding

from kcdwatch.model.encoder_outputs import ENTITY_TYPES, MAX_SEQUENCE_TOKENS
from kcdwatch.training.encoder.passage import LabelledSpan, Passage

BATCH_SIZE = {"cuda": 256}
DEFAULT_BATCH_SIZE = 8

# Start, end, and index in ENTITY_TYPES.
EntitySpan = tuple[int, int, int]


@torch.no_grad()
def recognize_entities(
    texts: Sequence[str], checkpoint_directory: Path, device: torch.device
) -> list[list[EntitySpan]]:
    """Return each text's words that are part of a name, after a span of "O" over all of it."""
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    dtype = torch.bfloat16 if device.type == "cuda" else torch.float32
    model = AutoModelForTokenClassification.from_pretrained(checkpoint_directory, dtype=dtype)
    model.to(device).eval()
    tokenizer = AutoTokenizer.from_pretrained(checkpoint_directory).backend_tokenizer
    tokenizer.enable_padding(pad_to_multiple_of=16)
    tokenizer.enable_truncation(MAX_SEQUENCE_TOKENS)
    # "B-PER" and "I-PER" both become "PER".
    tags = [model.config.id2label[index] for index in range(model.config.num_labels)]
    types = torch.tensor([ENTITY_TYPES.index(tag.split("-")[-1]) for tag in tags], device=device)
    order = sorted(range(len(texts)), key=lambda index: len(texts[index]))
    batch_size = BATCH_SIZE.get(device.type, DEFAULT_BATCH_SIZE)
    spans: list[list[EntitySpan]] = [[] for _ in texts]
    for start in range(0, len(order), batch_size):
        indices = order[start : start + batch_size]
        encodings = tokenizer.encode_batch([texts[index] for index in indices])
        token_ids = torch.tensor([encoding.ids for encoding in encodings], device=device)
        logits = model(token_ids, attention_mask=token_ids != model.config.pad_token_id).logits
        predictions = types[logits.argmax(2)].tolist()
        for index, encoding, token_types in zip(indices, encodings, predictions, strict=True):
            spans[index] = list(_iter_word_spans(encoding, token_types))
    return spans


def _iter_word_spans(encoding: Encoding, token_types: Sequence[int]) -> Iterator[EntitySpan]:
    """A word has the type of its first token."""
    yield 0, max(end for _, end in encoding.offsets), 0
    word_ids = encoding.word_ids
    for position, entity_type in enumerate(token_types):
        word_id = word_ids[position]
        is_first_token = entity_type and word_id != word_ids[position - 1]
        if is_first_token and word_id is not None and (span := encoding.word_to_chars(word_id)):
            yield *span, entity_type


def add_entity_spans(passage: Passage, entities: Iterator[Sequence[EntitySpan]]) -> Passage:
    """Take one item of `entities` for each of `passage`'s paragraphs."""
    spans = [
        LabelledSpan("entity", index, *span)
        for index in range(len(passage.paragraphs))
        for span in next(entities)
    ]
    return passage._replace(spans=(*passage.spans, *spans))
