"""Download the queued pages, store each result, and schedule retries."""

import asyncio
import logging
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from kcdwatch.errors import HostBackoffError, PermanentFetchError, TransientFetchError
from kcdwatch.ingest.crawler import Crawler
from kcdwatch.ingest.language import check_language
from kcdwatch.ingest.parser_pool import ParserPool
from kcdwatch.ingest.ssrf import get_trusted_hosts
from kcdwatch.ingest.validation import count_words
from kcdwatch.jobs.backoff import MAX_PAGE_DELAY, compute_page_delay
from kcdwatch.jobs.download_article import ArticleDownload
from kcdwatch.store import page_queue, page_results
from kcdwatch.store.database import Database
from kcdwatch.store.fetch_types import QueuedItem
from kcdwatch.types import Article, ArticleState
from kcdwatch.urls import get_host_port, get_site, is_redirector

logger = logging.getLogger(__name__)

# A teaser's page may have as much text as its feed, so the feed's must be clearly longer.
MIN_FEED_TO_TEASER_RATIO = 1.2
_REFUSED_STATES = (ArticleState.FAILED, ArticleState.ROBOTS, ArticleState.PENDING_RETRY)


@dataclass
class PageReader:
    """Reads each host's pages in sequence, and the hosts concurrently."""

    database: Database
    crawler: Crawler
    parser_pool: ParserPool
    advance_progress: Callable[[int], None]
    state_counts: Counter[ArticleState] = field(default_factory=Counter)
    started_ids: set[int] = field(default_factory=set)
    # A host is a key while its task is running.
    ids_by_host: dict[str, deque[int]] = field(default_factory=dict)

    def start_due_pages(self, task_group: asyncio.TaskGroup) -> None:
        """Start the due pages that this run has not started yet."""
        with self.database.begin_read() as connection:
            due_pages = page_queue.get_due_pages(connection, MAX_PAGE_DELAY)
        for article_id, url in due_pages:
            if article_id not in self.started_ids:
                self.started_ids.add(article_id)
                if (host := get_host_port(url)) not in self.ids_by_host:
                    self.ids_by_host[host] = deque()
                    task_group.create_task(self._read_host_pages(host))
                self.ids_by_host[host].append(article_id)

    def count_states(self) -> Counter[ArticleState]:
        unfinished_count = sum(map(len, self.ids_by_host.values()))
        return self.state_counts + Counter({ArticleState.PENDING_RETRY: unfinished_count})

    async def _read_host_pages(self, host: str) -> None:
        article_ids = self.ids_by_host[host]
        while article_ids:
            with self.database.begin_read() as connection:
                item = page_queue.get_queued_item(connection, article_ids[0])
            if item and (state := await self._read_item(item)):
                self.state_counts[state] += 1
            article_ids.popleft()
            self.advance_progress(1)
        del self.ids_by_host[host]

    async def _read_item(self, item: QueuedItem) -> ArticleState | None:
        """Return the item's new state, or None if a stored text was left as it was."""
        is_transient = is_refused = False
        try:
            article = await self._download_article(item)
            is_refused = article.state is ArticleState.PENDING_RETRY
        except HostBackoffError as error:
            with self.database.begin_write() as connection:
                page_queue.record_deferral(connection, item.id, str(error))
            logger.debug("%s: deferred: %s", item.url, error)
            return None if item.state == ArticleState.STORED else ArticleState.PENDING_RETRY
        except TransientFetchError as error:
            article, is_transient = Article(ArticleState.PENDING_RETRY, detail=str(error)), True
        except PermanentFetchError as error:
            article = Article(error.state, detail=str(error), is_provisional=error.is_provisional)
            is_refused = error.state in (*_REFUSED_STATES, ArticleState.TEASER)
        if not is_transient and _is_unresolved_link(item, article):
            article, is_refused = _describe_unresolved_link(item, article), True
        delay = None
        if is_transient or article.is_provisional:
            delay = compute_page_delay(
                item.attempts + 1, item.first_seen, is_transient=is_transient
            )
        if delay is None and article.state is ArticleState.PENDING_RETRY:
            article, is_refused = replace(article, state=ArticleState.FAILED), True
        is_complete_page = article.state is ArticleState.STORED and not article.is_provisional
        if feed_article := await self._parse_feed_content(item, article):
            article, is_complete_page = feed_article, False
            is_refused &= article.state is not ArticleState.STORED
        with self.database.begin_write() as connection:
            if is_complete_page:
                page_queue.record_excerpt_length(connection, item, count_words(article.text))
            state = page_results.save_result(connection, item.id, article, delay, is_refused)
        logger.debug("%s: %s %s", item.url, state or "unchanged", article.detail)
        return state

    async def _download_article(self, item: QueuedItem) -> Article:
        if item.superseded:
            return Article(ArticleState.NOT_ARTICLE, detail="a newer item has its link")
        trusted_hosts = get_trusted_hosts(item.feed_url, item.feed_final_url)
        download = ArticleDownload(self.crawler, self.parser_pool, trusted_hosts, item.title)
        async with self.crawler.acquire_slot(item.url, "page"):
            return await download.run(item.url)

    async def _parse_feed_content(self, item: QueuedItem, page_article: Article) -> Article | None:
        """Return the feed's text if it does not break off, and is clearly fuller than the page's.

        It is a teaser if the page gave no article and the feed is known to give such excerpts.
        """
        ratios = {
            ArticleState.STORED: page_queue.MIN_FEED_TEXT_RATIO,
            ArticleState.TEASER: MIN_FEED_TO_TEASER_RATIO,
        }
        page_word_count = ratios.get(page_article.state, 0) * count_words(page_article.text)
        min_words = max(page_queue.MIN_FEED_TEXT_WORDS, page_word_count)
        if page_queue.count_html_words(item.feed_html) < min_words:
            return None
        with suppress(PermanentFetchError, TransientFetchError):
            arguments = (item.feed_html, item.url, item.title)
            article = check_language(
                await self.parser_pool.run("pages", "parse_feed_text", *arguments)
            )
            if article.state is ArticleState.STORED and count_words(article.text) >= min_words:
                state, detail = ArticleState.STORED, page_queue.FEED_TEXT_DETAIL
                if page_article.state is not state and page_queue.is_likely_excerpt(item):
                    state = ArticleState.TEASER
                    detail = f"only the feed's excerpt ({page_article.detail})"
                published = page_article.published
                return replace(article, state=state, detail=detail, published=published)
        return None


def _is_unresolved_link(item: QueuedItem, article: Article) -> bool:
    """Return whether an aggregator's link gave no article and never reached the publisher."""
    if article.state in (ArticleState.STORED, ArticleState.NOT_ENGLISH):
        return False
    if item.source_url is None:
        return bool(article.url and is_redirector(article.url))
    url = article.url or item.url
    # A teaser on the aggregator's own site is its reprint of the source's article.
    is_unreadable = is_redirector(url) or article.state is not ArticleState.TEASER
    return is_unreadable and get_site(url) != get_site(item.source_url)


def _describe_unresolved_link(item: QueuedItem, article: Article) -> Article:
    site = get_site(item.source_url) if item.source_url else "the publisher"
    detail = (
        f"the aggregator's link cannot be resolved to the publisher's page ({article.detail}); "
        f"list the feed of {site} instead"
    )
    return Article(ArticleState.FAILED, detail=detail, is_provisional=article.is_provisional)
