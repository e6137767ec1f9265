"""Fingerprints of texts, for finding identical texts, edited versions and shared copy."""

import json
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import blake2b
from heapq import nsmallest
from itertools import chain

from sqlalchemy import Connection
from sqlalchemy import text as sql

from kcdwatch.paragraphs.split import find_sentence_spans
from kcdwatch.types import ArticleText

# An article is indexed by this many of its sentences: those with the smallest hashes, so that two
# edits of one story select mostly the same ones.
MINHASH_SIZE = 8
MIN_SENTENCE_CHARACTERS = 50
# Bounds the cost of a sentence that occurs in very many articles.
MAX_MATCHES_PER_HASH = 50

_NOT_LETTERS = re.compile(r"\W+")
_ASCII_NOT_LETTERS = bytes(code for code in range(128) if _NOT_LETTERS.match(chr(code)))
_MATCHING_ARTICLES = f"""
    CROSS JOIN articles ON articles.id IN (
        SELECT article_id FROM fingerprints WHERE hash = sentence.value AND {{condition}}
        ORDER BY article_id DESC LIMIT {MAX_MATCHES_PER_HASH}
    )
"""
# Within a batch, an article is compared with earlier ones only, as if they were added one by one.
_SELECT_COPIES = sql(f"""
    SELECT own.id, articles.id FROM json_each(:minhashes) AS minhash
    CROSS JOIN articles AS own ON own.id = CAST(minhash.key AS INTEGER)
    CROSS JOIN json_each(minhash.value) AS sentence
    {_MATCHING_ARTICLES.format(condition="article_id NOT BETWEEN own.id AND :last_id")}
    WHERE articles.outlet_id != own.outlet_id
    GROUP BY own.id, articles.id HAVING 2 * count(*) >= json_array_length(minhash.value)
""")
_SELECT_SIMILAR = sql(f"""
    SELECT articles.id FROM json_each(:minhash) AS sentence
    {_MATCHING_ARTICLES.format(condition="TRUE")}
    WHERE articles.outlet_id + 0 = :outlet_id
    GROUP BY articles.id HAVING count(*) >= 2 ORDER BY count(*) DESC, articles.id LIMIT 3
""")
_MARK_SHARED = sql(
    "UPDATE articles SET shared = 1 WHERE id IN (SELECT value FROM json_each(:ids)) AND NOT shared"
)
_INSERT_MINHASHES = sql(
    "INSERT OR IGNORE INTO fingerprints (hash, article_id) "
    "SELECT sentence.value, minhash.key "
    "FROM json_each(:minhashes) AS minhash, json_each(minhash.value) AS sentence"
)
_DELETE_MINHASH = sql(
    "DELETE FROM fingerprints "
    "WHERE article_id = :article_id AND hash IN (SELECT value FROM json_each(:minhash))"
)


def _hash_letters(text: str, digest_size: int) -> bytes:
    # `replace` and `translate` are many times faster than the regex, and usually leave it nothing.
    if not text.isascii():
        for character in "’“”‘—–…":
            text = text.replace(character, "")
    letters = text.casefold().encode(errors="ignore").translate(None, _ASCII_NOT_LETTERS)
    if not letters.isascii():
        letters = _NOT_LETTERS.sub("", letters.decode()).encode()
    return blake2b(letters, digest_size=digest_size).digest()


def compute_text_hash(text: ArticleText) -> str:
    """Hash the body, ignoring the title, spacing, case and punctuation."""
    return _hash_letters("".join(text.paragraphs) or text.title, 12).hex()


# A fetched text is hashed to look for an edited version, and again to index it.
@lru_cache(maxsize=8)
def hash_sentences(text: ArticleText) -> frozenset[int]:
    """Hash each sentence of MIN_SENTENCE_CHARACTERS or more."""
    return frozenset(
        int.from_bytes(_hash_letters(paragraph[start:end], 6))
        for paragraph in text.paragraphs
        for start, end in find_sentence_spans(paragraph)
        if end - start >= MIN_SENTENCE_CHARACTERS
    )


def _encode_minhash(sentence_hashes: frozenset[int]) -> str:
    return json.dumps(nsmallest(MINHASH_SIZE, sentence_hashes))


def compute_minhash(text: ArticleText) -> list[int]:
    return nsmallest(MINHASH_SIZE, hash_sentences(text))


def mark_shared_copies(connection: Connection, minhashes: Mapping[int, Sequence[int]]) -> None:
    """Index the articles, and mark each with other outlets' articles that have half its MinHash.

    `minhashes` is keyed by consecutive article ids.
    """
    parameters = {"minhashes": json.dumps(minhashes), "last_id": max(minhashes)}
    connection.execute(_INSERT_MINHASHES, parameters)
    if shared_ids := set(chain.from_iterable(connection.execute(_SELECT_COPIES, parameters))):
        connection.execute(_MARK_SHARED, {"ids": json.dumps(list(shared_ids))})


def delete_minhash(connection: Connection, article_id: int, text: ArticleText) -> None:
    minhash = _encode_minhash(hash_sentences(text))
    connection.execute(_DELETE_MINHASH, {"article_id": article_id, "minhash": minhash})


def get_similar_ids(
    connection: Connection, outlet_id: int, sentence_hashes: frozenset[int]
) -> list[int]:
    """Return the outlet's articles that share most of the MinHash, as candidates to compare."""
    parameters = {"outlet_id": outlet_id, "minhash": _encode_minhash(sentence_hashes)}
    return list(connection.scalars(_SELECT_SIMILAR, parameters))
