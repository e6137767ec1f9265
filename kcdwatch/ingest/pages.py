"""Convert a web page, or a feed's copy of one, to an article."""

import re
from dataclasses import replace
from html import unescape
from itertools import islice
from typing import Any

from w3lib.encoding import html_to_unicode

from kcdwatch import limits
from kcdwatch.ingest.blocks import PageBlocks
from kcdwatch.ingest.element_roles import get_name_words
from kcdwatch.ingest.extraction import (
    Body,
    extract_body,
    find_headline,
    trafilatura,
)
from kcdwatch.ingest.language import check_language
from kcdwatch.ingest.metadata import PageMetadata
from kcdwatch.ingest.page_links import find_next_page_url, find_redirect_url
from kcdwatch.ingest.page_types import detect_substitute_page
from kcdwatch.ingest.paywalls import is_ciphertext
from kcdwatch.ingest.title_match import tokenize_words
from kcdwatch.ingest.validation import (
    MAX_TEASER_WORDS,
    MIN_WORDS,
    count_words,
    has_truncated_ending,
    validate_content,
)
from kcdwatch.paragraphs.split import split_blocks
from kcdwatch.types import Article, ArticleState, ArticleText, ParsedPage

# JSON-LD often includes captions, so it replaces the markup's text only if this much longer.
MIN_JSON_LD_RATIO = 1.4
# Or if it continues for this fraction of the markup's words after the markup's last sentence.
MIN_JSON_LD_TAIL_FRACTION = 0.1
# A paywall's notice is among this many blocks after the body.
NOTICE_DISTANCE = 8

_PAYWALL_NAME = re.compile(r"(?:pay|reg) ?wall")
_SCRAMBLED_NAME = re.compile(r"encrypted|obfuscat|scrambl")
_LIVE_TITLE = re.compile(r"\blive(?::| updates| ?blog)|[-–—] live$|as it happened", re.IGNORECASE)
_DEVELOPING_STORY = re.compile(
    r"\b(?:developing|breaking)(?: news)? story\b|\bstory is developing|\bwill be updated\b"
    r"|\bcheck back\b.{0,20}\b(?:updates|more)\b|^more (?:to come|to follow|follows)\b",
    re.IGNORECASE,
)


def read_page(html: bytes | str, url: str | None, title: str = "") -> Article:
    """Parse a saved page, whose links cannot be followed, and check its language."""
    page = parse_page(html, url, title)
    if page.next_page_url and page.article.state is ArticleState.STORED:
        return replace(page.article, state=ArticleState.TEASER, detail="the first of several pages")
    if page.article.state is ArticleState.PENDING_RETRY:
        return replace(page.article, state=ArticleState.NOT_ARTICLE)
    return check_language(page.article)


