"""Links in feeds are untrusted input, and must not reach the user's private network."""

import asyncio
import ipaddress
import socket
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from kcdwatch.errors import PermanentFetchError
from kcdwatch.urls import get_host_port

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


class PrivateAddressError(PermanentFetchError):
    pass


def is_feed_origin(url: str, listed_url: str) -> bool:
    """Return whether `url` has the origin of `listed_url`, or is its host's upgrade to https."""
    parts, listed_parts = urlsplit(url), urlsplit(listed_url)
    if (listed_parts.scheme, parts.scheme) == ("http", "https"):
        return parts.hostname == listed_parts.hostname
    return parts.scheme == listed_parts.scheme and get_host_port(url) == get_host_port(listed_url)


def get_trusted_hosts(listed_url: str, final_url: str | None) -> set[str]:
    """Return the hosts, with ports, that a feed's links may reach at a private address."""
    parts = urlsplit(listed_url)
    hosts = {get_host_port(listed_url)}
    if parts.scheme == "http" and parts.port in (None, 80):
        hosts.add(f"{parts.hostname}:443")
    if final_url and is_feed_origin(final_url, listed_url):
        hosts.add(get_host_port(final_url))
    return hosts


def copy_credentials(listed_url: str, url: str) -> str:
    """Return `url` with the user name and password of `listed_url`, unless it has its own."""
    credentials, separator, _ = urlsplit(listed_url).netloc.rpartition("@")
    has_own = "@" in urlsplit(url).netloc
    return url if has_own else url.replace("://", f"://{credentials}{separator}", 1)


def is_public_address(address: str) -> bool:
    ip = ipaddress.ip_address(address)
    if isinstance(ip, ipaddress.IPv6Address):
        nat64_address = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        ip = ip.ipv4_mapped or ip.sixtofour or nat64_address or ip
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def _reject_private_address(host: str, address: str) -> None:
    if not is_public_address(address):
        # A captive portal or a DNS filter gives private addresses for public names.
        reason = f"{host} is a private address, and not the listed feed's own"
        raise PrivateAddressError(reason, is_provisional=True)


async def check_host(host: str) -> None:
    """Refuse a host with a private address before any connection, also one through a proxy."""
    try:
        addresses = await asyncio.get_running_loop().getaddrinfo(
            host, None, type=socket.SOCK_STREAM
        )
    except socket.gaierror:
        return  # A proxy may know the name. Without one, the request fails by itself.
    for *_, address in addresses:
        _reject_private_address(host, str(address[0]))


def make_connection_check(host: str) -> Callable[[str, dict[str, Any]], Awaitable[None]]:
    """Return an HTTP trace hook that checks the address connected to, before a byte is sent.

    A name can answer with a public address when checked and a private one a moment later.
    """
    is_direct = False

    async def trace(event: str, info: dict[str, Any]) -> None:
        nonlocal is_direct
        if event == "connection.connect_tcp.started":
            is_direct = info["host"] == host
        elif event == "connection.connect_tcp.complete" and is_direct:
            stream = info["return_value"]
            try:
                _reject_private_address(host, stream.get_extra_info("server_addr")[0])
            except PrivateAddressError:
                await stream.aclose()
                raise

    return trace
