"""Weigh the evidence that each block of prose is in the article's body."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from kcdwatch.ingest.blocks import Block, PageBlocks
from kcdwatch.ingest.title_match import MIN_TITLE_COVERAGE, compute_coverage, get_stems

# Weights of prose in peripheral elements, and outside the headline's <article> or <main>.
PERIPHERAL_WEIGHT = 0.02
OUT_OF_SCOPE_WEIGHT = 0.25
# With less prose than this, short blocks are weighed too.
MIN_PAGE_PROSE_CHARACTERS = 200
# Fewer paragraphs may be a standfirst, a notice or a biography.
MIN_BODY_PARAGRAPHS = 3

_QUOTE_AND_LIST_TAGS = ("blockquote", "ul", "ol", "li", "dl")


class ProseWeigher:
    def __init__(
        self, page: PageBlocks, headline_index: int | None, excluded: set[int], title: str
    ) -> None:
        self.page = page
        self.start = headline_index or 0
        self.title_stems = get_stems(title)
        blocks = page.blocks
        is_sparse = _has_little_prose(blocks)
        self.lengths = {
            index: len(block.text) - block.link_characters // 2
            for index, block in enumerate(blocks)
            if index not in excluded
            if block.is_prose or (is_sparse and not block.is_link and not block.is_heading)
        }
        self.ancestors = page.get_ancestors(headline_index)
        # An element around the headline wraps the article, whatever its tag or class says.
        self.wrappers = set(self.ancestors)
        self.wrappers |= self._find_body_wrappers()

    def compute_weights(self) -> dict[int, float]:
        """Return the length of each prose block, reduced where its position makes it doubtful."""
        blocks, ranges = self.page.blocks, self.page.ranges
        scopes = [ranges.get(e, range(0)) for e in self.ancestors if e.tag in ("article", "main")]
        scope = next((s for s in scopes if sum(blocks[i].is_prose for i in s) >= 2), None)
        unrelated_indices = self._find_unrelated_indices()
        weights = {}
        for index, length in self.lengths.items():
            weights[index] = float(length)
            if self._is_marked(index) or index in unrelated_indices:
                weights[index] *= PERIPHERAL_WEIGHT
            if (scope and index not in scope) or index < self.start:
                weights[index] *= OUT_OF_SCOPE_WEIGHT
        return weights

    def _is_marked(self, index: int) -> bool:
        return not self.wrappers.issuperset(self.page.blocks[index].markers)

    def _sum_lengths(self, indices: Iterable[int]) -> int:
        return sum(self.lengths[index] for index in indices)

    def _compute_coverage(self, indices: Iterable[int]) -> float:
        text = " ".join(self.page.blocks[index].text for index in indices)
        return compute_coverage(self.title_stems, text)

    def _group_by_container(self, indices: Iterable[int]) -> list[list[int]]:
        """Return the groups that have enough paragraphs for a body."""
        groups = defaultdict(list)
        for index in indices:
            groups[get_container(self.page, index)].append(index)
        return [group for group in groups.values() if len(group) >= MIN_BODY_PARAGRAPHS]

    def _find_body_wrappers(self) -> set[Any]:
        """Return the markers around a body that has a misleading class, or that a script shows.

        Such a body matches the title, and is longer than the unmarked prose that competes with it.
        """
        blocks = self.page.blocks
        indices = [index for index in self.lengths if index >= self.start]
        unmarked = [index for index in indices if not self._is_marked(index)]
        marked = (index for index in indices if self._is_marked(index))
        group = max(self._group_by_container(marked), key=self._sum_lengths, default=None)
        if group is None or self._sum_lengths(group) <= self._sum_lengths(unmarked):
            return set()
        markers = {marker for index in group for marker in blocks[index].markers} - self.wrappers
        story = next((e for e in self.ancestors if e.tag == "article"), None)
        is_in_story = group[0] in self.page.ranges.get(story, ())
        # Beside a body of its own, only a part of the story's <article> can continue it.
        has_other_body = any(
            self._compute_coverage(other) >= MIN_TITLE_COVERAGE
            for other in self._group_by_container(unmarked)
        )
        if has_other_body and (not is_in_story or any(e.tag == "aside" for e in markers)):
            return set()
        if self._compute_coverage(group) < MIN_TITLE_COVERAGE:
            return set()
        class_names = {marker.get("class") for marker in markers} - {None}
        other_markers = {marker for index in indices for marker in blocks[index].markers}
        return markers | {e for e in other_markers if e.get("class") in class_names}

    def _find_unrelated_indices(self) -> set[int]:
        """Return long texts, such as terms of use, outside the element of a headline and body."""
        unmarked = [index for index in self.lengths if not self._is_marked(index)]
        groups = self._group_by_container(unmarked)
        own_group = next((group for group in groups if group[0] >= self.start), None)
        if own_group is None:
            return set()
        spans = (self.page.ranges.get(element, range(0)) for element in self.ancestors)
        own_span = next((span for span in spans if own_group[-1] in span), None)
        signature = get_signature(get_container(self.page, own_group[0]))
        rivals = [
            group
            for group in groups
            if own_span and group[0] not in own_span
            if self._sum_lengths(group) > self._sum_lengths(own_group)
            if get_signature(get_container(self.page, group[0])) != signature
        ]
        max_coverage = self._compute_coverage(own_group) / 3 if rivals else 0
        return {
            i for group in rivals if self._compute_coverage(group) < max_coverage for i in group
        }


def _has_little_prose(blocks: list[Block]) -> bool:
    """Return whether short lines may be the body, as in a transcript or a list of winners."""
    prose_length = sum(len(block.text) for block in blocks if block.is_prose)
    line_length = sum(
        len(block.text)
        for block in blocks
        if block.element.tag in ("p", "li") and not block.is_prose and not block.link_characters
    )
    return prose_length < max(MIN_PAGE_PROSE_CHARACTERS, line_length / 2)


def get_container(page: PageBlocks, index: int) -> Any:
    """Return the innermost element that holds the block among others, and is no list or quote."""
    element = page.blocks[index].element
    while (parent := element.getparent()) is not None and (
        len(page.ranges.get(element, ())) < 2 or element.tag in ("p", *_QUOTE_AND_LIST_TAGS)
    ):
        element = parent
    return element


def get_signature(container: Any) -> tuple:
    """Return a key that is equal for containers from the same part of a template."""
    tags = []
    for element in (container, *container.iterancestors()):
        tags.append(element.tag)
        if class_names := element.get("class", "").split():
            return (*tags, class_names[0])
    return tuple(tags)
