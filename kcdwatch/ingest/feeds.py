"""Read the items of an RSS, Atom, RDF or JSON feed."""

import html
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from io import BytesIO
from typing import Any
from urllib.parse import parse_qs, urljoin, urlsplit
from xml.sax import SAXException

import feedparser
import lxml.etree
import lxml.html

from kcdwatch import limits
from kcdwatch.errors import PermanentFetchError
from kcdwatch.ingest.dates import parse_feed_date
from kcdwatch.paragraphs.split import normalize_text, split_blocks
from kcdwatch.types import AdvertisedFeed, FeedItem
from kcdwatch.urls import (
    UNKNOWN_SITE,
    get_site,
    is_redirector,
    is_web_url,
    normalize_url,
    strip_credentials,
)

# A description shorter than this is a summary, however it ends.
MIN_FULL_SUMMARY_WORDS = 300

_ITEM = re.compile(rb"<(?:item|entry)[\s>]")
_PREFIX = re.compile(rb"<(\w{1,20}:)channel[\s>]")
_WIDE_CHARACTERS = re.compile(rb"(?:&#(?:\d{5,12}|[xX][0-9a-fA-F]{4,12});)+")
_ENTITY = re.compile(rb"<!ENTITY[^>]*")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_FEED_LINK_XPATH = (
    "//link[contains(@rel, 'alternate')][contains(@type, 'rss') or contains(@type, 'atom')"
    " or contains(@type, 'feed+json')][not(contains(@href, 'comments'))]/@href"
)


@dataclass(frozen=True, slots=True)
class _Entry:
    link: str
    guid: str
    title: str
    published: datetime | None
    html: str
    source_url: str = ""
    is_update_date: bool = False


def read_feed(body: bytes, url: str, content_type: str = "") -> list[FeedItem] | AdvertisedFeed:
    """Return the feed's items or, for a web page, the feed that it advertises."""
    if body.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        home, entries = _parse_json_feed(body)
    else:
        parsed = _parse_xml(body, content_type)
        if not parsed.entries and not parsed.get("version"):
            return AdvertisedFeed(_discover_feed_url(body, url))
        home, entries = parsed.feed.get("link", ""), list(map(_parse_xml_entry, parsed.entries))
        if isinstance(error := parsed.get("bozo_exception"), SAXException):
            # An item that is truncated before its link is left for the next read.
            if entries and not entries[-1].link:
                entries.pop()
            if not entries:
                raise PermanentFetchError(f"malformed feed with no readable item ({error})")
    _check_item_count(len(entries))
    return [_build_item(entry, strip_credentials(url), home) for entry in entries]


def _parse_xml(body: bytes, content_type: str) -> Any:
    # feedparser reads no item from a feed that puts a prefix on the elements of RSS itself.
    if prefix := _PREFIX.search(body, 0, 2000):
        body = re.sub(rb"(</?)" + prefix[1], rb"\1", body)
    # Counted before the parser spends any time on them.
    _check_item_count(len(_ITEM.findall(body)))
    if max(map(len, _ENTITY.findall(body)), default=0) * body.count(b"&") > limits.MAX_FEED_BYTES:
        raise PermanentFetchError("its entities could grow past the limit on a feed's size")
    return feedparser.parse(
        BytesIO(_WIDE_CHARACTERS.sub(_join_surrogate_pairs, body)),
        response_headers={"content-type": content_type} if "xml" in content_type else None,
        sanitize_html=False,
        resolve_relative_uris=False,
    )


def _join_surrogate_pairs(references: re.Match[bytes]) -> bytes:
    """Some publishers write an emoji as two UTF-16 halves, which feedparser raises on."""
    numbers = re.findall(rb"#(x?)(\w+)", references[0].lower())
    codes = (int(digits, 16 if hexadecimal else 10) for hexadecimal, digits in numbers)
    text = "".join(chr(code) for code in codes if code <= sys.maxunicode)
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return joined.encode("ascii", "xmlcharrefreplace")


def _check_item_count(item_count: int) -> None:
    if item_count > limits.MAX_FEED_ITEMS:
        raise PermanentFetchError(f"over the limit of {limits.MAX_FEED_ITEMS} items")


def _discover_feed_url(body: bytes, url: str) -> str:
    with suppress(lxml.etree.LxmlError, ValueError):
        page = lxml.html.document_fromstring(body)
        for href in page.xpath(_FEED_LINK_XPATH):
            return urljoin(urljoin(url, page.xpath("string(//base/@href)")), href.strip())
    raise PermanentFetchError("not a feed, and it advertises none")


def _parse_first_date(*values: object) -> datetime | None:
    """Return the first valid date: a string, or feedparser's tuple for a non-English one."""
    for value in values:
        with suppress(ValueError):
            if isinstance(value, str):
                return parse_feed_date(value)
            if isinstance(value, tuple):
                return datetime(*value[:6], tzinfo=UTC)  # type: ignore[misc]
    return None


