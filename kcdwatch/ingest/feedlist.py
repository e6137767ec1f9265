"""Read the user's list of feeds: a URL per line with an optional name, or OPML."""

import csv
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import listparser

from kcdwatch import limits
from kcdwatch.errors import UsageError
from kcdwatch.io.text_file import read_text
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.types import ListedFeed
from kcdwatch.urls import get_site, is_url_like, is_web_url, normalize_name, strip_credentials

logger = logging.getLogger(__name__)

_URL = re.compile(r"""https?://[^\s"<>|]+""", re.IGNORECASE)
# A "#" inside a URL is its fragment.
_COMMENT = re.compile(r"""(?:^[\s"]*|\s)#.*""")
# A comma or semicolon may be part of a URL, but not before a name or at the end.
_NEXT_CELL = re.compile(r"[,;]+(?=[^/=&?%]*$)(?!\d+$|[\w,-]*\.(?:xml|rss|html?)$)")
_BULLET = re.compile(r"^(?:[*+•]|\d+[.)]) ")
_OPML_URL = re.compile(r"""xmlUrl\s*=\s*["']?http""", re.IGNORECASE)
_SPLIT_LOGIN = re.compile(r"\w+://[^/@:\s]+:(?!\d+(?:/|[\s,;]|$))[^@]*[/?#\s|\"<>][^@]*@")
# An unescaped "@" in a password leaves part of it as the host, and the real host further on.
_DOUBLE_LOGIN = re.compile(
    r"\w+://[^/@:\s]+:[^/@]*@(?!localhost\b)[^@/?#]*[/?#][^@]*[^@/]@[\w-]+\."
)
# In "https://me:12/abc@host", the user name and password also parse as a host, port and path.
_LOGIN_AS_PORT = re.compile(r"\w+://(?!(?:localhost|\d+(?:\.\d+){3}):|\[)[^/:?#]+:\d*[/?#].*@")
# The same with a separator in the password, which moves the "@" and the host into the name.
_LOGIN_AS_PORT_AND_NAME = re.compile(r"\w+://[^/:?#.]+:\d*[/?#]\S*[\s,;]\S+@[\w-]+\.")
_LOGIN_IN_NAME = re.compile(r"\S:[^\s@:]+@|\S@[\w.:-]+/")
_LOGIN_ADVICE = "In a password, percent-encode characters such as '/', '#' and space."
_DELIMITERS = ",;\t|"
# Normalized column names, in order of precedence.
_URL_COLUMNS = ("feedurl", "rssurl", "xmlurl", "rssfeed", "rss", "url", "feed", "feedlink", "link")
_NAME_COLUMNS = (
    "outlet",
    "outletname",
    "name",
    "source",
    "sourcename",
    "publisher",
    "publication",
    "feedname",
    "title",
)
_NOTES_COLUMN = re.compile("note|comment|remark|descr|categor|tag|topic|section|folder|type|lang")
_PADDING = " \t,;|:=\"'`<>-–—"
_HEADING = re.compile(
    r"(?:\W*\b(?:outlets?|names?|urls?|feeds?|links?|rss|sources?|sep)\b)+\W*", re.I
)
# Such as "World", "Top Stories" and "NYT > Politics".
_SECTION_TITLE = re.compile(
    r""".*(?:[>|:»]|\ [-–—]\ ).*|(?:\W*\b(?:all|analysis|and|articles|blog|breaking|business|feed
    |front|headlines|home|international|latest|local|nation(?:al)?|news|opinion|page|politics|posts
    |rss|stories|top|u\.?s|world)\b)*\W*""",
    re.IGNORECASE | re.VERBOSE,
)


class _Entry(NamedTuple):
    location: str
    url: str
    name: str = ""
    error: str = ""


class _Header(NamedTuple):
    delimiter: str
    width: int
    url_index: int
    name_index: int | None


def read_feed_list(path: Path) -> tuple[list[ListedFeed], list[str]]:
    """Return the distinct feeds, and a message for each invalid line.

    Messages never quote a line: a password cannot be reliably removed from a malformed URL.
    """
    if not path.exists():
        raise UsageError(
            f"No feed list at {path}. Name one with --feeds, or run 'kcdwatch init' for a starter."
        )
    text = read_text(path, limits.MAX_FEED_LIST_BYTES)
    feeds: dict[str, ListedFeed] = {}
    messages = []
    is_opml = "<opml" in text[:2000].lower()
    for location, url, name, error in _parse_opml(text) if is_opml else _parse_lines(text):
        if not (feeds or is_opml or error or re.search(r"/|\w\.\w\w", url)):
            logger.info("%s, %s: skipped as a title.", path, location)
        elif error or not is_web_url(url):
            messages.append(f"{path}, {location}: {error or _describe_invalid_url(url)}")
        elif _LOGIN_AS_PORT.match(url):
            messages.append(
                f"{path}, {location}: the URL has either a port or a password. {_LOGIN_ADVICE} "
                "After a port, write '@' as '%40'."
            )
        elif url not in feeds or not feeds[url].outlet:
            feeds[url] = ListedFeed(url, name or None)
        elif name and name != feeds[url].outlet:
            messages.append(
                f"{path}, {location}: this feed is already listed as {feeds[url].outlet}"
            )
    if not feeds:
        raise UsageError(" ".join([f"{path} lists no feeds.", *messages[:1]]))
    return list(feeds.values()), messages


