"""Find the headline and the body among a page's blocks."""

import warnings
from dataclasses import dataclass, replace
from typing import Any

from kcdwatch import limits
from kcdwatch.ingest.blocks import Block, PageBlocks
from kcdwatch.ingest.body_selection import BodySelector
from kcdwatch.ingest.comments import find_comment_indices
from kcdwatch.ingest.prose_weights import ProseWeigher
from kcdwatch.ingest.teasers import find_card_indices, find_other_story_indices, has_live_entries
from kcdwatch.ingest.title_match import tokenize_words

# Importing it warns of a missing SOCKS library, and cron would mail that.
with warnings.catch_warnings(action="ignore"):
    import trafilatura

# Below this fraction of the page's weighted prose, trafilatura is consulted.
MIN_DOMINANT_FRACTION = 0.6


@dataclass(frozen=True, slots=True)
class Body:
    """The page's blocks, and the indices of those in the body, teaser cards and comments."""

    blocks: list[Block]
    indices: list[int]
    card_indices: set[int]
    comment_indices: set[int]
    headline_index: int | None

    @property
    def paragraphs(self) -> list[str]:
        return [self.blocks[index].text for index in self.indices]


def find_headline(page: PageBlocks, feed_title: str, page_titles: list[str]) -> int | None:
    """Return the index of the heading that best matches one of the titles, else of the first h1."""
    all_title_words = [set(tokenize_words(title)) for title in (feed_title, *page_titles)]
    scores = {}
    for index, block in enumerate(page.blocks):
        if block.element.tag in ("h1", "h2") and (words := set(tokenize_words(block.text))):
            # An index links to the feed's story, but does not have it in its own title.
            title_words = all_title_words[1:] if block.has_internal_link else all_title_words
            overlap = max((len(words & t) / len(words | t) for t in title_words), default=0)
            if block.element.tag == "h1" or (overlap > 0.6 and not block.markers):
                scores[index] = overlap + 0.4 * (block.element.tag == "h1") - 0.1 * block.is_hidden
    return max(scores, key=scores.__getitem__, default=None)


def extract_body(
    tree: Any, page: PageBlocks, headline_index: int | None, is_live: bool, title: str = ""
) -> Body:
    """Select the body by the page's structure. Where that is ambiguous, trafilatura decides."""
    is_live = is_live or has_live_entries(page)
    card_indices = find_card_indices(page, headline_index)
    comment_indices = find_comment_indices(page, headline_index)
    excluded = card_indices | comment_indices
    if headline_index is not None:
        excluded |= {headline_index} | find_other_story_indices(page, headline_index, is_live)
    weigher = ProseWeigher(page, headline_index, excluded, title)
    weights = weigher.compute_weights()
    selector = BodySelector(page, weights, weigher.wrappers, excluded, headline_index, is_live)
    indices = selector.select_indices()
    total_weight = sum(weights.values())
    selected_weight = sum(weights.get(index, 0) for index in indices)
    is_ambiguous = selected_weight < MIN_DOMINANT_FRACTION * total_weight
    if is_ambiguous and total_weight < limits.MAX_ARTICLE_CHARACTERS:
        text = "".join(tokenize_words(trafilatura.extract(tree, include_comments=False) or ""))
        confirmed_weights = {
            index: weight
            for index, weight in weights.items()
            if "".join(tokenize_words(page.blocks[index].text)) in text
        }
        indices = replace(selector, weights=confirmed_weights).select_indices() or indices
    return Body(page.blocks, indices, card_indices, comment_indices, headline_index)
