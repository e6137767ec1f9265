"""Split a page's markup into blocks of text, each with the elements that set it apart."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from kcdwatch.ingest.element_roles import (
    HEADING_TAGS,
    is_hidden_element,
    is_inline_extra,
    is_peripheral_element,
)

# Shorter blocks are headings, labels and list items, and do not locate the article.
MIN_PROSE_CHARACTERS = 60
MIN_BUTTON_WORDS = 4

_SKIPPED_TAGS = frozenset((
    "head", "title", "script", "style", "svg", "template", "figcaption", "select",
    "textarea", "label", "iframe", "video", "audio", "object", "canvas", "rt",
))  # fmt: skip
_INLINE_TAGS = frozenset((
    "a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "code", "data", "del", "dfn", "em",
    "font", "i", "img", "ins", "kbd", "mark", "nobr", "picture", "q", "ruby", "s", "samp", "small",
    "source", "span", "strike", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr",
))  # fmt: skip


@dataclass(slots=True)
class Block:
    text: str
    # The innermost block-level element around the text.
    element: Any
    link_characters: int
    # Whether a link in the text leads to another page of the same site.
    has_internal_link: bool
    # The enclosing elements that are hidden, or whose tag, role or class marks them as peripheral.
    markers: tuple[Any, ...]
    is_hidden: bool

    @property
    def is_link(self) -> bool:
        return self.link_characters >= 0.85 * len(self.text)

    @property
    def is_heading(self) -> bool:
        return self.element.tag in HEADING_TAGS

    @property
    def is_prose(self) -> bool:
        return len(self.text) >= MIN_PROSE_CHARACTERS and not self.is_link and not self.is_heading


class PageBlocks:
    """The blocks of a page in document order, and the range of them that each element spans."""

    def __init__(self, tree: Any, *urls: str | None) -> None:
        """Links to the hosts of `urls` are internal. With no URL, all links are."""
        self.blocks: list[Block] = []
        self.ranges: dict[Any, range] = {}
        self._hosts = {(urlsplit(url).hostname or "").removeprefix("www.") for url in urls if url}
        own_urls = [url for url in urls if url and "?" not in url]
        self._own_hrefs = {*own_urls, *(urlsplit(url).path for url in own_urls)} - {"/"}
        self._fragments: list[str] = []
        self._links: list[tuple[str, str]] = []
        self._visit_block(tree, (), False, None)

    def get_ancestors(self, index: int | None) -> list[Any]:
        """Return the elements around the element of block `index`, innermost first."""
        return [] if index is None else list(self.blocks[index].element.iterancestors())

    def _visit_block(self, element: Any, markers: tuple, is_hidden: bool, href: str | None) -> None:
        start = len(self.blocks)
        self._visit_content(element, element, markers, is_hidden, href)
        self._flush(element, markers, is_hidden)
        if len(self.blocks) > start:
            self.ranges[element] = range(start, len(self.blocks))

    def _visit_content(
        self, element: Any, owner: Any, markers: tuple, is_hidden: bool, href: str | None
    ) -> None:
        """Collect the text in `element` for the block-level `owner`. `href` is of a link around."""
        self._append(element.text, href)
        for child in element:
            tag = child.tag
            if tag == "br" or tag == "hr":
                self._flush(owner, markers, is_hidden)
            elif (
                isinstance(tag, str)
                and (len(child) or child.text)
                and not _is_skipped(child, owner)
            ):
                attributes = dict(child.items())
                is_child_hidden = is_hidden_element(attributes)
                child_href = attributes.get("href", href) if tag == "a" else href
                if not _is_inline(child, owner):
                    self._flush(owner, markers, is_hidden)
                    is_marked = is_child_hidden or is_peripheral_element(child, attributes)
                    child_markers = (*markers, child) if is_marked else markers
                    self._visit_block(
                        child, child_markers, is_hidden or is_child_hidden, child_href
                    )
                elif not is_child_hidden and not is_inline_extra(child, attributes):
                    self._visit_content(child, owner, markers, is_hidden, child_href)
            self._append(child.tail, href)

    def _append(self, text: str | None, href: str | None) -> None:
        if text:
            self._fragments.append(text)
            if href is not None:
                self._links.append((text, href))

    def _flush(self, owner: Any, markers: tuple, is_hidden: bool) -> None:
        if not self._fragments:
            return
        if text := " ".join("".join(self._fragments).split()):
            links = [link for link in self._links if not self._is_permalink(link[1])]
            link_characters = len(" ".join(" ".join(part for part, _ in links).split()))
            is_internal = any(self.is_internal_link(href) for _, href in links)
            self.blocks.append(Block(text, owner, link_characters, is_internal, markers, is_hidden))
        self._fragments.clear()
        self._links.clear()

    def _is_permalink(self, href: str) -> bool:
        """Return whether `href` leads to a part of this page, such as a live blog's entry."""
        target, has_fragment, _ = href.partition("#")
        path, _, query = target.partition("?")
        is_own_path = path in self._own_hrefs or (not path and bool(self._own_hrefs))
        is_part = bool(has_fragment or (query and "page" not in query))
        return href[:1] == "#" or (is_own_path and is_part)

    def is_internal_link(self, href: str) -> bool:
        is_relative = "//" not in href[:8]
        return is_relative or not self._hosts or any(host in href[:80] for host in self._hosts)


def _is_skipped(element: Any, owner: Any) -> bool:
    """Menus are most of a page's elements. An unclosed tag may have swallowed the article."""
    if element.tag == "button":  # A long label may be a paywall's notice.
        return owner.tag == "p" or len(element.text_content().split()) < MIN_BUTTON_WORDS
    if element.tag == "nav":
        has_text = next(element.iter("p", "h1"), None) is not None
        return not has_text and "pag" not in element.get("class", "")
    return element.tag in _SKIPPED_TAGS and (not len(element) or element.find(".//h1") is None)


def _is_inline(element: Any, owner: Any) -> bool:
    """A custom element or a <span> may wrap either a few words or whole paragraphs."""
    if element.tag in _INLINE_TAGS:
        return owner.tag == "p" or not len(element) or element.find(".//p") is None
    return owner.tag == "p" and "-" in element.tag
