"""Detect articles that are not in English."""

from dataclasses import replace

from kcdwatch.types import Article, ArticleState

# Counted in characters, since not every language puts spaces between words.
MIN_TEXT_CHARACTERS = 100
# Common in English prose, and no common word of another language.
_ENGLISH_STOP_WORDS = frozenset(
    ("the", "and", "that", "with", "this", "from", "they", "which", "would", "have", "said", "it")
)
# English news has about twice this fraction of them.
MIN_STOP_WORD_FRACTION = 0.06
# The language identifier reads this much of a text.
SAMPLE_CHARACTERS = 2000


def _is_clearly_english(text: str) -> bool:
    """Check the stop words of the start of `text`, then those of all of it."""
    for sample in (text[:SAMPLE_CHARACTERS], text):
        words = sample.lower().split()
        stop_word_count = sum(map(_ENGLISH_STOP_WORDS.__contains__, words))
        if stop_word_count >= max(5, MIN_STOP_WORD_FRACTION * len(words)):
            return True
    return False


def is_language_doubtful(article: Article) -> bool:
    body = " ".join(article.text.paragraphs)
    return (
        article.state in (ArticleState.STORED, ArticleState.TEASER)
        and len(body) >= MIN_TEXT_CHARACTERS
        and not _is_clearly_english(body)
    )


def check_language(article: Article) -> Article:
    """The identifier takes 100 MB and most of a second to load, so it gets doubtful texts only."""
    if not is_language_doubtful(article):
        return article
    import py3langid

    sample = " ".join(article.text.paragraphs)[:SAMPLE_CHARACTERS]
    if (language := py3langid.classify(sample)[0]) == "en":
        return article
    detail = f"the language seems to be '{language}'"
    return replace(article, state=ArticleState.NOT_ENGLISH, detail=detail)
