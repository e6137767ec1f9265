"""Download one article: its page, client-side redirects, and any further pages."""

from dataclasses import dataclass, replace

from kcdwatch import limits
from kcdwatch.errors import PermanentFetchError
from kcdwatch.ingest.crawler import Crawler
from kcdwatch.ingest.language import check_language
from kcdwatch.ingest.parser_pool import ParserPool
from kcdwatch.ingest.validation import validate_content
from kcdwatch.types import Article, ArticleState, ParsedPage
from kcdwatch.urls import is_front_page


@dataclass
class ArticleDownload:
    crawler: Crawler
    parser_pool: ParserPool
    trusted_hosts: set[str]
    feed_title: str
    request_count: int = 0

    async def run(self, url: str) -> Article:
        """Raises the error of any page, so that a part is never taken for the whole."""
        page = await self._download_page(url, 1)
        visited_urls = {url, page.article.url}
        while page.redirect_url and page.redirect_url not in visited_urls:
            visited_urls.add(page.redirect_url)
            try:
                page = await self._download_page(page.redirect_url, 1)
            except PermanentFetchError as error:
                # The redirect may be a bot challenge's, to a path that robots.txt disallows.
                error.is_provisional |= error.state is ArticleState.ROBOTS
                raise
        if page.next_page_url and _is_readable(page.article):
            return check_language(await self._append_pages(page))
        return check_language(page.article)

    async def _append_pages(self, page: ParsedPage) -> Article:
        first = page.article
        paragraphs = dict.fromkeys(first.text.paragraphs)
        page_number = 1
        while page.next_page_url:
            page_number += 1
            page = await self._download_page(page.next_page_url, page_number)
            if not _is_readable(page.article):
                detail = f"page {page_number}: {page.article.detail}"
                is_provisional = page.article.is_provisional
                state = ArticleState.TEASER
                return replace(first, state=state, detail=detail, is_provisional=is_provisional)
            # Pages of readers' comments repeat the article.
            if paragraphs.keys() >= set(page.article.text.paragraphs):
                break
            paragraphs |= dict.fromkeys(page.article.text.paragraphs)
        joined = validate_content(first.text.title, list(paragraphs))
        return replace(first, state=joined.state, text=joined.text, detail=joined.detail)

    async def _download_page(self, url: str, page_number: int) -> ParsedPage:
        self.request_count += 1
        if self.request_count > limits.MAX_ARTICLE_PAGES:
            raise PermanentFetchError(
                f"over the limit of {limits.MAX_ARTICLE_PAGES} pages", ArticleState.TOO_LARGE
            )
        response = await self.crawler.fetch_page(url, self.trusted_hosts)
        if is_front_page(response.url):
            raise PermanentFetchError(
                "it leads to a front page", ArticleState.NOT_ARTICLE, is_provisional=True
            )
        arguments = (response.body, response.url, self.feed_title, response.charset, page_number)
        return await self.parser_pool.run("pages", "parse_page", *arguments)


def _is_readable(article: Article) -> bool:
    """One page of several may be too short to be stored alone. A paywall's teaser is final."""
    is_short = article.state is ArticleState.TEASER and article.is_provisional
    return article.state is ArticleState.STORED or is_short
