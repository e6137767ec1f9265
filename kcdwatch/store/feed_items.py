"""Record a feed's entries: new items, changes to known ones, and links used for a new story."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, insert, select, update

from kcdwatch.store.addresses import find_by_url_key
from kcdwatch.store.articles import MAX_CLOCK_SKEW, insert_article
from kcdwatch.store.attribution import claim_for_publisher, is_own_link, resolve_outlet
from kcdwatch.store.fetch_types import StoredFeed
from kcdwatch.store.page_queue import (
    MIN_FEED_TEXT_RATIO,
    MIN_FEED_TEXT_WORDS,
    count_html_words,
    requeue_page,
)
from kcdwatch.store.schema import addresses, articles, queue
from kcdwatch.store.texts import get_texts, update_article
from kcdwatch.types import ArticleState, FeedItem, get_utc_now
from kcdwatch.urls import get_site, is_redirector, normalize_name

# Where the guid does not show it, an entry this much later may be a new story at the same link.
MIN_REUSE_INTERVAL = timedelta(hours=6)
# Within this time, a changed headline makes the page be fetched again.
MAX_EDIT_AGE = timedelta(days=2)
# A larger difference from the server's clock means that one of the two clocks is wrong.
MAX_CLOCK_DIFFERENCE = timedelta(days=1)


def estimate_current_time(server_time: datetime | None, newest_date: datetime | None) -> datetime:
    """Return the local time, unless `server_time` is far from it and closer to `newest_date`."""
    now = get_utc_now()
    if server_time is None or abs(server_time - now) < MAX_CLOCK_DIFFERENCE:
        return now
    is_local_closer = newest_date and abs(newest_date - now) < abs(newest_date - server_time)
    return now if is_local_closer else server_time


@dataclass
class ItemRecorder:
    connection: Connection
    feed: StoredFeed
    now: datetime
    # A date after this is in the future by every clock.
    max_date: datetime
    recorded_keys: set[str] = field(default_factory=set)

    def record_item(self, item: FeedItem) -> bool:
        """Record an entry that is new or changed in this feed. Return whether it is a new item."""
        existing = find_by_url_key(self.connection, item.key)
        is_new = existing is None or (
            self._is_other_story(existing, item) and not self._is_recorded(item)
        )
        if existing is None:
            self._insert_item(item, [item.key])
        elif is_new:
            self._insert_at_reused_link(existing, item)
        elif item.url and not self._is_other_story(existing, item):
            self._update_item(existing, item, item.url)
        self.recorded_keys.add(item.key)
        return is_new

    def _get_date(self, item: FeedItem) -> datetime | None:
        is_valid = item.published and item.published <= self.max_date + MAX_CLOCK_SKEW
        return item.published if is_valid else None

    def _is_own(self, item: FeedItem) -> bool:
        return bool(item.url and is_own_link(item.url, self.feed.url, item.home_url))

    def _insert_item(self, item: FeedItem, url_keys: list[str], **queue_columns: Any) -> int:
        source_url = item.source_url
        if source_url and is_own_link(source_url, self.feed.url, item.home_url):
            source_url = None
        site = get_site(source_url) if source_url and is_redirector(item.url or "") else item.site
        published = self._get_date(item)
        article_id = insert_article(
            self.connection,
            url_keys,
            outlet_id=resolve_outlet(self.connection, self.feed.outlet_id, site, source_url),
            feed_id=self.feed.id,
            url=item.url,
            site=site,
            title=item.title,
            guid=item.guid or None,
            source_url=source_url,
            state=ArticleState.PENDING_RETRY if item.url else ArticleState.NOT_ARTICLE,
            detail=item.problem,
            published=published or self.now,
            published_source="feed" if published else "first_seen",
            first_seen=self.now,
        )
        if item.url:
            # An aggregator dates an item by when it listed the link.
            prefers_page_date = item.is_update_date or not self._is_own(item)
            queue_columns |= {"feed_html": item.html, "prefers_page_date": prefers_page_date}
            self.connection.execute(insert(queue), {"article_id": article_id, **queue_columns})
        return article_id

    def _is_other_story(self, existing: Row, item: FeedItem) -> bool:
        """Return whether the entry may be another story. The fetched text decides."""
        if not item.url or existing.feed_id is None:
            return False
        published = self._get_date(item)
        interval = (published or self.now) - existing.published
        has_new_title = normalize_name(item.title) != normalize_name(existing.title)
        if existing.feed_id != self.feed.id:
            is_later = published is not None and interval >= MIN_REUSE_INTERVAL
            return has_new_title and is_later and self._is_own(item)
        has_guids = bool(item.guid and existing.guid)
        has_new_guid = has_guids and item.guid != existing.guid
        if not has_new_title:
            has_new_date = published is not None and not has_guids
            return interval >= MIN_REUSE_INTERVAL and (has_new_guid or has_new_date)
        if has_new_guid or published is None:
            return has_new_guid or (not has_guids and interval >= MIN_REUSE_INTERVAL)
        return abs(interval) > (MIN_REUSE_INTERVAL if has_guids else timedelta())

    def _is_recorded(self, item: FeedItem) -> bool:
        """Return whether the entry has a row already, though a newer item has taken its link."""
        query = select(articles.c.id).where(
            articles.c.feed_id == self.feed.id,
            articles.c.title == item.title,
            articles.c.guid.is_not_distinct_from(item.guid or None),
        )
        if published := self._get_date(item):
            query = query.where(articles.c.published == published)
        return self.connection.scalar(query) is not None

    def _insert_at_reused_link(self, existing: Row, item: FeedItem) -> None:
        """The page now shows the newer of the two. Without dates, a feed lists that one first."""
        published = self._get_date(item)
        if published and published != existing.published and existing.published_source == "feed":
            is_newer = published > existing.published
        else:
            is_newer = item.key not in self.recorded_keys
        if not is_newer:
            self._insert_item(item, [], superseded=True)
            return
        article_id = self._insert_item(
            item, [], predecessor_id=existing.duplicate_of or existing.id
        )
        is_key = addresses.c.key == item.key
        self.connection.execute(update(addresses).where(is_key).values(article_id=article_id))
        is_existing = queue.c.article_id == existing.id
        self.connection.execute(update(queue).where(is_existing).values(superseded=True))

    def _update_item(self, existing: Row, item: FeedItem, url: str) -> None:
        """Fetch a known item again if the entry shows that there may be more text."""
        if existing.duplicate_of:
            query = select(articles).where(articles.c.id == existing.duplicate_of)
            existing = self.connection.execute(query).one()
        is_stored = existing.state == ArticleState.STORED
        is_claimed = claim_for_publisher(self.connection, existing, self.feed.id, url)
        if is_claimed:
            columns: dict[str, Any] = {} if is_stored else {"title": item.title, "url": url}
            if published := self._get_date(item):
                columns |= {"published": published, "published_source": "feed"}
            update_article(self.connection, existing.id, guid=item.guid or None, **columns)
        if (
            existing.pruned
            or existing.feed_id is None
            or existing.state == ArticleState.NOT_ENGLISH
        ):
            return
        is_same_feed = existing.feed_id == self.feed.id
        if (is_same_feed or self._is_own(item)) and self._has_fuller_text(existing, item):
            requeue_page(self.connection, existing.id, feed_html=item.html)
        elif (is_claimed and not is_stored) or (is_same_feed and self._is_edited(existing, item)):
            requeue_page(self.connection, existing.id)

    def _is_edited(self, existing: Row, item: FeedItem) -> bool:
        is_recent = self.now - existing.first_seen < MAX_EDIT_AGE
        return is_recent and item.title != existing.title and item.key not in self.recorded_keys

    def _has_fuller_text(self, existing: Row, item: FeedItem) -> bool:
        word_count = count_html_words(item.html)
        if word_count < MIN_FEED_TEXT_WORDS:
            return False
        queued_html = select(queue.c.feed_html).where(queue.c.article_id == existing.id)
        if word_count <= count_html_words(self.connection.scalar(queued_html)):
            return False
        stored_text = get_texts(self.connection, [existing.id])[existing.id]
        return word_count >= MIN_FEED_TEXT_RATIO * len(stored_text.text.split())
