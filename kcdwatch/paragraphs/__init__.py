"""Split and clean the text of pages, imports and training corpora."""

from collections.abc import Iterable

from kcdwatch import limits
from kcdwatch.paragraphs.boilerplate import drop_boilerplate
from kcdwatch.paragraphs.split import normalize_text, split_long_blocks
from kcdwatch.types import ArticleText


def clean_article(title: str, blocks: Iterable[str]) -> ArticleText:
    """Normalize `blocks` and drop boilerplate. The result does not depend on other articles."""
    title = normalize_text(title)[: limits.MAX_TITLE_CHARACTERS]
    lines = [
        line for line in map(normalize_text, blocks) if line and line.casefold() != title.casefold()
    ]
    return ArticleText(title, tuple(drop_boilerplate(split_long_blocks(lines))))
