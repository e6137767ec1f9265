"""Decide whether a file is a revision of an earlier file, or another file with the same stories.

Only a revision may move an article without a URL to another outlet, or replace its whole text.
That most rows are already stored is no evidence: it is also true of another outlet's wire copy.
"""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache
from pathlib import PurePath

from sqlalchemy import Connection
from sqlalchemy import text as sql

# Two files have the same rows if this fraction matches.
MIN_ROW_OVERLAP = 0.9

_REVISION_WORD = re.compile(r"fix(?:ed|es)?|correct(?:ed|ions?)|revised|edited|updated|v\d+")
_FROM_IMPORTS = "FROM articles LEFT JOIN imported_rows ON article_id = articles.id"
_COUNT_BY_FILE = sql(
    f"SELECT file, count(*) {_FROM_IMPORTS} "
    "WHERE articles.id IN (SELECT value FROM json_each(:ids)) GROUP BY file"
)
_COUNT_OF_FILE = sql(
    f"SELECT count(*) {_FROM_IMPORTS} "
    "WHERE file IS :file AND feed_id IS NULL AND articles.id <= :id"
)


def _split_name(file: str) -> tuple[list[str], set[str]]:
    """Return the other words of the file's name, and its revision words."""
    words = re.findall(r"[^\W_]+", PurePath(file.lower().removesuffix(".gz")).stem)
    revision_words = set(filter(_REVISION_WORD.fullmatch, words))
    return [word for word in words if word not in revision_words], revision_words


@lru_cache(maxsize=1024)
def is_revision_path(file: str, earlier_file: str | None) -> bool:
    """Return True for the same path, and for "a-fixed.csv" or "fixed.csv" after "a.csv"."""
    if earlier_file is None or file == earlier_file:
        return file == earlier_file
    (words, revision_words), (earlier_words, earlier_revision_words) = map(
        _split_name, (file, earlier_file)
    )
    return bool(revision_words - earlier_revision_words) and words in ([], earlier_words)


def find_revised_files(
    connection: Connection,
    file: str,
    row_count: int,
    matched_ids: Collection[int],
    candidate_ids: Collection[int],
    last_old_id: int,
) -> set[str | None]:
    """Return the earlier files that `file` revises. None is that of a release that stored no path.

    `matched_ids` are the articles that its rows identify, and `candidate_ids` those they resemble.
    """

    def count_by_file(ids: Iterable[int]) -> Counter[str | None]:
        rows = connection.execute(_COUNT_BY_FILE, {"ids": json.dumps(list(ids))})
        return Counter(dict(rows.all()))

    def is_revised(earlier_file: str | None, overlap_count: int) -> bool:
        has_matches = match_counts[earlier_file] > 0
        has_revision_path = is_revision_path(file, earlier_file)
        if has_revision_path and overlap_count >= MIN_ROW_OVERLAP * row_count:
            return True
        if not (has_matches or (has_revision_path and 2 * overlap_count > row_count)):
            return False
        parameters = {"file": earlier_file, "id": last_old_id}
        return overlap_count >= MIN_ROW_OVERLAP * connection.scalar(_COUNT_OF_FILE, parameters)

    match_counts = count_by_file(matched_ids)
    return {
        earlier_file
        for earlier_file, count in count_by_file(set(candidate_ids) - set(matched_ids)).items()
        if is_revised(earlier_file, count + match_counts[earlier_file])
    }
