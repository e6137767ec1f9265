"""One HTTP request, bounded in time and size, with failures typed as transient or permanent."""

import asyncio
import ssl
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

import httpx2

from kcdwatch import __version__, limits
from kcdwatch.errors import PermanentFetchError, TransientFetchError, UsageError
from kcdwatch.ingest.dates import parse_date
from kcdwatch.ingest.ssrf import check_host, make_connection_check
from kcdwatch.types import ArticleState, get_utc_now

ROBOT_NAME = "kcdwatch"
USER_AGENT = f"{ROBOT_NAME}/{__version__} (feed reader for news research)"
MAX_RETRY_AFTER = timedelta(hours=24)

_BINARY_CONTENT_TYPES = ("image/", "audio/", "video/", "application/pdf", "application/zip")
# Firewalls answer with 202 and 403, and proxies with 407, for pages that they serve later.
_STATE_BY_STATUS = {
    202: ArticleState.PENDING_RETRY,
    401: ArticleState.TEASER,
    402: ArticleState.TEASER,
    403: ArticleState.PENDING_RETRY,
    407: ArticleState.PENDING_RETRY,
}
_FINAL_STATUSES = (402, 410)


class RequestTimeoutError(TransientFetchError):
    pass


@dataclass(frozen=True, slots=True)
class Response:
    url: str
    status: int
    headers: httpx2.Headers
    body: bytes
    # The target of a redirect.
    location: str | None
    charset: str
    # Why the body is incomplete. Part of a feed or of robots.txt is still usable.
    truncation_error: PermanentFetchError | TransientFetchError | None
    # Where permanent redirects led from the requested URL.
    moved_to: str | None = None

    def parse_server_time(self) -> datetime | None:
        """Return the time by the server's clock (RFC 9110, 6.6.1 and RFC 9111, 5.1)."""
        with suppress(ValueError, OverflowError):
            age = timedelta(seconds=int(self.headers.get("age", 0)))
            return parse_date(self.headers.get("date", "")) + age
        return None

    def parse_retry_after(self) -> datetime | None:
        """Return the earliest time of the next request (RFC 9110, 10.2.3)."""
        value = self.headers.get("retry-after", "").strip()
        if self.status in (429, 503):
            with suppress(ValueError):
                if value.isdigit():
                    seconds = float(value)
                else:
                    server_time = self.parse_server_time() or get_utc_now()
                    seconds = (parse_date(value) - server_time).total_seconds()
                seconds = max(0, min(seconds, MAX_RETRY_AFTER.total_seconds()))
                return get_utc_now() + timedelta(seconds=seconds)
        return None

    def raise_for_status(self) -> None:
        reason = f"HTTP {self.status} {httpx2.codes.get_reason_phrase(self.status)}".strip()
        if self.status >= 500 or self.status in (408, 425, 429):
            raise TransientFetchError(reason)
        if self.status >= 300 or self.status in _STATE_BY_STATUS:
            state = _STATE_BY_STATUS.get(self.status, ArticleState.FAILED)
            is_provisional = self.status not in _FINAL_STATUSES
            raise PermanentFetchError(reason, state, is_provisional=is_provisional)


def create_client(ssl_context: ssl.SSLContext, uses_proxy: bool) -> httpx2.AsyncClient:
    """Create a client for one chain of redirects, so that no cookie or connection outlives it."""
    headers = {"User-Agent": USER_AGENT}
    try:
        return httpx2.AsyncClient(
            verify=ssl_context, trust_env=uses_proxy, timeout=None, headers=headers
        )
    except (ValueError, ImportError, httpx2.InvalidURL) as error:
        raise UsageError(f"Cannot use the proxy set in the environment: {error}") from error


async def send_request(
    client: httpx2.AsyncClient,
    url: str,
    headers: dict[str, str],
    *,
    is_trusted: bool,
    timeout: float,
    max_bytes: float,
) -> Response:
    """GET without following redirects. Only a trusted host may have a private address."""
    try:
        async with asyncio.timeout(timeout):
            host = httpx2.URL(url).raw_host.decode()
            if not is_trusted:
                await check_host(host)
            extensions = {} if is_trusted else {"trace": make_connection_check(host)}
            # Validators were decoded as Latin-1, and must be sent back byte for byte.
            encoded = {name.encode(): value.encode("latin-1") for name, value in headers.items()}
            async with client.stream("GET", url, headers=encoded, extensions=extensions) as reply:
                body, truncation_error = (
                    await _read_body(reply, max_bytes) if reply.is_success else (b"", None)
                )
                return Response(
                    url=url,
                    status=reply.status_code,
                    headers=reply.headers,
                    body=body,
                    location=str(reply.next_request.url) if reply.next_request else None,
                    charset=reply.charset_encoding or "",
                    truncation_error=truncation_error,
                )
    except TimeoutError as error:
        raise RequestTimeoutError("timed out") from error
    except (httpx2.InvalidURL, ValueError) as error:
        raise PermanentFetchError(f"not a valid address: {error}") from error
    except (httpx2.RequestError, OSError) as error:
        reason = str(error) or type(error).__name__
        raise TransientFetchError(f"connection failed: {reason}") from error


async def _read_body(
    response: httpx2.Response, max_bytes: float
) -> tuple[bytes, PermanentFetchError | TransientFetchError | None]:
    content_type = response.headers.get("content-type", "").lower()
    if content_type.startswith(_BINARY_CONTENT_TYPES):
        raise PermanentFetchError(f"not text but {content_type[:40]}", ArticleState.NOT_ARTICLE)
    body = bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > max_bytes:
                reason = f"over the limit of {max_bytes / limits.MEGABYTE:.0f} MB"
                return bytes(body), PermanentFetchError(reason, ArticleState.TOO_LARGE)
    except httpx2.TransportError:
        return bytes(body), TransientFetchError("the connection closed before the end of the body")
    return bytes(body), None