def parse_page(
    html: bytes | str, url: str | None, feed_title: str, charset: str = "", page_number: int = 1
) -> ParsedPage:
    """Parse without the language check, so that not every worker loads the identifier.

    `feed_title` takes precedence over the page's title, which often includes the outlet's name.
    `charset` is from the Content-Type header.
    """
    no_text = ArticleText(feed_title)
    if html[:5] == b"%PDF-":
        return ParsedPage(Article(ArticleState.NOT_ARTICLE, no_text, "a PDF file", url))
    html = _decode_html(html, charset) if isinstance(html, bytes) else html
    if html.count("<") > limits.MAX_PAGE_TAGS:
        detail = f"over {limits.MAX_PAGE_TAGS} tags"
        return ParsedPage(Article(ArticleState.TOO_LARGE, no_text, detail, url))
    tree = trafilatura.load_html(html, limits.MAX_PAGE_BYTES) if html.strip() else None
    if tree is None:
        article = Article(ArticleState.NOT_ARTICLE, no_text, "not a web page", url)
        return ParsedPage(replace(article, is_provisional=True))
    metadata = PageMetadata(tree, url)
    metadata.url = url or metadata.get_own_url()
    page = PageBlocks(tree, url, metadata.get_own_url())
    titles = [metadata.meta.get("og:title", ""), " ".join(tree.findtext(".//title", "").split())]
    headline_index = find_headline(page, feed_title, titles)
    if headline_index is not None:
        titles.insert(1, page.blocks[headline_index].text)
    title = next(filter(None, [feed_title, *titles]), "")
    is_live = metadata.is_live_blog or bool(_LIVE_TITLE.search(title))
    body = extract_body(tree, page, headline_index, is_live, title)
    article = _validate_body(title, body, metadata)
    if article.state is not ArticleState.TOO_LARGE and page_number == 1:
        if substitute := detect_substitute_page(article, body, metadata, titles, feed_title):
            article = Article(substitute[0], no_text, substitute[1], is_provisional=True)
        elif _is_video_page(article, metadata):
            article = Article(ArticleState.NOT_ARTICLE, article.text, "a video page")
    article = replace(article, url=metadata.url, canonical_url=metadata.get_canonical_url())
    if article.state is ArticleState.STORED or article.state is ArticleState.TEASER:
        article = replace(article, published=metadata.extract_published_date())
    redirect_url = (
        None if article.state is ArticleState.STORED else find_redirect_url(metadata, body)
    )
    return ParsedPage(article, redirect_url, find_next_page_url(metadata, body, page_number))


def parse_feed_text(html: str, url: str, title: str) -> Article:
    """As `parse_page`, for a feed's copy of the text. An excerpt of any length is a teaser."""
    if html.count("<") > limits.MAX_PAGE_TAGS:
        return Article(ArticleState.TOO_LARGE, ArticleText(title), url=url)
    body = _extract_fragment(html, url)
    article = validate_content(title, body.paragraphs)
    last_blocks = [block.text for block in body.blocks[-2:]]
    if article.state is ArticleState.STORED and (
        has_truncated_ending(last_blocks) or has_truncated_ending(article.text.paragraphs)
    ):
        article = replace(article, state=ArticleState.TEASER, detail="the text breaks off")
    return replace(article, url=url)


def _decode_html(html: bytes, charset: str) -> str:
    """Valid UTF-8 is UTF-8 whatever its label. Other labels are read as browsers read them."""
    try:
        return html.decode("utf-8-sig")
    except UnicodeDecodeError:
        return html_to_unicode(f"charset={charset}", html)[1]


def _extract_fragment(html: str, url: str | None) -> Body:
    tree = trafilatura.load_html(f"<html><body><article>{html}</article></body></html>")
    return extract_body(tree, PageBlocks(tree, url), None, is_live=False)


def _is_video_page(article: Article, metadata: PageMetadata) -> bool:
    is_video = metadata.meta.get("og:type", "").startswith("video")
    return is_video and count_words(article.text) < MAX_TEASER_WORDS / 2


def _validate_body(title: str, body: Body, metadata: PageMetadata) -> Article:
    paragraphs, scrambled_count = _remove_ciphertext(body)
    declared_count = metadata.get_word_count()
    notices: list[str]
    if json_ld_paragraphs := _find_fuller_json_ld(paragraphs, metadata):
        paragraphs, scrambled_count, notices = json_ld_paragraphs, 0, []
    elif MAX_TEASER_WORDS <= declared_count <= sum(len(text.split()) for text in paragraphs):
        notices = []  # The whole text is there, so a script would show the paywall later.
    else:
        notices = _get_notices(body)
    article = validate_content(title, paragraphs, notices=notices)
    if article.state is ArticleState.TOO_LARGE:
        return article
    if scrambled_count:
        return Article(ArticleState.TEASER, article.text, "a paywall scrambles the text")
    if article.state is not ArticleState.STORED:
        return article
    word_count = count_words(article.text)
    is_restricted = str(metadata.get_property("isAccessibleForFree")).lower() == "false"
    if is_restricted and declared_count > 2 * word_count:
        detail = f"only {word_count} of {declared_count} words"
        return Article(ArticleState.TEASER, article.text, detail)
    is_whole = json_ld_paragraphs or 0 < declared_count < MIN_JSON_LD_RATIO * word_count
    is_doubtful = is_restricted and word_count < MAX_TEASER_WORDS and not is_whole
    if is_doubtful and metadata.lacks_paywalled_part():
        return Article(ArticleState.TEASER, article.text, "a paywall cuts the text off")
    is_developing = any(map(_DEVELOPING_STORY.search, paragraphs[:1] + paragraphs[-3:]))
    return replace(article, is_provisional=is_developing or metadata.is_live_blog)


