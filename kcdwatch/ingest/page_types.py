"""Recognize pages that are served with HTTP 200 in place of the article."""

import re

from kcdwatch.ingest.extraction import Body
from kcdwatch.ingest.metadata import PageMetadata
from kcdwatch.ingest.title_match import (
    MIN_TITLE_COVERAGE,
    MIN_TITLE_STEMS,
    compute_coverage,
    get_stems,
)
from kcdwatch.ingest.validation import MAX_TEASER_WORDS, MIN_WORDS, count_words
from kcdwatch.types import Article, ArticleState

MIN_LISTING_CARDS = 3
# An index is headed by a section's name.
MAX_INDEX_HEADLINE_WORDS = 5

_INDEX_RESULT = (ArticleState.NOT_ARTICLE, "a list of other stories")
_BLOCKED_PHRASE = re.compile(
    r"""are\ you\ (?:a\ )?(?:robot|human|bot)|just\ a\ moment|one\ moment|attention\ required
    |(?:check|verif)\w*\ (?:that\ )?(?:your\ (?:browser|connection|request|device)|you(?:.re|\ are))
    |not\ a\ (?:ro)?bot|captcha|(?:human|browser|security|bot)\ (?:check|verification|detection)
    |access\ (?:to\ this\ page\ has\ been\ )?(?:denied|restricted)|pardon\ our\ interruption
    |request\ (?:was\ )?(?:blocked|rejected|unsuccessful)|you\ have\ been\ blocked|403\ forbidden
    |too\ many\ requests|unusual\ (?:traffic|activity)|please\ wait|ddos.(?:guard|protection)
    |(?:under|down\ for|scheduled|site|planned)\ maintenance|maintenance\ mode|^maintenance$
    |be\ (?:right\ )?back|(?:temporarily|service)\ unavailable|technical\ difficulties
    |something\ went\ wrong|(?:server|database|application)\ error|bad\ gateway
    |you\ are\ (?:now\ )?in\ (?:line|the\ queue)|waiting\ room|press\ (?:&|and)\ hold|rate.limited
    |^before\ you\ continue|^(?:sign|log)\ ?in$""",
    re.IGNORECASE | re.VERBOSE,
)
_MISSING_PHRASE = re.compile(
    r"""\b404\b|not\ (?:be\ )?found|(?:moved|taken\ down)\ or\ (?:taken|removed|deleted)
    |(?:can.?t|cannot|couldn.t|could\ not)\ (?:be\ )?f[oi]u?nd
    |(?:does\ not|doesn.t|no\ longer)\ exists?|(?:no\ longer|not|isn.t)\ available
    |(?:page|story|article|content)\ (?:is\ |has\ |was\ )?(?:been\ )?(?:unavailable|missing|removed
    |expired|gone)|nothing\ (?:was\ )?(?:found|here)|^(?:oops|whoops|uh.oh|error)\W*$
    |this\ is\ (?:\w+\ )?(?:awkward|embarrassing)""",
    re.IGNORECASE | re.VERBOSE,
)


