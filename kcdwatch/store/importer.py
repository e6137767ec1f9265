"""Decide whether each imported row is a new article, a duplicate or a correction.

A row is identified by its URL, else by its outlet and text. Without a URL, a row whose outlet or
text differs from a stored one may be a correction or another article, such as a second outlet's
copy of a wire story. Such rows are deferred until the whole file shows which it is.
"""

import json
import logging
import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import IO

from sqlalchemy import Connection, Row, bindparam, select
from sqlalchemy import text as sql

from kcdwatch.store.addresses import find_by_url_key
from kcdwatch.store.articles import add_imported_article
from kcdwatch.store.corrections import CORRECTED, apply_correction
from kcdwatch.store.database import Database
from kcdwatch.store.duplicates import find_duplicate
from kcdwatch.store.import_matching import Candidate, CandidateFinder, is_different_article
from kcdwatch.store.imported_rows import (
    PreparedImport,
    get_import_file,
    get_last_article_id,
    insert_imports,
)
from kcdwatch.store.outlet_changes import reconcile_outlet
from kcdwatch.store.outlets import get_or_create_outlet
from kcdwatch.store.revisions import find_revised_files
from kcdwatch.store.schema import articles
from kcdwatch.types import ArticleState

logger = logging.getLogger(__name__)

DEFERRED_BATCH_SIZE = 100
DUPLICATE = ArticleState.DUPLICATE.value

_SELECT_KNOWN_URL_KEYS = sql(
    "SELECT key FROM addresses WHERE key IN (SELECT value FROM json_each(:keys))"
)
_SELECT_KNOWN_HASHES = sql(
    "SELECT text_hash, outlet_id FROM articles "
    "WHERE text_hash IN (SELECT value FROM json_each(:hashes))"
)
_SELECT_SAME_TEXT = select(articles).where(
    articles.c.text_hash == bindparam("hash"),
    articles.c.state + "" != ArticleState.DUPLICATE.value,
    (articles.c.outlet_id + 0 == bindparam("outlet_id")) | (articles.c.url == bindparam("url")),
)


