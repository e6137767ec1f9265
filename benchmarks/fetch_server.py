"""Many news sites on loopback, each on a port of its own, with latency and transient faults."""

import asyncio
import gzip
import random
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

LATENCY_SECONDS = 0.1
FAULT_FRACTION = 0.05
FAULTS = ("500", "503", "429", "disconnect", "truncate", "stall")


def read_saved_pages(directory: Path) -> list[bytes]:
    return [path.read_bytes() for path in sorted((directory / "html").glob("*.html.gz"))]


def generate_page(seed: int) -> bytes:
    """Of the saved pages' usual size: 330 kB, mostly scripts, with 2,000 tags and 1,000 words."""
    rng = random.Random(seed)
    sentence = "The council said that {} voters in ward {} would have backed the plan this year. "
    paragraphs = (
        "".join(sentence.format(rng.randrange(9999), rng.randrange(99)) for _ in range(3))
        for _ in range(22)
    )
    links = "".join(f'<li class="menu"><a href="/{n}">Section {n}</a></li>' for n in range(240))
    script = "".join(f'{{"key":"{rng.randbytes(4).hex()}","enabled":false}},' for _ in range(8600))
    return gzip.compress(
        f"<!DOCTYPE html><html><head><script>[{script}]</script></head><body><nav>{links}</nav>"
        f"<article><h1>Story {seed}</h1><p>{'</p><p>'.join(paragraphs)}</p></article>"
        f'<div class="footer"><ul>{links}</ul></div></body></html>'.encode()
    )


class SiteServers:
    """Site s has a feed and `items` pages. A faulty feed or page fails the first time only."""

    def __init__(self, count: int, items: int, pages: list[bytes]) -> None:
        self.items, self.pages = items, pages
        self.request_counts: Counter[tuple[int, str]] = Counter()
        loop = asyncio.new_event_loop()
        self.servers = [
            loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0))
            for _ in range(count)
        ]
        self.ports = [server.sockets[0].getsockname()[1] for server in self.servers]
        self.urls = [f"http://127.0.0.1:{port}" for port in self.ports]
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def get_page(self, site: int, item: int) -> bytes:
        return self.pages[(site * self.items + item) % len(self.pages)]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError, asyncio.IncompleteReadError):
            request = (await reader.readuntil(b"\r\n\r\n")).decode().lower()
            site, path = self.ports.index(writer.get_extra_info("sockname")[1]), request.split()[1]
            self.request_counts[site, path] += 1
            rng = random.Random(f"{site} {path}")
            is_faulty = self.request_counts[site, path] == 1 and rng.random() < FAULT_FRACTION
            fault = rng.choice(FAULTS) if is_faulty else ""
            await asyncio.sleep(LATENCY_SECONDS)
            if fault == "stall":
                await reader.read()
            elif fault != "disconnect":
                response = self._build_response(site, path, "if-none-match" in request, fault)
                writer.write(response[: len(response) // 2] if fault == "truncate" else response)
                await writer.drain()
        writer.close()

    def _build_response(self, site: int, path: str, conditional: bool, fault: str) -> bytes:
        if fault.isdigit() or (path == "/feed" and conditional):
            status = fault if fault.isdigit() else "304"
            return f"HTTP/1.1 {status} No\r\nConnection: close\r\n\r\n".encode()
        if path == "/feed":
            items = "".join(
                f"<item><title>Story {n}</title><link>{self.urls[site]}/story/{n}</link>"
                "<pubDate>Tue, 05 Mar 2024 08:00:00 GMT</pubDate>"
                f"<description>{'A summary of the story. ' * 8}</description></item>"
                for n in range(self.items)
            )
            body = gzip.compress(f'<rss version="2.0"><channel>{items}</channel></rss>'.encode())
        elif path == "/robots.txt":
            body = gzip.compress(b"User-agent: *\nDisallow: /search\n")
        else:
            body = self.get_page(site, int(path.removeprefix("/story/")))
        return (
            'HTTP/1.1 200 OK\r\nConnection: close\r\nETag: "1"\r\nContent-Encoding: gzip\r\n'
            f"Content-Type: text/html; charset=utf-8\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode() + body