def detect_substitute_page(
    article: Article, body: Body, metadata: PageMetadata, page_titles: list[str], feed_title: str
) -> tuple[ArticleState, str] | None:
    """Return a state and reason for a bot challenge, an error page or an index, else None.

    No one sign decides: a real article may have an error's words in its headline, a headline
    unlike the feed's, `noindex`, or many teasers beside it.
    """
    word_count, text = count_words(article.text), " ".join(article.text.paragraphs)
    is_short = word_count < MAX_TEASER_WORDS
    feed_stems = get_stems(feed_title)
    has_title = len(feed_stems) >= MIN_TITLE_STEMS
    is_declared = metadata.declares_article
    has_other_title = compute_coverage(feed_stems, " ".join(page_titles)) < MIN_TITLE_COVERAGE
    if has_other_title and _is_index(body, metadata, word_count):
        return _INDEX_RESULT
    if not has_other_title and word_count >= 2 * MAX_TEASER_WORDS:
        return None
    is_unrelated = (
        has_title
        and has_other_title
        and compute_coverage(feed_stems, " ".join([*page_titles, text])) < MIN_TITLE_COVERAGE
    )
    is_noindex = "noindex" in metadata.meta.get("robots", "").lower()
    is_unconfirmed = not (has_title or is_declared) and is_short
    lines = []
    if is_unrelated or is_unconfirmed or word_count < MIN_WORDS or (is_noindex and has_other_title):
        # An error's title is short, apart from the site's name.
        parts = [part for title in page_titles for part in re.split(r" [|–—·-] ", title)]
        lines = [part for part in parts if part.count(" ") < (12 if is_unrelated else 7)]
        lines += body.paragraphs[:2] if is_unrelated and is_short else ()
    # A challenge may stand in the story's template, under its title.
    is_unmatched = (
        has_title and is_short and compute_coverage(feed_stems, text) < MIN_TITLE_COVERAGE
    )
    if is_unmatched and body.indices:
        blocks = body.blocks[body.headline_index or 0 : body.indices[-1]]
        lines += [block.text for block in blocks if block.is_heading and not block.markers]
    for pattern, state, reason in (
        (_BLOCKED_PHRASE, ArticleState.PENDING_RETRY, "a bot challenge or maintenance page"),
        (_MISSING_PHRASE, ArticleState.NOT_ARTICLE, "a 'not found' page"),
    ):
        if any(map(pattern.search, lines)) and not pattern.search(feed_title):
            return state, reason
    if is_declared:
        return None
    if len(_get_summaries(body)) >= MIN_LISTING_CARDS and word_count < MIN_WORDS / 2:
        return _INDEX_RESULT
    has_article_markup = not is_noindex and metadata.tree.find(".//article") is not None
    # A long text is a story if it matches its own headline, or a little of the feed's title.
    is_story = not is_short and (
        _has_story_headline(body, text)
        or compute_coverage(feed_stems, text) > MIN_TITLE_COVERAGE / 2
    )
    if is_unrelated and word_count and not has_article_markup and not is_story:
        return ArticleState.PENDING_RETRY, "the page does not match the item's title"
    return None


def _get_headline(body: Body) -> str:
    return "" if body.headline_index is None else body.blocks[body.headline_index].text


def _has_story_headline(body: Body, text: str) -> bool:
    stems = get_stems(_get_headline(body))
    return len(stems) >= MIN_TITLE_STEMS and compute_coverage(stems, text) >= MIN_TITLE_COVERAGE


def _get_summaries(body: Body) -> list[str]:
    return [body.blocks[index].text for index in body.card_indices if body.blocks[index].is_prose]


def _is_index(body: Body, metadata: PageMetadata, word_count: int) -> bool:
    """Return whether the page is mostly teaser cards, or excerpts under linked headlines."""
    headline = _get_headline(body)
    # An index may declare the articles that it lists.
    declared_headlines = [str(node.get("headline", "")) for node in metadata.articles]
    is_listed = bool(declared_headlines) and all(
        declared and compute_coverage(get_stems(declared), headline) < MIN_TITLE_COVERAGE
        for declared in declared_headlines
    )
    has_story_headline = len(headline.split()) > MAX_INDEX_HEADLINE_WORDS
    if not body.indices or (metadata.declares_article and not (is_listed and headline)):
        return False
    if has_story_headline and _has_story_headline(body, " ".join(body.paragraphs)):
        return False
    summaries = _get_summaries(body)
    is_mostly_cards = word_count < min(MAX_TEASER_WORDS, len(" ".join(summaries).split()))
    if len(summaries) >= MIN_LISTING_CARDS and is_mostly_cards and not metadata.declares_article:
        return True
    blocks = body.blocks[max(0, body.indices[0] - 3) : body.indices[-1]]
    link_count = sum(b.is_heading and b.is_link and b.has_internal_link for b in blocks)
    stories = {next(body.blocks[i].element.iterancestors("article"), None) for i in body.indices}
    entry_count = max(link_count, 0 if metadata.is_live_blog else len(stories - {None}))
    return entry_count >= MIN_LISTING_CARDS and 5 * entry_count >= len(body.indices)
