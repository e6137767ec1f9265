"""What a page declares about itself in <meta>, <link> and JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any
from urllib.parse import urljoin

from htmldate import find_date

from kcdwatch.ingest.dates import parse_date
from kcdwatch.limits import MIN_PUBLISHED_YEAR
from kcdwatch.urls import get_site, is_front_page, is_web_url

_ARTICLE_TYPE = re.compile(r"Article|Posting|Report")
# htmldate knows many more, but returns a day, and a day in UTC needs the time and the offset.
_DATE_META_NAMES = ("article:published_time", "datepublished", "parsely-pub-date", "dc.date")


class PageMetadata:
    def __init__(self, tree: Any, url: str | None) -> None:
        self.tree = tree
        self.url = url
        self.meta: dict[str, str] = {}
        for element in tree.iter("meta"):
            for attribute in ("property", "name", "itemprop", "http-equiv"):
                if name := element.get(attribute):
                    self.meta.setdefault(name.lower(), " ".join(element.get("content", "").split()))
        # The JSON-LD objects of an article type.
        self.articles = [
            node for node in _iter_json_ld(tree) if _ARTICLE_TYPE.search(str(node.get("@type")))
        ]

    @property
    def is_live_blog(self) -> bool:
        return any("LiveBlog" in str(node["@type"]) for node in self.articles)

    @property
    def declares_article(self) -> bool:
        return bool(self.articles) or "article:published_time" in self.meta

    def get_property(self, name: str) -> Any:
        """Return the first value of the JSON-LD property `name`, or None."""
        return next((node[name] for node in self.articles if name in node), None)

    def get_word_count(self) -> int:
        """Return the declared `wordCount`, or 0."""
        value = str(self.get_property("wordCount"))
        return int(value) if re.fullmatch("[0-9]{1,6}", value) else 0

    def lacks_paywalled_part(self) -> bool:
        """Return whether the class that `hasPart` declares as paywalled has no text in the page."""
        part = self.get_property("hasPart")
        part = part[0] if isinstance(part, list) and part else part
        selector = str(part.get("cssSelector")) if isinstance(part, dict) else ""
        if not re.fullmatch(r"\.[\w-]+", selector):
            return False
        return not any(e.text_content().strip() for e in self.tree.find_class(selector[1:]))

    def resolve_link(self, href: str) -> str | None:
        with suppress(ValueError):
            if href.strip() and is_web_url(url := urljoin(self.url or "", href.strip())):
                return url
        return None

    def get_canonical_url(self) -> str | None:
        hrefs = [link.get("href", "") for link in self.tree.iterfind(".//link[@rel='canonical']")]
        return self.resolve_link(hrefs[0] if hrefs else self.meta.get("og:url", ""))

    def get_own_url(self) -> str | None:
        """Return the URL of a saved page. A reprint's canonical URL is another site's."""
        canonical_url = self.get_canonical_url()
        own_url = self.resolve_link(self.meta.get("og:url", ""))
        if not own_url or is_front_page(own_url):
            return canonical_url
        is_reprint = not canonical_url or get_site(canonical_url) != get_site(own_url)
        return own_url if is_reprint else canonical_url

    def get_bodies(self) -> list[str]:
        """Return each `articleBody`, and the entries of a live blog joined as one."""
        bodies = [node.get("articleBody") for node in self.articles]
        entries = self.get_property("liveBlogUpdate")
        if isinstance(entries, list):
            parts = [*bodies[:1], *(e.get("articleBody") for e in entries if isinstance(e, dict))]
            bodies.append("\n".join(part for part in parts if isinstance(part, str)))
        return [body for body in bodies if isinstance(body, str)]

    def extract_published_date(self) -> datetime | None:
        for value in self._iter_date_values():
            with suppress(ValueError):
                if value and (published := parse_date(str(value))).year >= MIN_PUBLISHED_YEAR:
                    return published
        return None

    def _iter_date_values(self) -> Iterator[object]:
        yield self.meta.get(_DATE_META_NAMES[0])
        yield self.get_property("datePublished")
        yield from map(self.meta.get, _DATE_META_NAMES[1:])
        yield self.tree.xpath("string(//*[@itemprop='datePublished']/@datetime)")
        # The extensive search takes any date in the text, such as a copyright year.
        day = find_date(self.tree, extensive_search=False, original_date=True, url=self.url)
        yield from self.tree.xpath("//time/@datetime[starts-with(., $day)]", day=day or "none")
        yield day


def _iter_json_ld(tree: Any) -> Iterator[dict[str, Any]]:
    for script in tree.iterfind(".//script[@type='application/ld+json']"):
        try:
            nodes = [json.loads(script.text or "", strict=False)]
        except (ValueError, RecursionError):
            continue
        for node in nodes:
            if isinstance(node, list):
                nodes += node
            elif isinstance(node, dict):
                nodes += [node.get("@graph"), node.get("mainEntity")]
                yield node
