"""Store the result of fetching a queued page."""

import re
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, update

from kcdwatch.store.addresses import find_by_url_key
from kcdwatch.store.articles import MAX_CLOCK_SKEW
from kcdwatch.store.attribution import claim_for_publisher, is_own_link, resolve_outlet
from kcdwatch.store.deduplication import hash_sentences
from kcdwatch.store.duplicates import find_duplicate, find_edited_version
from kcdwatch.store.fetch_types import QueuedItem
from kcdwatch.store.page_queue import FEED_TEXT_DETAIL, get_queued_item, is_likely_excerpt
from kcdwatch.store.schema import articles, queue
from kcdwatch.store.texts import (
    get_texts,
    insert_text,
    is_fuller_text,
    replace_text,
    update_article,
)
from kcdwatch.types import Article, ArticleState, ArticleText, get_utc_now
from kcdwatch.urls import get_site, get_url_keys, is_redirector

# Two texts from one link are one story if they share this fraction of the shorter one's sentences.
MIN_SAME_LINK_OVERLAP = 0.4
# A rewritten story has this fraction of the earlier version's distinct long words.
MIN_REWRITE_OVERLAP = 0.3
# A page's date may lack its time, so only a larger difference corrects the feed's date.
MIN_DATE_CORRECTION = timedelta(days=1)

_DEQUEUE = delete(queue).where(queue.c.article_id == bindparam("id"))
_RESCHEDULE = update(queue).where(queue.c.article_id == bindparam("id"))


def save_result(
    connection: Connection,
    article_id: int,
    article: Article,
    retry_delay: timedelta | None,
    is_refused: bool,
) -> ArticleState | None:
    """Store `article` unless the item has a better text, and keep it queued for `retry_delay`.

    Returns the item's new state, or None if its stored text stays.
    """
    item = get_queued_item(connection, article_id)
    if item is None:  # An import supplied its text meanwhile.
        return None
    if item.superseded:  # Its URL identifies the newer item now.
        article = replace(article, url=None)
    state: ArticleState | None = article.state
    # The feed's text may have been stored as whole before the feed was known to give excerpts.
    is_stored_excerpt = (
        item.detail == FEED_TEXT_DETAIL
        and article.state is ArticleState.TEASER
        and bool(article.text.paragraphs)
        and is_likely_excerpt(item)
    )
    if item.state == ArticleState.STORED and not is_stored_excerpt:
        state = _improve_text(connection, item, article)
    elif article.state is ArticleState.STORED:
        state = _save_article(connection, item, article)
    elif item.state == ArticleState.TEASER and item.text_hash and not article.text.paragraphs:
        state = ArticleState.TEASER
    elif article.text.paragraphs:
        _write_text(connection, item, article, refused=is_refused, **_get_dates(item, article))
    else:
        update_article(connection, item.id, state=state, detail=article.detail, refused=is_refused)
    if retry_delay is None or state is ArticleState.DUPLICATE:
        connection.execute(_DEQUEUE, {"id": item.id})
    else:
        retry_at = get_utc_now() + retry_delay if retry_delay else None
        parameters = {"id": item.id, "attempts": item.attempts + 1, "retry_at": retry_at}
        connection.execute(_RESCHEDULE, parameters)
    return state


def _get_dates(item: QueuedItem, article: Article) -> dict[str, Any]:
    """Return the columns that date the item by its page, where that is better than its feed."""
    published = article.published
    if published is None or published > max(get_utc_now(), item.first_seen) + MAX_CLOCK_SKEW:
        return {}
    is_correction = item.prefers_page_date and item.published - published > MIN_DATE_CORRECTION
    # A page that is reused for each day's story may keep the date of the first.
    if (item.published_source == "first_seen" or is_correction) and not item.predecessor_id:
        return {"published": published, "published_source": "page"}
    return {}


def _write_text(connection: Connection, item: QueuedItem, article: Article, **columns: Any) -> None:
    write = replace_text if item.text_hash else insert_text
    write(connection, item.id, article, **{"outlet_id": item.outlet_id} | columns)


def _is_same_story(stored_text: ArticleText, text: ArticleText) -> bool:
    """A link may lead to another story by now. Even a rewrite keeps the names and key terms."""
    stored_terms, terms = (
        set(re.findall(r"\w{5,}", " ".join(version.paragraphs).lower()))
        for version in (stored_text, text)
    )
    return len(stored_terms & terms) >= MIN_REWRITE_OVERLAP * len(stored_terms)


def _improve_text(
    connection: Connection, item: QueuedItem, article: Article
) -> ArticleState | None:
    if article.state is not ArticleState.STORED:
        return None
    if not _is_same_story(get_texts(connection, [item.id])[item.id], article.text):
        return None
    if dates := _get_dates(item, article):
        update_article(connection, item.id, **dates)
    if not is_fuller_text(connection, item.id, article.text):
        return None
    replace_text(connection, item.id, article)
    return ArticleState.STORED


def _save_article(connection: Connection, item: QueuedItem, article: Article) -> ArticleState:
    url = article.url or item.url
    site = item.site if is_redirector(url) else get_site(url)
    outlet_id = resolve_outlet(connection, item.feed_outlet_id, site, item.source_url)
    columns = {"url": url, "site": site, "outlet_id": outlet_id, "refused": False}
    if item.source_url and get_site(item.source_url) != site:
        columns["source_url"] = None
    original_id = _find_original(connection, item, article, outlet_id)
    if original_id is None:
        _write_text(connection, item, article, **columns, **_get_dates(item, article))
        return ArticleState.STORED
    original = connection.execute(select(articles).where(articles.c.id == original_id)).one()
    claim_for_publisher(connection, original, item.feed_id, url)
    if original.state != ArticleState.STORED or is_fuller_text(
        connection, original_id, article.text
    ):
        text = ArticleText(original.title, article.text.paragraphs)
        replace_text(connection, original_id, replace(article, text=text), refused=False)
    columns |= {"state": ArticleState.DUPLICATE, "detail": "", "duplicate_of": original_id}
    update_article(connection, item.id, **columns)
    return ArticleState.DUPLICATE


def _find_original(
    connection: Connection, item: QueuedItem, article: Article, outlet_id: int
) -> int | None:
    if item.predecessor_id:
        old_text = get_texts(connection, [item.predecessor_id])[item.predecessor_id]
        old_hashes, hashes = hash_sentences(old_text), hash_sentences(article.text)
        shorter_count = min(len(old_hashes), len(hashes))
        if len(old_hashes & hashes) > MIN_SAME_LINK_OVERLAP * shorter_count:
            return item.predecessor_id
        # At a reused link, the URLs say nothing about the story.
        article = replace(article, url=None, canonical_url=None)
    # One page has one outlet, even where an aggregator links to it under another URL.
    for key in get_url_keys(article.url, article.canonical_url)[1:]:
        match = find_by_url_key(connection, key)
        is_aggregated = not is_own_link(article.url or "", item.feed_url, item.feed_home_url)
        if match and match.state == ArticleState.STORED and is_aggregated:
            return match.id
    return find_duplicate(connection, article, outlet_id) or find_edited_version(
        connection, article.text, outlet_id
    )
