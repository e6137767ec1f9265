"""Decide from its text whether an article is complete."""

import re
from collections.abc import Sequence

from kcdwatch import limits
from kcdwatch.ingest.paywalls import has_paywall_notice
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.patterns import Rule, RuleSet
from kcdwatch.types import Article, ArticleState, ArticleText

# A fetched text with fewer words is a teaser.
MIN_WORDS = 80
# An imported text is assumed to be complete, but fewer words are too few to classify.
MIN_IMPORTED_WORDS = 25
# From this length, only an explicit paywall notice or "read more" makes a text a teaser.
MAX_TEASER_WORDS = 300
# A paywall notice in a longer text is among this many final blocks.
NOTICE_BLOCK_COUNT = 5
MAX_INTERSTITIAL_CHARACTERS = 5000

_TRUNCATED_ENDING = re.compile(
    r"(?:…|\.\.\.)[\])]?$|\b(?:Read [Mm]ore|Continue [Rr]eading)\W*$|\[(?:…|\.\.\.)\] The post "
)
_INTERSTITIAL = Rule(
    r"""\bwe(?:\ and\ our\ (?:\w+\ )?partners)?\ (?:also\ )?(?:use|store)\ (?:\w+\ ){0,3}cookies
    |\b(?:site|website)\ uses\ cookies|\b(?:accept|reject)\ all\b|\bwe\ value\ your\ privacy
    |\byour\ (?:consent|(?:privacy|cookie)\ (?:choices|settings|preferences))
    |\bmanage\ (?:your\ )?(?:privacy\ |cookie\ )?(?:settings|preferences|options)
    |\bverify\ (?:that\ )?you\ are\ (?:a\ )?human|\benable\ (?:javascript|cookies)
    |\bpersonali[sz]ed\ (?:ads|advertising|content)""",
    keywords="cookie|accept all|reject all|privacy|consent|manage |verify |enable |personali",
)
_INTERSTITIAL_RULES = RuleSet(_INTERSTITIAL)


def count_words(text: ArticleText) -> int:
    return sum(len(paragraph.split()) for paragraph in text.paragraphs)


def is_too_large(blocks: Sequence[str]) -> bool:
    return (
        sum(map(len, blocks)) > limits.MAX_ARTICLE_CHARACTERS or len(blocks) > limits.MAX_PARAGRAPHS
    )


def has_truncated_ending(blocks: Sequence[str]) -> bool:
    return bool(_TRUNCATED_ENDING.search(" ".join(blocks[-2:]).strip()))


def validate_content(
    title: str, blocks: Sequence[str], min_words: int = MIN_WORDS, notices: Sequence[str] = ()
) -> Article:
    """Clean the text and determine its state, except by language. `notices` follow the body."""
    # Checked before cleaning, to refuse quickly, and after it, since it splits unbroken text.
    if is_too_large(blocks) or is_too_large((text := clean_article(title, blocks)).paragraphs):
        detail = (
            f"over {limits.MAX_PARAGRAPHS} paragraphs or {limits.MAX_ARTICLE_CHARACTERS} characters"
        )
        return Article(ArticleState.TOO_LARGE, clean_article(title, []), detail)
    word_count = count_words(text)
    is_short = word_count < MAX_TEASER_WORDS
    lines = [*(blocks if is_short else blocks[-NOTICE_BLOCK_COUNT:]), *notices]
    if has_paywall_notice(lines, explicit_only=not is_short):
        return Article(ArticleState.TEASER, text, "a paywall cuts the text off")
    if _is_interstitial(blocks):
        state, detail = ArticleState.NOT_ARTICLE, "a consent or verification page"
    elif not word_count:
        state, detail = ArticleState.NOT_ARTICLE, "no article text"
    elif word_count < min_words:
        state, detail = ArticleState.TEASER, f"only {word_count} words"
    elif is_short and has_truncated_ending(blocks):
        state, detail = ArticleState.TEASER, "the text breaks off"
    else:
        return Article(ArticleState.STORED, text)
    return Article(state, text, detail, is_provisional=True)


def _is_interstitial(blocks: Sequence[str]) -> bool:
    """Return whether most of the text has phrases about cookies or robots, two or more in all."""
    total_length = sum(map(len, blocks))
    if total_length > MAX_INTERSTITIAL_CHARACTERS:
        return False
    counts = list(map(_INTERSTITIAL_RULES.count_matches, blocks))
    matched_length = sum(len(block) for block, count in zip(blocks, counts, strict=True) if count)
    return sum(counts) >= 2 and 2 * matched_length > total_length