class FileImporter:
    """Stores the rows of one file. `spool` is an empty temporary file for deferred rows."""

    def __init__(
        self, database: Database, path: Path, finder: CandidateFinder, spool: IO[bytes]
    ) -> None:
        self.status_counts = Counter[str]()
        self.undated_count = 0
        self._database, self._finder, self._spool = database, finder, spool
        self._file = str(path.resolve()).encode(errors="replace").decode()
        with database.begin_read() as connection:
            self._last_old_id = get_last_article_id(connection)
        # Older articles that a row of this file has matched. Each can be corrected only once.
        self._matched_ids: set[int] = set()
        self._deferred_count = 0
        self._candidate_ids: set[int] = set()
        self._changed_outlet_ids: set[int] = set()
        self._new_items: list[tuple[PreparedImport, int]] = []

    def add_batch(self, items: Sequence[PreparedImport]) -> None:
        with self._database.begin_write() as connection:
            keys = json.dumps([key for item in items for key in item.url_keys])
            hashes = json.dumps([item.text_hash for item in items])
            known_keys = set(connection.scalars(_SELECT_KNOWN_URL_KEYS, {"keys": keys}))
            known_texts = set(
                map(tuple, connection.execute(_SELECT_KNOWN_HASHES, {"hashes": hashes}))
            )
            outlet_ids: dict[tuple[str | None, str], int] = {}
            for item in items:
                article = item.imported.article
                if (outlet := (article.outlet, item.site)) not in outlet_ids:
                    outlet_ids[outlet] = get_or_create_outlet(connection, *outlet)
                text_key = (item.text_hash, outlet_id := outlet_ids[outlet])
                if (
                    text_key in known_texts
                    or known_keys.intersection(item.url_keys)
                    or article.canonical_url
                ):
                    self._flush_new_items(connection)
                    self._match_item(connection, item, outlet_id)
                else:
                    self._add_or_defer(connection, item, outlet_id)
                known_keys.update(item.url_keys)
                known_texts.add(text_key)
            self._flush_new_items(connection)

    def finish(self, is_single_article: bool) -> None:
        """Store the deferred rows, each as a correction or as a new article."""
        row_count = self.status_counts.total() + self._deferred_count
        known_count = len(self._matched_ids) + self._deferred_count
        is_mostly_stored = 2 * known_count > row_count and not is_single_article
        revised_files = set()
        if self._candidate_ids:
            with self._database.begin_read() as connection:
                revised_files = find_revised_files(
                    connection,
                    self._file,
                    row_count,
                    self._matched_ids,
                    self._candidate_ids,
                    self._last_old_id,
                )
        copy_count = 0
        for batch in batched(self._iter_deferred(), DEFERRED_BATCH_SIZE):
            with self._database.begin_write() as connection:
                for item, candidate in batch:
                    is_correction = candidate.is_certain or candidate.file in revised_files
                    if candidate.has_similar_text and not candidate.has_other_outlet:
                        is_correction |= is_mostly_stored or candidate.file == self._file
                    copy_count += candidate.has_other_outlet and not is_correction
                    self._store_deferred(connection, item, candidate.id if is_correction else None)
        if copy_count:
            logger.info(
                "%s: rows kept as copies of another outlet's articles: %d. If the two outlets "
                "are one, use 'kcdwatch outlets merge'.",
                self._file,
                copy_count,
            )
        for outlet_id in self._changed_outlet_ids:
            with self._database.begin_write() as connection:
                reconcile_outlet(connection, outlet_id)

    def _is_claimed(self, article_id: int) -> bool:
        return article_id > self._last_old_id or article_id in self._matched_ids

    def _match_item(self, connection: Connection, item: PreparedImport, outlet_id: int) -> None:
        article = item.imported.article
        parameters = {"hash": item.text_hash, "outlet_id": outlet_id, "url": article.url}
        same_text = connection.execute(_SELECT_SAME_TEXT, parameters).all()
        same_text = sorted(same_text, key=lambda row: self._is_claimed(row.id))
        row = next((row for row in same_text if article.url and row.url == article.url), None)
        if not row and item.url_keys and (row := find_by_url_key(connection, item.url_keys[0])):
            is_claimed = self._is_claimed(row.id)
            if is_different_article(connection, row, item, is_claimed):
                return self._add_new(item, outlet_id)
        if row:
            if row.state == ArticleState.DUPLICATE or self._is_claimed(row.id):
                return self._add_repeat(connection, item)
            return self._correct(connection, row, item, outlet_id)
        is_stored = article.state is ArticleState.STORED
        # Teasers and error pages at different URLs often have identical text.
        row = next((row for row in same_text if is_stored or not (row.url and article.url)), None)
        if not row:
            if article.canonical_url and find_duplicate(connection, article, outlet_id):
                return self._add_repeat(connection, item)
            return self._add_or_defer(connection, item, outlet_id)
        if self._is_claimed(row.id):
            if item.imported.is_exported:
                return self._add_new(item, outlet_id)
        elif not (row.url and article.url):
            return self._correct(connection, row, item, outlet_id)
        elif row.feed_id is None and article.text.title == row.title:
            # Only its URL differs.
            return self._defer(item, Candidate(row.id, get_import_file(connection, row.id)))
        self.status_counts[DUPLICATE] += 1
        return None

    def _add_or_defer(self, connection: Connection, item: PreparedImport, outlet_id: int) -> None:
        if candidate := self._finder.find_candidate(connection, item, outlet_id, self._file):
            self._defer(item, candidate)
        else:
            self._add_new(item, outlet_id)

    def _add_new(self, item: PreparedImport, outlet_id: int) -> None:
        self._new_items.append((item, outlet_id))
        article = item.imported.article
        self.status_counts[article.state.value] += 1
        if article.state is not ArticleState.STORED:
            logger.info("%s will not be classified: %s.", item.location, article.detail)
        elif not article.published:
            self.undated_count += 1

    def _add_repeat(self, connection: Connection, item: PreparedImport) -> None:
        """A second row for one article is a duplicate, unless it has a fuller text."""
        self.status_counts[add_imported_article(connection, item.imported.article).value] += 1

    def _flush_new_items(self, connection: Connection) -> None:
        insert_imports(connection, self._new_items, self._file)
        self._new_items.clear()

    def _correct(
        self, connection: Connection, row: Row, item: PreparedImport, outlet_id: int
    ) -> None:
        self._matched_ids.add(row.id)
        status = apply_correction(connection, row, item, outlet_id, self._file)
        self.status_counts[status] += 1
        if status == CORRECTED:
            logger.debug("%s corrected article %d.", item.location, row.id)
        if status != DUPLICATE and outlet_id != row.outlet_id:
            self._changed_outlet_ids.add(outlet_id)

    def _defer(self, item: PreparedImport, candidate: Candidate) -> None:
        pickle.dump((item, candidate), self._spool)
        self._deferred_count += 1
        self._candidate_ids.add(candidate.id)

    def _iter_deferred(self) -> Iterator[tuple[PreparedImport, Candidate]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._deferred_count))

    def _store_deferred(
        self, connection: Connection, item: PreparedImport, article_id: int | None
    ) -> None:
        article = item.imported.article
        outlet_id = get_or_create_outlet(connection, article.outlet, item.site)
        if article_id and not self._is_claimed(article_id):
            row = connection.execute(select(articles).where(articles.c.id == article_id)).one()
            self._correct(connection, row, item, outlet_id)
        elif find_duplicate(connection, article, outlet_id):
            self.status_counts[DUPLICATE] += 1
        else:
            self._add_new(item, outlet_id)
            self._flush_new_items(connection)
