"""Find readers' comments, hundreds of which would outweigh the article at any weight."""

import re
from functools import cache

from kcdwatch.ingest.blocks import PageBlocks
from kcdwatch.ingest.element_roles import is_comment_element

# An earlier heading counts the comments, and does not open them.
MIN_PRECEDING_PARAGRAPHS = 3

_COMMENTS_HEADING = re.compile(
    r"""(?:[\d,]+\ |reader.{1,3})?comments(?:\ \(?\d+\)?)?:?|(?:responses|replies)\ \(\d+\)
    |(?:[\d,]+|one)\ (?:comments?|responses?|repl(?:y|ies)|thoughts?)(?:\ (?:on|to)\ ["“].*)?
    |leave\ a\ (?:reply|comment)|join\ the\ (?:discussion|conversation)""",
    re.IGNORECASE | re.VERBOSE,
)


def find_comment_indices(page: PageBlocks, headline_index: int | None) -> set[int]:
    """Return the blocks in comment elements, and in the section of a "12 comments" heading."""
    wrappers = page.get_ancestors(headline_index)
    is_comment = cache(lambda marker: marker not in wrappers and is_comment_element(marker))
    indices: set[int] = set()
    paragraph_count = 0
    for index, block in enumerate(page.blocks):
        if index in indices or any(map(is_comment, block.markers)):
            indices.add(index)
        elif block.is_heading and paragraph_count >= MIN_PRECEDING_PARAGRAPHS:
            if _COMMENTS_HEADING.fullmatch(block.text):
                section = page.ranges.get(block.element.getparent(), range(0))
                indices.update(range(index, section.stop))
        elif block.is_prose and index > (headline_index or 0):
            paragraph_count += all(marker in wrappers for marker in block.markers)
    return indices
