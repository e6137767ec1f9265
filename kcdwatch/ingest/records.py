"""Turn a record of an imported file into a validated article."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Any

from kcdwatch import limits
from kcdwatch.ingest.cells import (
    decode_character_references,
    extract_row_blocks,
    extract_row_title,
    get_cell_text,
    get_row_text,
    parse_literal,
)
from kcdwatch.ingest.dates import DATE_ORDERS, AmbiguousDateError, extract_url_date, parse_date
from kcdwatch.ingest.language import check_language
from kcdwatch.ingest.validation import MIN_IMPORTED_WORDS, is_too_large, validate_content
from kcdwatch.io.csv_writer import unescape_cell
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.types import Article, ArticleState, ArticleText, ImportedArticle, get_utc_now
from kcdwatch.urls import is_site_root, is_url_like, is_web_url, strip_credentials

# Allows for a local date that is read as UTC.
MAX_FUTURE_OFFSET = timedelta(days=1)
MIN_PUBLISHED_YEAR = 1600
# Tools write a missing date as Unix time 0, in any time zone.
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# The columns that `export` computes. With "p_LABEL", they are not the user's metadata.
_EXPORT_COLUMNS = {
    "id", "published_source", "dated", "status", "detail", "shared_copy", "label", "lean", "topic",
    "opinion", "story", "model", "knowledge", "metadata",
}  # fmt: skip
_STATES_WITH_TEXT = (ArticleState.TEASER, ArticleState.NOT_ARTICLE, ArticleState.NOT_ENGLISH)
# NewsAPI and GNews end a truncated text with "[+1234 chars]".
_TRUNCATION_MARKER = re.compile(r"\[\+?\d+ chars\]$")
_EXPORTED_TIME = re.compile(r"[T ](?!00:00:00)\d\d:\d\d:\d\d\+00:00$")


@dataclass(frozen=True, slots=True)
class SourceRecord:
    """A row or a whole file, as read. It has `fields`, `html` or an `error`."""

    location: str
    fields: dict[str, Any] = field(default_factory=dict)
    other_columns: dict[str, Any] = field(default_factory=dict)
    date_orders: frozenset[str] = DATE_ORDERS
    # True for a table, where `export` escapes text that starts like a formula.
    is_escaped: bool = False
    html: bytes | None = None
    error: str = ""

    def estimate_size(self) -> int:
        values = (*self.fields.values(), *self.other_columns.values())
        return len(self.html or b"") + sum(len(str(value)) for value in values)


def parse_record(record: SourceRecord) -> ImportedArticle:
    """Parse without checking a row's language, so that not every worker loads the identifier.

    Raises:
        ValueError: With the reason, for an invalid record.
    """
    if record.error:
        raise ValueError(record.error)
    if record.html is not None:
        return _add_url_date(ImportedArticle(_parse_html(record.html), "page"))
    if {"status", "published_source"} <= record.other_columns.keys():
        return _parse_exported_row(record)
    article = replace(_parse_content(record.fields), **_parse_source_fields(record))
    return _add_url_date(ImportedArticle(article, metadata=_copy_metadata(record.other_columns)))


def parse_text_fields(fields: Mapping[str, Any]) -> Article:
    """Clean and validate `title` and `text`. Raise ValueError if there is no text."""
    return check_language(_parse_content(fields))


def _parse_content(fields: Mapping[str, Any]) -> Article:
    blocks = list(filter(None, map(decode_character_references, extract_row_blocks(fields))))
    article = validate_content(extract_row_title(fields), blocks, MIN_IMPORTED_WORDS)
    is_truncated = blocks and _TRUNCATION_MARKER.search(blocks[-1][-30:])
    if is_truncated and article.state is ArticleState.STORED:
        return replace(article, state=ArticleState.TEASER, detail="the text breaks off")
    return article


def _parse_html(html: bytes) -> Article:
    # Trafilatura takes half a second to import.
    from kcdwatch.ingest.pages import read_page

    if not html.strip():
        raise ValueError("no text")
    try:
        return read_page(html, None)
    except Exception as error:  # A parser failure on one page must not stop the import.
        raise ValueError(f"could not be parsed: {error!r:.200}") from error


def _parse_source_fields(record: SourceRecord) -> dict[str, Any]:
    fields = record.fields
    # As in NewsAPI: {"id": ..., "name": ...}.
    if isinstance(source := parse_literal(fields.get("outlet")), dict):
        fields = fields | {"outlet": source.get("name") or source.get("title")}
    url, outlet, date_text = (
        get_cell_text(fields, name) for name in ("url", "outlet", "published")
    )
    if is_web_url(outlet) and not is_site_root(outlet) and url in ("", outlet):
        url, outlet = outlet, ""  # A `source` column that holds the article's URL.
    return {
        "url": _validate_url(strip_credentials(url)) if url else None,
        "outlet": strip_credentials(outlet)[: limits.MAX_TITLE_CHARACTERS] or None,
        "published": _parse_published(date_text, record.date_orders) if date_text else None,
    }


def _validate_url(url: str) -> str:
    if is_web_url(url):
        return url
    if is_url_like(url) and is_web_url(f"https://{url}"):
        return f"https://{url}"
    # In a malformed URL, anything before "@" may be a password.
    quoted_url = re.sub(r"(?s)^.*@", "...@", url)[:60]
    raise ValueError(f"'{quoted_url}' is not an http(s) URL")


def _parse_published(text: str, date_orders: frozenset[str]) -> datetime:
    try:
        published = parse_date(text, date_orders)
    except AmbiguousDateError as error:
        raise ValueError(f"{error}, or use --date-order") from error
    if published > get_utc_now() + MAX_FUTURE_OFFSET:
        raise ValueError(f"the date '{text[:60]}' is in the future; correct it or leave it empty")
    if published.year < MIN_PUBLISHED_YEAR:
        raise ValueError(f"the date '{text[:60]}' is before the year {MIN_PUBLISHED_YEAR}")
    return published


def _add_url_date(imported: ImportedArticle) -> ImportedArticle:
    article = imported.article
    if article.published and article.published <= get_utc_now() + MAX_FUTURE_OFFSET:
        is_placeholder = abs(article.published - UNIX_EPOCH) < timedelta(days=1)
        if not is_placeholder:
            return imported
    published = extract_url_date(article.url or "")
    return replace(imported, article=replace(article, published=published), published_source="url")


def _copy_metadata(values: Mapping[str, Any]) -> dict[str, Any]:
    """Replace NaN and Infinity, which are not valid JSON, with null."""
    try:
        return json.loads(json.dumps(values), parse_constant=lambda _: None) if values else {}
    except RecursionError as error:
        raise ValueError("a column is nested too deeply") from error


def _parse_exported_row(record: SourceRecord) -> ImportedArticle:
    """Restore a row that `export` wrote. Its text is not cleaned again, which could drop more."""
    if record.is_escaped:
        record = replace(record, fields={k: unescape_cell(v) for k, v in record.fields.items()})
    fields, columns = record.fields, record.other_columns
    lines = list(filter(None, map(normalize_text, get_row_text(fields).splitlines())))
    title = normalize_text(str(fields.get("title") or ""))[: limits.MAX_TITLE_CHARACTERS]
    status, source = (get_cell_text(columns, name) for name in ("status", "published_source"))
    # Any other status, such as "classified", is that of a stored article.
    state = ArticleState(status) if status in ArticleState else ArticleState.STORED
    source_fields = _parse_source_fields(record)
    detail = unescape_cell(get_cell_text(columns, "detail"))
    article = Article(state, ArticleText(title, lines), detail, **source_fields)
    revalidated = None
    if lines and (state is not ArticleState.STORED or is_too_large(lines)):
        revalidated = replace(parse_text_fields(fields), **source_fields)
        if state not in _STATES_WITH_TEXT:
            article = revalidated
    # An item without a date in its feed is dated by the fetch. An undated import has no date,
    # unless the user filled one in, or an earlier release exported the time of the import.
    if source == "first_seen" and (
        get_cell_text(columns, "dated").lower() == "true"
        or not _EXPORTED_TIME.search(get_cell_text(fields, "published"))
    ):
        source = "import"
    metadata = _parse_exported_metadata(columns)
    id_text = get_cell_text(columns, "id")
    exported_id = int(id_text) if id_text.isdecimal() else None
    return ImportedArticle(article, source or "import", metadata, True, revalidated, exported_id)


def _parse_exported_metadata(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `metadata` column's object, with any columns that the user added."""
    metadata = columns.get("metadata") or {}
    try:
        metadata = dict(json.loads(metadata) if isinstance(metadata, str) else metadata)
    except (ValueError, TypeError, RecursionError) as error:
        raise ValueError("'metadata' is not a JSON object") from error
    for name, value in columns.items():
        if name not in _EXPORT_COLUMNS and not name.startswith("p_"):
            metadata[name] = value
    return _copy_metadata(metadata)
