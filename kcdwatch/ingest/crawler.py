"""Polite fetching: one request at a time for each host, robots.txt, Retry-After, redirects."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial
from time import monotonic
from typing import Literal
from urllib.parse import urljoin
from urllib.request import getproxies

import httpx2
from protego import Protego

from kcdwatch import limits
from kcdwatch.config import FetchSettings
from kcdwatch.errors import HostBackoffError, PermanentFetchError, TransientFetchError
from kcdwatch.ingest.http import (
    MAX_RETRY_AFTER,
    ROBOT_NAME,
    RequestTimeoutError,
    Response,
    create_client,
    send_request,
)
from kcdwatch.ingest.ssrf import PrivateAddressError, copy_credentials, is_feed_origin
from kcdwatch.types import ArticleState, HostState, get_utc_now, is_within
from kcdwatch.urls import get_host_port, is_web_url, strip_credentials

# RFC 9309, 2.4.
ROBOTS_TTL = timedelta(hours=24)
MAX_CRAWL_DELAY_SECONDS = 60.0
# After this many consecutive failures of a host's pages, or timeouts of its feeds, the remaining
# ones wait for the next run. They are counted apart, or dead feeds would block the pages for good.
MAX_CONSECUTIVE_FAILURES = 3
MAX_CONCURRENT_DOCUMENTS = 64
OVERLOAD_STATUSES = (429, 502, 503, 504)

Resource = Literal["feed", "page", "robots"]
_MAX_BYTES = {
    "feed": limits.MAX_FEED_BYTES,
    "page": limits.MAX_PAGE_BYTES,
    "robots": limits.MAX_ROBOTS_BYTES,
}


@dataclass
class _HostLimiter:
    """A host's state within this run."""

    document_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    request_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    robots_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    last_request_time: float = float("-inf")
    page_failure_count: int = 0
    feed_timeout_count: int = 0
    # The rules, or why they could not be read.
    robots: Protego | TransientFetchError | None = None


