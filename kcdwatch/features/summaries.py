"""What the trained encoder's outputs say about an article, besides its graph."""

from collections.abc import Iterator

from torch import Tensor
from torch.nn.functional import normalize

from kcdwatch.features.annotations import NodeAnnotations
from kcdwatch.features.masking import locate_in_original
from kcdwatch.model.encoder_outputs import MAX_OPINION, OPINION, SEMANTIC
from kcdwatch.model.gate import pool_vectors, truncate_paragraphs
from kcdwatch.types import ArticleText, Phrase, Span

# The opening says which event an article is about. Later paragraphs give background.
EMBEDDING_WORDS = 200


def compute_opinion(vectors: Tensor) -> float:
    """Return the article's opinion from 0 to 1. `vectors` has the encoder's row for each node."""
    return min(1.0, max(0.0, vectors[:, OPINION].mean().item() / MAX_OPINION))


def compute_embedding(vectors: Tensor, texts: list[str]) -> tuple[float, ...]:
    opening = truncate_paragraphs(texts, EMBEDDING_WORDS)
    pooled = pool_vectors(normalize(vectors[: len(opening), SEMANTIC]), opening)
    return tuple(normalize(pooled, dim=0).tolist())


def get_original_text(article: ArticleText, span: Span) -> str:
    """Return the stored text of `span`, before masking."""
    paragraph = article.paragraphs[span.paragraph - 1] if span.paragraph else article.title
    return paragraph[span.start : span.end]


def iter_phrases(article: ArticleText, span: Span, node: NodeAnnotations) -> Iterator[Phrase]:
    for start, end, slant in node.find_phrases():
        if location := locate_in_original(get_original_text(article, span), span.text, start, end):
            yield Phrase(span.start + location[0], span.start + location[1], slant)
