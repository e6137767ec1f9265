"""Find the blocks of a page that belong to other stories."""

import re
from itertools import groupby
from typing import Any

from kcdwatch.ingest.blocks import Block, PageBlocks

MAX_SUMMARY_CHARACTERS = 400
# A link, a summary, and labels such as the section, author and date.
MAX_CARD_BLOCKS = 6
MIN_LINK_TITLE_WORDS = 3
# Without an element around each card, this many in a row show that they are cards.
MIN_CARD_RUN = 3

_RELATED_HEADING = re.compile(
    r"""(?:more\ (?:from|on|in)\ .{1,40}|(?:more|related|recommended|top|latest|other|popular)
    \ (?:\w+\ )?(?:stories|articles|news|posts|coverage|reading|content)|related
    |recommended(?:\ for\ you)?|read\ (?:next|more|also)|you\ (?:may|might)\ (?:also\ )?like
    |most\ (?:read|popular)|trending(?:\ now)?|also\ read|don.t\ miss|up\ next
    |around\ the\ web|editor.?s.?\ picks?|what\ to\ read\ next
    |more\ (?:like\ this|to\ read)|see\ also
    |you\ (?:may|might)\ (?:also\ )?be\ interested(?:\ in)?|further\ reading)\W*""",
    re.IGNORECASE | re.VERBOSE,
)
_IMAGE_URL = re.compile(r"\.(?:jpe?g|png|gif|webp|avif)\b|^#", re.IGNORECASE)
_LIVE_NAME = re.compile(r"\blive(?:\b|_|blog)|timeline", re.IGNORECASE)


def _is_link_title(block: Block) -> bool:
    return (
        block.is_link
        and block.has_internal_link
        and block.text.count(" ") + 1 >= MIN_LINK_TITLE_WORDS
    )


def _find_card_title(blocks: list[Block]) -> Block | None:
    """Return the link if `blocks` are a linked title followed by one short summary."""
    prose_indices = [index for index, block in enumerate(blocks) if block.is_prose]
    if len(prose_indices) != 1 or len(blocks[prose_indices[0]].text) > MAX_SUMMARY_CHARACTERS:
        return None
    titles = [block for block in blocks[: prose_indices[0]] if _is_link_title(block)]
    if not titles and blocks[0].is_heading and blocks[-1].is_link and blocks[-1].has_internal_link:
        return blocks[-1]  # Such as "Read more".
    return max(titles, key=lambda block: block.is_heading, default=None)


def _is_image_card(page: PageBlocks, element: Any) -> bool:
    """Return whether `element` is a heading and a short summary, under a linked image."""
    blocks = [page.blocks[index] for index in page.ranges[element]]
    if len(blocks) != 2 or not blocks[0].is_heading or len(blocks[1].text) > MAX_SUMMARY_CHARACTERS:
        return False
    hrefs = element.xpath(".//a[.//img and not(normalize-space())]/@href")
    return any(page.is_internal_link(href) and not _IMAGE_URL.search(href) for href in hrefs)


def _is_inline_card(block: Block) -> bool:
    """Return whether `block` is a linked title and a summary, with no block element between."""
    element = block.element
    if element.tag == "p" or not block.has_internal_link or (element.text or "").strip():
        return False
    title = " ".join(element[0].text_content().split()) if len(element) else ""
    return (
        title.count(" ") + 1 >= MIN_LINK_TITLE_WORDS
        and len(title) == block.link_characters
        and block.text.removeprefix(title).lstrip()[:1].isupper()
        and len(block.text) <= MAX_SUMMARY_CHARACTERS
    )


def _find_inline_cards(blocks: list[Block]) -> set[int]:
    runs = groupby(range(len(blocks)), lambda i: blocks[i].is_prose and _is_inline_card(blocks[i]))
    spans = [list(run) for is_card, run in runs if is_card]
    return {index for span in spans if len(span) >= MIN_CARD_RUN for index in span}


