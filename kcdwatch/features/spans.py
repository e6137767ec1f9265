"""Split an article into the spans that become paragraph nodes."""

from dataclasses import replace

from kcdwatch.features.masking import mask_publisher
from kcdwatch.paragraphs.split import find_sentence_spans
from kcdwatch.types import ArticleText, Span

# An article with fewer paragraphs is split into sentences instead (the paper's appendix A).
MIN_PARAGRAPHS = 3


def extract_spans(text: ArticleText, masked: bool = True) -> list[Span]:
    """Return the spans of `text`. Offsets refer to the stored paragraph, even if `masked`."""
    spans = [Span(0, 0, len(text.title), text.title)] if text.title else []
    split_sentences = len(text.paragraphs) < MIN_PARAGRAPHS
    for number, paragraph in enumerate(text.paragraphs, start=1):
        offsets = find_sentence_spans(paragraph) if split_sentences else [(0, len(paragraph))]
        spans += [Span(number, start, end, paragraph[start:end]) for start, end in offsets]
    return [replace(span, text=mask_publisher(span.text)) for span in spans] if masked else spans
