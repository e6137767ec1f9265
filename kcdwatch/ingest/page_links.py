"""Links that must be followed to get a whole article: client-side redirects and further pages."""

import re
from typing import Any

from kcdwatch.ingest.element_roles import is_comment_element
from kcdwatch.ingest.extraction import Body
from kcdwatch.ingest.metadata import PageMetadata
from kcdwatch.urls import get_host_port, normalize_url

# A longer delay reloads a page that is meant to be read.
MAX_REFRESH_SECONDS = 10
MAX_REDIRECT_PAGE_BLOCKS = 3

_REFRESH = re.compile(r"""\s*(\d{1,9})[\d.]*\s*[;,]\s*(?:url\s*=\s*)?['"]?([^'"]+)""", re.I)
_SCRIPT_REDIRECT = re.compile(
    r"""\blocation(?:\.href)?\s*(?:=|\.(?:replace|assign)\()\s*['"]([^'"]+)['"]\s*(?:[;)]|$)"""
)
_EXTENSION = re.compile(r"\.(?:s?html?|php|aspx?)\b")
_PAGE_COUNTER = re.compile(r"\bpage (\d{1,3}) of (\d{1,3})\b", re.IGNORECASE)
_NEXT_LABEL = re.compile(r"\W*(?:next(?: page)?|continue\w*(?: reading| on .*)?)\W*", re.IGNORECASE)


def find_redirect_url(metadata: PageMetadata, body: Body) -> str | None:
    """Return the target of a meta refresh, or of a script on an otherwise empty page."""
    href = ""
    refresh = _REFRESH.match(metadata.meta.get("refresh", ""))
    if refresh and int(refresh[1]) <= MAX_REFRESH_SECONDS:
        href = refresh[2]
    elif len(body.blocks) <= MAX_REDIRECT_PAGE_BLOCKS:
        scripts = " ".join(script.text or "" for script in metadata.tree.iter("script"))
        href = match[1].replace("\\/", "/") if (match := _SCRIPT_REDIRECT.search(scripts)) else ""
    url = metadata.resolve_link(href)
    return url if url != metadata.url else None


def _strip_page_number(url: str, page_number: int) -> set[str]:
    """Return the keys that `url` would have without each possible spelling of `page_number`."""
    key = _EXTENSION.sub("", normalize_url(url))
    pattern = rf"[/_,.?&-](?:(?:page(?:d|_?no|_?num(?:ber)?)?|pg|p)[=/_-]?)?{page_number}(?![^/&?])"
    stripped = (key[: match.start()] + key[match.end() :] for match in re.finditer(pattern, key))
    return {base.replace("&", "?") for base in stripped}


def find_next_page_url(metadata: PageMetadata, body: Body, page_number: int) -> str | None:
    """Return the URL of the page after `page_number`. rel="next" alone often is the next story."""
    if not metadata.url:
        return None
    counters = (_PAGE_COUNTER.search(block.text) for block in body.blocks if len(block.text) < 80)
    has_counter = any(m and int(m[1]) == page_number < int(m[2]) for m in counters)
    own_keys = _strip_page_number(metadata.url, page_number)
    if page_number == 1:
        # Without the word "page", a final 1 is more likely the story's id.
        own_keys = own_keys if "page" in metadata.url.lower() else set()
        own_keys.add(_EXTENSION.sub("", normalize_url(metadata.url)).replace("&", "?"))
    # Drupal numbers pages from 0.
    zero_based_query = f"page={page_number}"
    next_label = str(page_number + 1)
    for link in metadata.tree.iter("link", "a"):
        href = link.get("href", "")
        is_rel_next = "next" in link.get("rel", "").lower().split()
        if not (is_rel_next or (link.tag == "a" and next_label in href)):
            continue
        label = link.text_content().strip().lower().removeprefix("page ")
        has_page_label = label == next_label or _NEXT_LABEL.fullmatch(label)
        # WordPress appends "-2" to the slug of another post with the same title.
        is_next_post = href.rstrip("/").endswith(f"-{next_label}") and (label or link.get("title"))
        if not (has_page_label or (is_rel_next and not is_next_post)):
            continue
        url = metadata.resolve_link(href)
        if not url or url == metadata.url or get_host_port(url) != get_host_port(metadata.url):
            continue
        is_numbered = not own_keys.isdisjoint(_strip_page_number(url, page_number + 1))
        if is_rel_next and url.endswith(zero_based_query):
            keys = (
                own_keys if page_number == 1 else _strip_page_number(metadata.url, page_number - 1)
            )
            is_numbered = not keys.isdisjoint(_strip_page_number(url, page_number))
        is_counted = has_counter and is_rel_next and "comment" not in url.lower()
        if (is_numbered or is_counted) and not _is_among_comments(link, body):
            return url
    return None


def _is_among_comments(link: Any, body: Body) -> bool:
    """An element around the body is not the comments, whatever its class says."""
    wrappers = set(body.blocks[body.indices[0]].element.iterancestors()) if body.indices else ()
    return any(e not in wrappers and is_comment_element(e) for e in link.iterancestors())
