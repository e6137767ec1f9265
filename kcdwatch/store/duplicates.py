"""Find the stored article of which a new one is a duplicate or an edited version."""

from sqlalchemy import Connection, bindparam, select

from kcdwatch.store.addresses import find_by_url_key
from kcdwatch.store.deduplication import compute_text_hash, get_similar_ids, hash_sentences
from kcdwatch.store.schema import articles
from kcdwatch.store.texts import get_texts
from kcdwatch.types import Article, ArticleState, ArticleText
from kcdwatch.urls import get_url_keys, normalize_url

# Two versions of a story share these fractions of the shorter and the longer one's sentences.
# A follow-up story that repeats background paragraphs shares less.
MIN_SHORTER_OVERLAP = 0.7
MIN_LONGER_OVERLAP = 0.4

_SELECT_BY_TEXT_HASH = select(articles.c.id).where(
    articles.c.text_hash == bindparam("hash"),
    # "+ 0" keeps SQLite from scanning the whole outlet by its index.
    articles.c.outlet_id + 0 == bindparam("outlet_id"),
    articles.c.state + "" == bindparam("state"),
)


def find_duplicate(connection: Connection, article: Article, outlet_id: int) -> int | None:
    """Return the stored article at this URL, or the outlet's with this canonical URL or text."""
    for index, key in enumerate(get_url_keys(article.url, article.canonical_url)):
        match = find_by_url_key(connection, key)
        is_stored = match is not None and (match.state == ArticleState.STORED or match.duplicate_of)
        if match and is_stored and (index == 0 or match.outlet_id == outlet_id):
            return match.duplicate_of or match.id
    # A canonical URL that may be a section's counts only if most of the text matches too.
    if article.canonical_url:
        match = find_by_url_key(connection, normalize_url(article.canonical_url))
        if match and match.state == ArticleState.STORED and match.outlet_id == outlet_id:
            stored_paragraphs = get_texts(connection, [match.id])[match.id].paragraphs
            common_paragraphs = set(article.text.paragraphs) & set(stored_paragraphs)
            if 2 * len(common_paragraphs) > len(article.text.paragraphs):
                return match.id
    parameters = {"hash": compute_text_hash(article.text), "state": article.state}
    return connection.scalar(_SELECT_BY_TEXT_HASH, parameters | {"outlet_id": outlet_id})


def find_edited_version(connection: Connection, text: ArticleText, outlet_id: int) -> int | None:
    """Return the outlet's stored article that has most sentences in common with `text`."""
    hashes = hash_sentences(text)
    for article_id in get_similar_ids(connection, outlet_id, hashes):
        stored_hashes = hash_sentences(get_texts(connection, [article_id])[article_id])
        shorter_count, longer_count = sorted((len(hashes), len(stored_hashes)))
        required_count = max(MIN_SHORTER_OVERLAP * shorter_count, MIN_LONGER_OVERLAP * longer_count)
        if len(hashes & stored_hashes) >= required_count:
            return article_id
    return None