def find_card_indices(page: PageBlocks, headline_index: int | None) -> set[int]:
    """Return the indices of the blocks in teaser cards."""
    indices: set[int] = set()
    untitled_by_parent: dict[Any, list[range]] = {}
    for element, span in page.ranges.items():
        if 2 <= len(span) <= MAX_CARD_BLOCKS and headline_index not in span:
            title = _find_card_title(page.blocks[span.start : span.stop])
            if title and title.is_heading:
                indices.update(span)
            elif title or _is_image_card(page, element):
                untitled_by_parent.setdefault(element.getparent(), []).append(span)
    for spans in untitled_by_parent.values():
        if len(spans) >= 2:
            indices.update(*spans)
    indices |= _find_unwrapped_cards(page.blocks) | _find_inline_cards(page.blocks)
    return indices | _find_related_sections(page)


def _find_related_sections(page: PageBlocks) -> set[int]:
    """Return the section or list under each heading such as "More stories", if it has links."""
    indices: set[int] = set()
    for index, block in enumerate(page.blocks):
        if block.is_heading and _RELATED_HEADING.fullmatch(block.text):
            span = page.ranges.get(block.element.getparent(), range(0))
            if span.start != index or len(span) == 1:
                span = page.ranges.get(block.element.getnext(), range(0))
            blocks = page.blocks[span.start : span.stop]
            link_count = sum(other.has_internal_link or other.is_link for other in blocks)
            if len(span) > 1 and link_count >= sum(other.is_prose for other in blocks):
                indices.update(span)
    return indices


def has_live_entries(page: PageBlocks) -> bool:
    """Return whether the page has a live blog's timestamped entries, declared or not."""
    entry_count = sum(
        element.tag in ("article", "li")
        and element.find(".//time") is not None
        and element.find(".//p") is not None
        and any(_LIVE_NAME.search(e.get("class", "")) for e in (element, element.getparent()))
        for element in page.ranges
    )
    return entry_count >= 2


def _find_unwrapped_cards(blocks: list[Block]) -> set[int]:
    indices: set[int] = set()
    run_start = index = 0
    while index < len(blocks):
        if blocks[index].is_heading and _find_card_title(blocks[index : index + 2]):
            index += 2
            if index - run_start >= 2 * MIN_CARD_RUN:
                indices.update(range(max(run_start, index - 2 * MIN_CARD_RUN), index))
        else:
            run_start = index = index + 1
    return indices


def find_other_story_indices(page: PageBlocks, headline_index: int, is_live: bool) -> set[int]:
    """Return the indices of whole stories beside the headline's, as infinite scroll adds them."""
    headline = page.blocks[headline_index].element
    indices: set[int] = set()
    own_article = next(headline.iterancestors("article"), None)
    own_span = page.ranges.get(own_article, range(0))
    if not is_live and sum(page.blocks[index].is_prose for index in own_span) >= 2:
        for element, span in page.ranges.items():
            is_separate = span.start >= own_span.stop or span.stop <= own_span.start
            # One without a headline continues the story.
            is_article = element.tag == "article" and is_separate
            if is_article and any(page.blocks[index].is_heading for index in span[:4]):
                indices.update(span)
    # Another headline in the same template starts another story, whatever element wraps it.
    prose_count = 0
    for index in range(headline_index + 1, len(page.blocks)):
        prose_count += page.blocks[index].is_prose
        if prose_count >= 2 and not is_live and _is_next_headline(page, index, headline):
            indices.update(range(index, len(page.blocks)))
            break
    return indices


def _is_next_headline(page: PageBlocks, index: int, headline: Any) -> bool:
    """An <h1> that follows prose in its own container is a subheading."""
    element = page.blocks[index].element
    if element.tag != "h1" or headline.tag != "h1":
        return False
    parent, headline_parent = element.getparent(), headline.getparent()
    start = page.ranges[parent].start if parent in page.ranges else index
    return (
        element.get("class") == headline.get("class")
        and parent is not headline_parent
        and parent.tag == headline_parent.tag != "section"
        and not any(block.is_prose for block in page.blocks[start:index])
    )