def _remove_ciphertext(body: Body) -> tuple[list[str], int]:
    """Return the readable paragraphs, and the number of scrambled blocks in or after the body."""
    if not body.indices:
        return [], 0
    end = min(body.indices[-1] + NOTICE_DISTANCE, len(body.blocks))
    prose = {i: block for i in range(body.indices[0], end) if (block := body.blocks[i]).is_prose}
    marked = {i for i, block in prose.items() if _has_name(block.element, _SCRAMBLED_NAME, 2)}
    scrambled = set(marked)
    # Without an English preview, the page is more likely in another language.
    if "the" in " ".join(body.paragraphs[:3]).lower().split():
        scrambled |= {
            i for i, b in prose.items() if b.element.tag != "pre" and is_ciphertext(b.text)
        }
    readable = [body.blocks[index].text for index in body.indices if index not in scrambled]
    scrambled_length = sum(len(body.blocks[index].text) for index in scrambled)
    # A few such blocks are a quotation in another language, or code.
    if not marked and 4 * scrambled_length < sum(map(len, readable)):
        return body.paragraphs, 0
    return readable, len(scrambled)


def _has_name(element: Any, pattern: re.Pattern[str], depth: int) -> bool:
    """Return whether the class or id of `element`, or of its nearest ancestors, matches."""
    elements = (element, *islice(element.iterancestors(), depth - 1))
    return any(pattern.search(get_name_words(e)) for e in elements)


def _get_notices(body: Body) -> list[str]:
    """Return the visible blocks that closely follow the body, or that follow it in a paywall."""
    start = body.indices[-1] + 1 if body.indices else 0
    other_indices = body.card_indices | body.comment_indices
    return [
        block.text
        for distance, block in enumerate(body.blocks[start : start + 4 * NOTICE_DISTANCE])
        if not block.is_hidden and start + distance not in other_indices
        if distance < NOTICE_DISTANCE or _has_name(block.element, _PAYWALL_NAME, 4)
    ]


def _find_fuller_json_ld(paragraphs: list[str], metadata: PageMetadata) -> list[str] | None:
    """Return the paragraphs of a JSON-LD body of which the markup has only a part."""
    text = max(metadata.get_bodies(), key=len, default="")
    if len(text) <= (1 + MIN_JSON_LD_TAIL_FRACTION) * sum(map(len, paragraphs)):
        return None
    is_markup = re.search(r"</p>|<br", text)
    candidates = (
        _extract_fragment(text, metadata.url).paragraphs
        if is_markup
        else split_blocks(unescape(text))
    )
    markup_words = tokenize_words(" ".join(paragraphs))
    candidate_words = tokenize_words(" ".join(candidates))
    vocabulary = set(candidate_words)
    is_same_story = sum(map(vocabulary.__contains__, markup_words)) >= 0.7 * len(markup_words)
    _, ending, tail = " ".join(candidate_words).rpartition(" ".join(markup_words[-20:]) or "\n")
    is_fuller = len(candidate_words) > MIN_JSON_LD_RATIO * len(markup_words) or (
        ending and len(tail.split()) > max(MIN_WORDS, MIN_JSON_LD_TAIL_FRACTION * len(markup_words))
    )
    is_readable = not any(map(is_ciphertext, candidates))
    return (
        candidates
        if (is_same_story or len(markup_words) < 40) and is_fuller and is_readable
        else None
    )