def _describe_invalid_url(url: str) -> str:
    return f"the URL is malformed. {_LOGIN_ADVICE}" if _URL.match(url) else "no http(s) URL"


def _parse_opml(text: str) -> Iterator[_Entry]:
    """A title is no outlet name if it names a section, or if several sites have it."""
    # The text is decoded already, so its declared encoding no longer holds.
    body = re.sub(r"^\s*<\?xml.*?\?>", "", normalize_text(text)).encode(
        "ascii", "xmlcharrefreplace"
    )
    feeds = [
        (feed["url"].strip(), normalize_text(feed["title"] or "")[: limits.MAX_TITLE_CHARACTERS])
        for feed in listparser.parse(body)["feeds"]
    ]
    # The parser silently skips malformed entries.
    declared_urls = _OPML_URL.findall(re.sub(r"<!--.*?(?:-->|$)", "", text, flags=re.DOTALL))
    if len(declared_urls) > len(feeds):
        logger.warning(
            "The OPML is malformed: read %d of its %d feeds.", len(feeds), len(declared_urls)
        )
    sites = defaultdict(set)
    for url, title in feeds:
        sites[title].add(get_site(url) if is_web_url(url) else "")
    for number, (url, title) in enumerate(feeds, start=1):
        is_name = len(sites[title]) == 1 and not _SECTION_TITLE.fullmatch(title)
        yield _Entry(f"feed {number}", url, title if is_name else "")


def _parse_lines(text: str) -> Iterator[_Entry]:
    header = None
    for number, raw_line in enumerate(text.splitlines(), start=1):
        raw_line = _COMMENT.sub("", raw_line[: 2 * limits.MAX_URL_CHARACTERS])
        # Tabs delimit columns, and `normalize_text` would turn them into spaces.
        line = "\t".join(map(normalize_text, raw_line.split("\t")))
        content = _BULLET.sub("", line.strip()).strip(_PADDING)
        location = f"line {number}"
        if new_header := _parse_header(line):
            header = new_header
        elif content and not _HEADING.fullmatch(content):
            entry = header and _parse_table_row(line, header, location)
            yield entry or _parse_free_line(content, location)


def _split_cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [normalize_text(cell) for cell in cells]


def _parse_header(line: str) -> _Header | None:
    if "://" in line:
        return None
    for delimiter in _DELIMITERS:
        keys = list(map(normalize_name, _split_cells(line, delimiter)))
        url_index, name_index = (
            next((keys.index(key) for key in names if key in keys), None)
            for names in (_URL_COLUMNS, _NAME_COLUMNS)
        )
        if len(keys) > 1 and url_index is not None:
            if (
                name_index is None
                and len(keys) == 2
                and not _NOTES_COLUMN.match(keys[1 - url_index])
            ):
                name_index = 1 - url_index
            return _Header(delimiter, len(keys), url_index, name_index)
    return None


def _parse_table_row(line: str, header: _Header, location: str) -> _Entry | None:
    """Return None if `line` does not fit `header`."""
    cells = _split_cells(line, header.delimiter)
    if any(cells[header.width :]):
        return None
    cells += [""] * header.width
    entry = _parse_free_line(cells[header.url_index].strip(_PADDING), location)
    if not is_web_url(entry.url):
        return None
    if header.name_index is None or entry.name:
        return entry
    return entry._replace(name=strip_credentials(cells[header.name_index]))


def _parse_free_line(line: str, location: str) -> _Entry:
    match = _URL.search(line)
    if match is None:
        return _Entry(
            location, f"https://{line}" if is_url_like(line) and "://" not in line else line
        )
    url = _NEXT_CELL.split(match[0], maxsplit=1)[0]
    before, after = line[: match.start()], line[match.start() + len(url) :]
    if _URL.search(after):
        return _Entry(location, "", error="two URLs; put each feed on its own line")
    # An unescaped character has split a login, so part of it would be taken as the host or name.
    if (
        _SPLIT_LOGIN.match(line, match.start())
        or _DOUBLE_LOGIN.match(line, match.start())
        or _LOGIN_AS_PORT_AND_NAME.match(line, match.start())
        or _LOGIN_IN_NAME.search(f"{before} {after}")
    ):
        return _Entry(location, "", error=f"the URL is malformed. {_LOGIN_ADVICE}")
    scheme, rest = url.split(":", 1)
    names = _split_names(before, before.rstrip(' "<')[-1:])
    if len(names) > 1:
        error = "several columns before the URL; add a header such as 'name,notes,url'"
        return _Entry(location, "", error=error)
    names = names or _split_names(after, after.lstrip(' ">')[:1]) or [""]
    return _Entry(location, f"{scheme.lower()}:{rest}", names[0])


def _split_names(text: str, delimiter: str) -> list[str]:
    """Return the non-empty cells of `text`. `delimiter` is the character next to the URL."""
    is_table = bool(delimiter) and delimiter in _DELIMITERS
    text = text.removeprefix('"') if text.lstrip('" ').startswith(delimiter) else text
    cells = _split_cells(text, delimiter) if is_table else [normalize_text(text)]
    return [name for cell in cells if (name := cell.strip(_PADDING))]
