"""Map the column names of a user's file to an article's fields."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from kcdwatch.urls import normalize_name

# In order of precedence. Case, spaces and punctuation are ignored.
COLUMN_NAMES = {
    "text": (
        "text", "maintext", "full_text", "article_text", "body_text", "story_text", "article_body",
        "body", "content_original", "full_content", "content_text", "content", "content_html",
        "paragraphs", "article",
    ),
    "url": (
        "url", "link", "article_url", "web_url", "permalink", "canonical_url",
        "document_identifier",
    ),
    "title": ("title", "headline", "article_title", "web_title"),
    "outlet": (
        "outlet", "media_name", "source_name", "publication", "publisher", "source", "newspaper",
        "site_name", "source_domain", "domain", "source_common_name",
    ),
    "published": (
        "published", "publish_date", "published_date", "published_at", "publication_date",
        "date_publish", "date_published", "pub_date", "published_time", "web_publication_date",
        "date", "datetime", "seen_date",
    ),
}  # fmt: skip
FIELDS = tuple(COLUMN_NAMES)


class ColumnMapping:
    """`overrides` maps a field to the name of its column, or to "" for none."""

    def __init__(self, overrides: Mapping[str, str] | None = None) -> None:
        self.overrides = dict(overrides or {})
        reserved_keys = set(map(normalize_name, self.overrides.values()))
        self._keys = {
            field: [key for key in map(normalize_name, names) if key not in reserved_keys]
            for field, names in COLUMN_NAMES.items()
        } | {
            field: [normalize_name(name)] if name else [] for field, name in self.overrides.items()
        }
        self._resolve_cached = lru_cache(256)(self._resolve_names)

    def resolve_columns(self, names: Iterable[str]) -> dict[str, str]:
        """Return the column of each field that has one among `names`."""
        return self._resolve_cached(tuple(names))

    def resolve_row(self, row: Mapping[str, object]) -> dict[str, str]:
        """As `resolve_columns`, but skip an empty text column, such as `text` in news-please."""
        columns = self.resolve_columns(row)
        if "text" in columns and not row[columns["text"]]:
            filled_columns = self.resolve_columns(name for name, value in row.items() if value)
            return columns | {"text": filled_columns.get("text", columns["text"])}
        return columns

    def has_text_column(self, names: Iterable[str]) -> bool:
        return "text" in self.resolve_columns(names)

    def _resolve_names(self, names: tuple[str, ...]) -> dict[str, str]:
        names_by_key = {normalize_name(name): name for name in reversed(names)}
        return {
            field: names_by_key[key]
            for field, keys in self._keys.items()
            for key in reversed(keys)
            if key in names_by_key
        }
