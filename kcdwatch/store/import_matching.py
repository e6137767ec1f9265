"""Find the article of an earlier import that a row may correct, where no URL identifies it."""

import sys
from collections import defaultdict
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from sqlalchemy import Connection, Row, select

from kcdwatch.store.duplicates import find_edited_version
from kcdwatch.store.imported_rows import PreparedImport
from kcdwatch.store.outlets import SITE_PREFIX, find_outlet_by_key
from kcdwatch.store.revisions import is_revision_path
from kcdwatch.store.schema import articles, imported_rows
from kcdwatch.store.texts import get_texts
from kcdwatch.types import ArticleState, ArticleText
from kcdwatch.urls import UNKNOWN_SITE

# Two versions of a text share at least this fraction of the shorter one's word pairs.
MIN_BIGRAM_OVERLAP = 0.5
MAX_CANDIDATES = 20


class Candidate(NamedTuple):
    id: int
    # The file that it was imported from.
    file: str | None
    # The row is another outlet's copy, unless its file revises `file`.
    has_other_outlet: bool = False
    has_similar_text: bool = True
    # The row corrects it, whatever the rest of its file holds.
    is_certain: bool = False


class _IndexedArticle(NamedTuple):
    id: int
    outlet_id: int
    title: str
    file: str | None


class CandidateFinder:
    """An index of the imported articles without a URL, as they were when it was created."""

    def __init__(self, connection: Connection) -> None:
        self._by_id: dict[int, _IndexedArticle] = {}
        self._by_hash: defaultdict[str, list[_IndexedArticle]] = defaultdict(list)
        self._by_heading: defaultdict[tuple[str, datetime | None], list[_IndexedArticle]]
        self._by_heading = defaultdict(list)
        self._unknown_outlet_id = find_outlet_by_key(connection, SITE_PREFIX + UNKNOWN_SITE)
        query = (
            select(articles, imported_rows.c.file)
            .select_from(articles.outerjoin(imported_rows))
            .where(
                articles.c.feed_id.is_(None),
                articles.c.url.is_(None),
                articles.c.state != ArticleState.DUPLICATE,
            )
        )
        for row in connection.execute(query):
            entry = self._by_id[row.id] = _IndexedArticle(
                row.id, row.outlet_id, row.title, row.file and sys.intern(row.file)
            )
            self._by_hash[row.text_hash].append(entry)
            if row.title:
                published = None if row.published_source == "first_seen" else row.published
                self._by_heading[row.title, published].append(entry)

    def find_candidate(
        self, connection: Connection, item: PreparedImport, outlet_id: int, file: str
    ) -> Candidate | None:
        if not self._by_id:
            return None
        article = item.imported.article
        text = article.text
        has_outlet = bool(article.outlet or article.url)

        def get_sort_key(entry: _IndexedArticle) -> tuple[bool, ...]:
            return (
                entry.outlet_id != outlet_id,
                entry.id != item.imported.exported_id,
                not is_revision_path(file, entry.file),
                entry.outlet_id != self._unknown_outlet_id,
            )

        def build_candidate(entry: _IndexedArticle) -> Candidate:
            has_same_outlet = entry.outlet_id == outlet_id
            is_known = has_outlet and entry.outlet_id != self._unknown_outlet_id
            is_certain = entry.id == item.imported.exported_id or (
                has_same_outlet and entry.title == text.title
            )
            has_other_outlet = is_known and not has_same_outlet
            return Candidate(entry.id, entry.file, has_other_outlet, is_certain=is_certain)

        same_text = self._by_hash.get(item.text_hash, [])[-MAX_CANDIDATES:]
        same_text = [entry for entry in same_text if entry.title == text.title]
        entries = self._by_heading.get((text.title, article.published), [])[-MAX_CANDIDATES:]
        # An outlet's own version of a wire story takes precedence over another's identical one.
        for entry in sorted([*same_text, *entries], key=get_sort_key):
            if entry in same_text or _is_similar(connection, entry.id, text):
                return build_candidate(entry)
        if edited := self._by_id.get(find_edited_version(connection, text, outlet_id) or 0):
            return build_candidate(edited)
        own_entries = [entry for entry in entries if entry.outlet_id == outlet_id]
        if len(own_entries) == 1 and article.published:
            return Candidate(own_entries[0].id, own_entries[0].file, has_similar_text=False)
        return None


def _is_similar(connection: Connection, article_id: int, text: ArticleText) -> bool:
    stored_text = get_texts(connection, [article_id])[article_id]
    stored, new = (set(pairwise(t.text.casefold().split())) for t in (stored_text, text))
    return len(stored & new) >= max(1, MIN_BIGRAM_OVERLAP * min(len(stored), len(new)))


def is_different_article(
    connection: Connection, row: Row, item: PreparedImport, is_in_same_file: bool
) -> bool:
    """Return True if `item` is another story that was published at the URL of `row`."""
    article = item.imported.article
    if is_in_same_file and item.imported.is_exported:
        return True
    if article.state is not ArticleState.STORED or row.state != ArticleState.STORED:
        return False
    has_other_title = row.title and article.text.title not in ("", row.title)
    has_other_date = article.published and article.published.date() != row.published.date()
    # Without both titles, only the text can tell two rows of one file apart.
    lacks_title = is_in_same_file and not (row.title and article.text.title)
    return bool(
        (has_other_title or lacks_title)
        and (is_in_same_file or has_other_date)
        and item.text_hash != row.text_hash
        and not _is_similar(connection, row.id, article.text)
    )
