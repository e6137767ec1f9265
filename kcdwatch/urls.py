"""Parse and normalize URLs and outlet names."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from kcdwatch import limits

if TYPE_CHECKING:
    from tldextract import TLDExtract

UNKNOWN_SITE = "unknown"
# Each subdomain here is a publisher of its url_key, though the public suffix list doesn't say so.
SHARED_DOMAINS = (
    "substack.com", "wordpress.com", "medium.com", "ghost.io", "beehiiv.com", "tumblr.com",
    "typepad.com", "blogspot.com", "livejournal.com", "go.com",
)  # fmt: skip
# These serve or forward other people's feeds and links, and are never an outlet.
_REDIRECTOR_HOSTS = re.compile(
    r"(?:^|\.)(?:feedburner\.com|feedblitz\.com|feedsportal\.com|feedpress\.me|rss\.app"
    r"|(?:feedproxy|feedburner|news)\.google\.com|t\.co|bit\.ly|trib\.al)$"
)
_TRACKING = re.compile(
    r"(?:utm|at|ns|mc|pk|mtm|itm|wt)_\w+|fbclid|gclid|msclkid|igshid|ocid|ncid|cmpid|cmp|smid|smtyp"
    r"|ito|icid|mod|maca|ftag|traffic_source|partner|emc|wt\.\w+",
    re.IGNORECASE,
)
_HOST = re.compile(r"(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?(?:/\S*)?|\d+(?:\.\d+){3}", re.IGNORECASE)
# Some sites give every article one canonical URL: a section's, or "story.php" with no query.
_SECTION = re.compile(r"[^/]+/[a-z]+")
_NO_SLUG = re.compile(r"[^/]+/[^\d-]+")
_DEFAULT_PORTS = {"http": 80, "https": 443}


@cache
def _get_tld_extractor() -> "TLDExtract":
    from tldextract import TLDExtract

    # No URLs and no cache: only the list that ships with the library.
    return TLDExtract(None, (), include_psl_private_domains=True, extra_suffixes=SHARED_DOMAINS)


def is_web_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return (
            parts.scheme in _DEFAULT_PORTS
            and bool(parts.hostname)
            and parts.port != 0
            and len(url) <= limits.MAX_URL_CHARACTERS
        )
    except ValueError:
        return False


def is_url_like(text: str) -> bool:
    """Return True for "https://npr.org/x" and "www.npr.org", and False for "NPR"."""
    return is_web_url(text) or bool(_HOST.fullmatch(text))


def _get_host(url_or_host: str) -> str:
    return (
        urlsplit(url_or_host if "://" in url_or_host else f"//{url_or_host}").hostname or ""
    ).rstrip(".")


def get_site(url_or_host: str) -> str:
    return _get_registered_domain(_get_host(url_or_host).removeprefix("www."))


@lru_cache(maxsize=4096)
def _get_registered_domain(host: str) -> str:
    return _get_tld_extractor()(host).top_domain_under_public_suffix or host


def is_site_root(text: str) -> bool:
    """Return True for "https://www.npr.org/", False for "npr.org/politics" or "blogs.npr.org"."""
    host_and_path = re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", text)
    return is_url_like(text) and host_and_path == get_site(text)


def is_redirector(url: str) -> bool:
    return bool(_REDIRECTOR_HOSTS.search(_get_host(url)))


def get_host_port(url: str) -> str:
    """Return "host:port", the key for rate limits and for access to private addresses."""
    parts = urlsplit(url)
    return f"{parts.hostname}:{parts.port or _DEFAULT_PORTS[parts.scheme]}"


def strip_credentials(url: str) -> str:
    """Remove the user name and password, which must not reach logs, reports or article URLs."""
    return re.sub(r"^(\w+://)[^/?#]*@", r"\1", url)


def normalize_url(url: str) -> str:
    """Return a key that ignores scheme, "www", tracking parameters, fragment and final slash."""
    parts = urlsplit(url)
    port = "" if parts.port in (None, 80, 443) else f":{parts.port}"
    pairs = parse_qsl(parts.query, keep_blank_values=True, errors="backslashreplace")
    query = urlencode(sorted(pair for pair in pairs if not _TRACKING.fullmatch(pair[0])))
    # These fragments choose the page in a browser application.
    route = f"#{parts.fragment}" if parts.fragment.startswith(("!", "/")) else ""
    path = unquote(parts.path, errors="backslashreplace").rstrip("/")
    return f"{_get_host(url).removeprefix('www.')}{port}{path}{'?' * bool(query)}{query}{route}"


def is_front_page(url: str) -> bool:
    return not re.search(r"[/?#]", normalize_url(url))


def get_url_keys(url: str | None, canonical: str | None) -> list[str]:
    """Return the normalized `url`, then the normalized `canonical` if it identifies one article."""
    if not url or is_front_page(url):
        return []
    url_key = normalize_url(url)
    # A copy may name another site's page as canonical, and is still its url_key outlet's article.
    if not canonical or get_site(canonical) != get_site(url) or is_front_page(canonical):
        return [url_key]
    key = normalize_url(canonical)
    is_script = url_key.startswith(f"{key}?") and _NO_SLUG.fullmatch(key)
    return [url_key] if is_script or _SECTION.fullmatch(key) else [url_key, key]


def normalize_name(name: str) -> str:
    """Return a key that is equal for "Daily Kos" and "dailykos"."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", name).casefold())) or name