class Crawler:
    """A host is a host name and port. Only `trusted_hosts` may have a private address."""

    def __init__(
        self,
        settings: FetchSettings,
        host_states: dict[str, HostState],
        save_host_state: Callable[[str, HostState], None],
    ) -> None:
        self.settings = settings
        self.host_states = defaultdict(HostState, host_states)
        self.save_host_state = save_host_state
        self.limiters: defaultdict[str, _HostLimiter] = defaultdict(_HostLimiter)
        self.document_slots = asyncio.Semaphore(MAX_CONCURRENT_DOCUMENTS)
        self.ssl_context = httpx2.create_ssl_context()
        # Each client would search the whole environment, which costs as much as its request.
        self.uses_proxy = bool(getproxies().keys() - {"no"})
        # DNS lookups run in these threads. With few, slow lookups would time the others out.
        executor = ThreadPoolExecutor(MAX_CONCURRENT_DOCUMENTS)
        asyncio.get_running_loop().set_default_executor(executor)

    @asynccontextmanager
    async def acquire_slot(self, url: str, resource: Resource) -> AsyncIterator[None]:
        """Reserve memory for one document, once its host's rate limit allows a request."""
        host = get_host_port(url)
        async with self.limiters[host].document_lock:
            self._check_retry_after(host)
            self._check_failure_count(host, resource)
            await self._wait_for_rate_limit(host)
            async with self.document_slots:
                yield

    async def fetch_feed(self, url: str, listed_url: str, headers: dict[str, str]) -> Response:
        """The user listed this feed, as `listed_url`, so robots.txt does not apply to it."""
        return await self._follow_redirects(url, "feed", set(), headers, listed_url)

    async def fetch_page(self, url: str, trusted_hosts: set[str]) -> Response:
        response = await self._follow_redirects(url, "page", trusted_hosts, {})
        if response.parse_retry_after():
            self._check_retry_after(get_host_port(response.url))
        response.raise_for_status()
        if response.truncation_error:
            raise response.truncation_error
        return response

    async def _wait_for_rate_limit(self, host: str) -> None:
        limiter = self.limiters[host]
        delay = self.settings.host_delay_seconds
        if isinstance(limiter.robots, Protego):
            crawl_delay = limiter.robots.crawl_delay(ROBOT_NAME) or 0
            delay = max(delay, min(crawl_delay, MAX_CRAWL_DELAY_SECONDS))
        await asyncio.sleep(max(0, limiter.last_request_time + delay - monotonic()))

    def _check_retry_after(self, host: str) -> None:
        until = self.host_states[host].wait_until
        if until and is_within(get_utc_now(), until, MAX_RETRY_AFTER):
            raise HostBackoffError(f"{host} asked us to wait until {until:%Y-%m-%d %H:%M} UTC")

    def _check_failure_count(self, host: str, resource: Resource) -> None:
        limiter = self.limiters[host]
        count = limiter.feed_timeout_count if resource == "feed" else limiter.page_failure_count
        if count >= MAX_CONSECUTIVE_FAILURES:
            raise HostBackoffError(f"{host} is not answering, or is overloaded")

    async def _follow_redirects(
        self,
        url: str,
        resource: Resource,
        trusted_hosts: set[str],
        headers: dict[str, str],
        listed_url: str | None = None,
    ) -> Response:
        """For a feed, the origin of `listed_url` is trusted and receives its credentials."""
        timeout = self.settings.timeout_seconds
        moved_to, is_permanent = None, True
        async with create_client(self.ssl_context, self.uses_proxy) as client:
            for redirect_count in range(limits.MAX_REDIRECTS + 1):
                if not is_web_url(url):
                    raise PermanentFetchError(
                        f"it leads to {url[:80]}, which is not an http(s) address"
                    )
                host = get_host_port(url)
                is_trusted = host in trusted_hosts
                if listed_url and is_feed_origin(url, listed_url):
                    url, is_trusted = copy_credentials(listed_url, url), True
                if resource == "page":
                    await self._check_crawlable(url, trusted_hosts, redirect_count > 0)
                options = {"timeout": timeout, "max_bytes": _MAX_BYTES[resource]}
                send = partial(send_request, client, url, headers, is_trusted=is_trusted, **options)
                response, seconds = await self._send_rate_limited(host, send, resource)
                if response.location is None:
                    return replace(response, moved_to=moved_to)
                url, timeout = response.location, timeout - seconds
                if is_permanent := is_permanent and response.status in (301, 308):
                    moved_to = strip_credentials(url)
        raise PermanentFetchError(
            f"over the limit of {limits.MAX_REDIRECTS} redirects", is_provisional=True
        )

    async def _send_rate_limited(
        self, host: str, send: Callable[[], Awaitable[Response]], resource: Resource
    ) -> tuple[Response, float]:
        """Return the response, and the seconds that it took without the rate limit's delay."""
        limiter = self.limiters[host]
        async with limiter.request_lock:
            self._check_retry_after(host)
            await self._wait_for_rate_limit(host)
            start_time = monotonic()
            try:
                response = await send()
            except TransientFetchError as error:
                limiter.page_failure_count += resource == "page"
                limiter.feed_timeout_count += resource == "feed" and isinstance(
                    error, RequestTimeoutError
                )
                raise
            finally:
                limiter.last_request_time = monotonic()
            if resource == "feed":
                limiter.feed_timeout_count = 0
            elif response.status in OVERLOAD_STATUSES:
                limiter.page_failure_count += 1
            else:
                limiter.page_failure_count = 0
            if until := response.parse_retry_after():
                self.host_states[host].wait_until = until
                self.save_host_state(host, self.host_states[host])
        return response, monotonic() - start_time

    async def _check_crawlable(self, url: str, trusted_hosts: set[str], is_redirect: bool) -> None:
        """A redirect may lead to a disallowed challenge or login page now, and not on a retry."""
        host = get_host_port(url)
        self._check_failure_count(host, "page")
        limiter = self.limiters[host]
        async with limiter.robots_lock:
            if limiter.robots is None:
                limiter.robots = await self._load_robots(url, trusted_hosts)
        if isinstance(limiter.robots, TransientFetchError):
            raise TransientFetchError(f"robots.txt could not be read: {limiter.robots}")
        if not limiter.robots.can_fetch(url, ROBOT_NAME):
            raise PermanentFetchError(
                "robots.txt disallows it", ArticleState.ROBOTS, is_provisional=is_redirect
            )

    async def _load_robots(
        self, url: str, trusted_hosts: set[str]
    ) -> Protego | TransientFetchError:
        """RFC 9309, 2.3.1: a 4xx allows everything; a 5xx or no answer allows nothing for now."""
        host = get_host_port(url)
        state = self.host_states[host]
        if not is_within(state.robots_read, get_utc_now(), ROBOTS_TTL):
            try:
                robots_url = urljoin(url, "/robots.txt")
                response = await self._follow_redirects(robots_url, "robots", trusted_hosts, {})
                response.raise_for_status()
                if isinstance(response.truncation_error, TransientFetchError):
                    raise response.truncation_error
                state.robots = response.body.decode("utf-8-sig", "replace")
            except HostBackoffError:
                raise
            except TransientFetchError as error:
                return error
            except PermanentFetchError as error:
                if isinstance(error, PrivateAddressError) and host not in trusted_hosts:
                    raise
                state.robots = ""
            state.robots_read = get_utc_now()
            self.save_host_state(host, state)
        return Protego.parse(state.robots or "")
