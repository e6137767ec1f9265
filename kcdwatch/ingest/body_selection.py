"""Select an article's body from a page's weighted blocks.

An article's paragraphs share one kind of container. The kind that holds the most prose locates the
body, however many containers of it there are.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from kcdwatch.ingest.blocks import Block, PageBlocks
from kcdwatch.ingest.prose_weights import get_container, get_signature

# The body grows to an ancestor that adds this fraction of prose, in two or more paragraphs.
MIN_GROWTH_FRACTION = 0.15
MIN_LONE_WEIGHT = 150
# A hidden element with this many paragraphs is the text behind a "read more" button.
MIN_COLLAPSED_PARAGRAPHS = 2

_SENTENCE_ENDING = re.compile(r"""[.!?:…]["'”’)\]]*$""")


@dataclass(frozen=True)
class BodySelector:
    page: PageBlocks
    # By block index: the evidence that each block of prose is in the body.
    weights: dict[int, float]
    # Elements that do not set their text apart, whatever their tag or class says.
    wrappers: set[Any]
    excluded_indices: set[int]
    headline_index: int | None
    is_live: bool

    def select_indices(self) -> list[int]:
        if not self.weights:
            return []
        blocks = self.page.blocks
        containers = {index: get_container(self.page, index) for index in self.weights}
        core, anchor = self._find_core(containers)
        markers = self._get_body_markers(anchor)
        root = self._find_root(containers[anchor], core, markers)
        markers |= self._find_collapsed_parts(root)
        # The byline, date and buttons above the headline are not part of the body.
        start = self.headline_index if core[-1] > (self.headline_index or 0) else None
        indices = [
            index
            for index in self.page.ranges[root]
            if index >= (start or 0) and index not in self.excluded_indices
            if markers.issuperset(blocks[index].markers)
        ]
        return _drop_labels(blocks, indices, {containers[index] for index in core})

    def _get_body_markers(self, anchor: int) -> set[Any]:
        """The markers around the heaviest block are the body's own."""
        return self.wrappers.union(self.page.blocks[anchor].markers)

    def _find_core(self, containers: dict[int, Any]) -> tuple[list[int], int]:
        """Return the blocks in the heaviest kind of container, and the heaviest of them."""
        block_counts = Counter(containers.values())
        signatures = {container: get_signature(container) for container in block_counts}
        groups = defaultdict(list)
        for index, container in containers.items():
            groups[signatures[container]].append(index)
        group = max(
            groups.values(), key=lambda indices: sum(map(self.weights.__getitem__, indices))
        )
        anchor = max(group, key=self.weights.__getitem__)
        markers, class_names = self._get_body_markers(anchor), containers[anchor].get("class")
        core = [
            index
            for index in group
            if markers.issuperset(self.page.blocks[index].markers)
            # A shared utility class alone does not make a box part of the body.
            if containers[index].get("class") == class_names or block_counts[containers[index]] > 1
        ]
        return core, anchor

    def _find_root(self, container: Any, core: list[int], markers: set[Any]) -> Any:
        """Return the ancestor that spans `core` and any substantial prose beside it."""
        ranges, blocks = self.page.ranges, self.page.blocks
        lineage = (container, *container.iterancestors())
        root = next(
            e for e in lineage if core[0] in (span := ranges.get(e, ())) and core[-1] in span
        )
        stories = [e for e in root.iterancestors("article") if self.headline_index in ranges[e]]
        story_parts = {*root.iterancestors()} - {*stories[0].iterancestors()} if stories else ()
        inner = root
        # An inline ancestor, such as <font>, has no range.
        for element in filter(ranges.__contains__, root.iterancestors()):
            is_story = inner.tag == "article" and self.headline_index in ranges[inner]
            if inner.tag == "main" or (is_story and not self.is_live):
                break
            added_weights = [
                self.weights[index]
                for index in ranges[element]
                if index in self.weights and index not in ranges[root]
                if _is_paragraph(blocks[index]) and markers.issuperset(blocks[index].markers)
            ]
            root_weight = sum(self.weights.get(index, 0) for index in ranges[root])
            is_substantial = self.is_live or sum(added_weights) >= MIN_GROWTH_FRACTION * root_weight
            # Inside the story's <article>, even one paragraph of the usual length belongs to it.
            has_paragraph = (
                element in story_parts and max(added_weights, default=0) >= MIN_LONE_WEIGHT
            )
            if has_paragraph or (len(added_weights) >= 2 and is_substantial):
                root = element
            inner = element
        return root

    def _find_collapsed_parts(self, root: Any) -> set[Any]:
        blocks = [self.page.blocks[i] for i in self.page.ranges[root] if i in self.weights]
        counts = Counter(b.markers[-1] for b in blocks if b.is_hidden and b.element.tag == "p")
        return {marker for marker, count in counts.items() if count >= MIN_COLLAPSED_PARAGRAPHS}


def _is_paragraph(block: Block) -> bool:
    is_sentence = _SENTENCE_ENDING.search(block.text[-4:])
    return block.element.tag == "p" or (block.element.tag == "div" and bool(is_sentence))


def _is_link_list(block: Block) -> bool:
    """Such as "Filed under: Senate, Taxes"."""
    is_sentence = _SENTENCE_ENDING.search(block.text[-4:])
    return block.link_characters > 0.55 * len(block.text) and ":" in block.text and not is_sentence


def _drop_labels(blocks: list[Block], indices: list[int], containers: set[Any]) -> list[int]:
    """Drop links, headings over nothing, and widget labels outside the body's `containers`."""
    selected: list[int] = []
    for index in reversed(indices):
        block = blocks[index]
        element = block.element
        if block.is_heading:
            is_content = bool(selected) and not block.is_link and selected[-1] - index <= 3
        elif block.is_link or _is_link_list(block):
            is_content = False
        elif element.tag in ("p", "li", "blockquote", "td", "dd", "dt", "pre"):
            is_content = True
        else:
            is_content = (
                element in containers
                or element.getparent() in containers
                or (block.is_prose and bool(_SENTENCE_ENDING.search(block.text[-4:])))
            )
        if is_content:
            selected.append(index)
    return selected[::-1]
