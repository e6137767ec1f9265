"""Read the recent articles: US political texts of 2021-2026, for training only."""

import json
import lzma
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from kcdwatch.errors import UsageError
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import split_blocks
from kcdwatch.types import ArticleText


class RecentArticle(NamedTuple):
    id: str
    site: str
    text: ArticleText


def iter_recent_articles(path: Path, sampling_interval: int = 1) -> Iterator[RecentArticle]:
    """Yield one in `sampling_interval` of the rows of an xz-compressed JSONL file."""
    try:
        with lzma.open(path) as file:
            for row in map(json.loads, file):
                if crc32(row["id"].encode()) % sampling_interval == 0:
                    yield RecentArticle(row["id"], row["site"], clean_row(row))
    except (lzma.LZMAError, EOFError, ValueError, KeyError) as error:
        raise UsageError(
            f"{path} must be xz-compressed JSONL with id, site, title and text: {error!r}"
        ) from error


def clean_row(row: Mapping[str, str]) -> ArticleText:
    return clean_article(row["title"] or "", split_blocks(row["text"]))