def _parse_xml_entry(parsed: Any) -> _Entry:
    entry = dict(parsed)
    title = entry.get("title", "")
    if "html" in entry.get("title_detail", {}).get("type", ""):
        title = html.unescape(_TAG.sub("", title))
    # The first content element may be a photo's caption.
    texts = [_convert_content_to_html(content) for content in entry.get("content", [])]
    if len(_TAG.sub(" ", summary := entry.get("summary", "")).split()) >= MIN_FULL_SUMMARY_WORDS:
        texts.append(summary)
    published = _parse_first_date(entry.get("published"), entry.get("published_parsed"))
    updated = _parse_first_date(entry.get("updated"), entry.get("updated_parsed"))
    source = entry.get("source", {})
    return _Entry(
        link=_select_link(entry),
        guid=entry.get("id", ""),
        title=title,
        published=published or updated,
        html=max(texts, key=len, default=""),
        source_url=source.get("href") or source.get("link", ""),
        is_update_date=published is None,
    )


def _select_link(entry: dict[str, Any]) -> str:
    """feedparser's `link` may be an enclosure's text, a translation, or a guid that is no URL."""
    links = entry.get("links", [])
    page_links = (
        link.get("href")
        for link in links
        if link.get("rel") == "alternate" and "html" in link.get("type", "html")
    )
    fallback = entry.get("link", "")
    if not is_web_url(fallback) and fallback not in (link.get("href") for link in links):
        fallback = ""
    return entry.get("feedburner_origlink") or next(filter(None, page_links), fallback)


def _convert_content_to_html(content: Any) -> str:
    return (
        content["value"] if "html" in content["type"] else _convert_text_to_html(content["value"])
    )


def _convert_text_to_html(text: str) -> str:
    return "".join(f"<p>{html.escape(block)}</p>" for block in split_blocks(text))


def _parse_json_feed(body: bytes) -> tuple[str, list[_Entry]]:
    try:
        feed = json.loads(body)
    except ValueError as error:
        raise PermanentFetchError(f"malformed JSON: {error}") from error
    if not isinstance(feed.get("items"), list):
        raise PermanentFetchError("JSON, but not a JSON Feed")
    _check_item_count(len(feed["items"]))
    return str(feed.get("home_page_url")), list(_parse_json_entries(feed["items"]))


def _parse_json_entries(items: list[Any]) -> Iterator[_Entry]:
    for item in items:
        if isinstance(item, dict):
            text = defaultdict(str, {key: str(value) for key, value in item.items() if value})
            yield _Entry(
                link=text["url"] or text["external_url"] or text["id"] * is_web_url(text["id"]),
                guid=text["id"],
                title=text["title"],
                published=_parse_first_date(text["date_published"], text["date_modified"]),
                html=text["content_html"] or _convert_text_to_html(text["content_text"]),
                is_update_date=not text["date_published"],
            )


def _resolve_link(link: str, base: str) -> str:
    with suppress(ValueError):
        link = urljoin(base, link)
        parts = urlsplit(link)
        # Google Alerts wraps each link in a page that forwards by script.
        if (parts.hostname, parts.path) == ("www.google.com", "/url"):
            return parse_qs(parts.query).get("url", [link])[0]
    return link


def _build_item(entry: _Entry, feed_url: str, home: str) -> FeedItem:
    link, title = (
        normalize_text(entry.link),
        normalize_text(entry.title)[: limits.MAX_TITLE_CHARACTERS],
    )
    url = _resolve_link(link, feed_url) if link else ""
    publisher_urls = [u for u in (url, home, feed_url) if is_web_url(u) and not is_redirector(u)]
    site = get_site(publisher_urls[0]) if publisher_urls else UNKNOWN_SITE
    is_dated = entry.published and entry.published.year >= limits.MIN_PUBLISHED_YEAR
    published = entry.published if is_dated else None
    home_url = normalize_text(home) if is_web_url(home) else None
    guid = normalize_text(entry.guid)[: limits.MAX_URL_CHARACTERS]
    if is_web_url(url):
        return FeedItem(
            key=normalize_url(url),
            url=url,
            site=site,
            title=title,
            published=published,
            html=entry.html.encode(errors="ignore").decode() or None,
            guid="" if guid in (link, url) else guid,
            home_url=home_url,
            source_url=normalize_text(entry.source_url) if is_web_url(entry.source_url) else None,
            is_update_date=entry.is_update_date,
        )
    problem = f"its link is not an http(s) address: {link[:80]}" if link else "it has no link"
    key = f"{feed_url} {normalize_text(entry.guid)} {link} {title}"
    return FeedItem(key, None, site, title, published, None, problem, home_url=home_url)
