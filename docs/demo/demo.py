"""Serve the sample outlets on loopback, and run the real fetch, classify and report on them."""

import os
import subprocess
import sys
import tempfile
import threading
import tomllib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

OUTLETS = tomllib.loads(Path(__file__).with_name("articles.toml").read_text("utf-8"))


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *arguments: object) -> None:
        pass


def write_site(directory: Path, name: str, articles: list[dict[str, str]]) -> None:
    directory.mkdir()
    items = []
    for age_days, article in enumerate(articles):
        title = escape(article["title"])
        body = "".join(f"<p>{escape(line)}</p>" for line in article["text"].splitlines())
        (directory / f"story-{age_days}.html").write_text(
            f'<!doctype html><html><head><meta charset="utf-8"><title>{title} | {name}</title>'
            f"</head><body><nav>Home</nav><article><h1>{title}</h1>{body}"
            "<p>Sign up for our morning newsletter.</p></article></body></html>",
            "utf-8",
        )
        date = format_datetime(datetime.now(UTC) - timedelta(days=age_days))
        link = f"<link>story-{age_days}.html</link>"
        items.append(f"<item><title>{title}</title>{link}<pubDate>{date}</pubDate></item>")
    feed = f'<rss version="2.0"><channel><title>{name}</title>{"".join(items)}</channel></rss>'
    (directory / "feed.xml").write_text(feed, "utf-8")


@contextmanager
def serve_directory(directory: Path) -> Iterator[str]:
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=directory)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def serve_sample_outlets(directory: Path) -> Iterator[None]:
    """Serve each outlet, and write the feeds.txt and kcdwatch.toml that refer to them."""
    with ExitStack() as servers:
        lines = []
        for name, articles in OUTLETS.items():
            write_site(directory / name, name, articles)
            lines.append(
                f"{name} {servers.enter_context(serve_directory(directory / name))}/feed.xml"
            )
        (directory / "feeds.txt").write_text("\n".join(lines), "utf-8")
        (directory / "kcdwatch.toml").write_text("[fetch]\nhost_delay_seconds = 0\n", "utf-8")
        yield


def main(*report_options: str) -> int:
    program = [sys.executable, "-m", "kcdwatch", "--db=demo.db", "--config=kcdwatch.toml"]
    commands = [["fetch", "--feeds", "feeds.txt"], ["classify"], ["report", *report_options]]
    # A proxy could not reach these servers.
    no_proxy_hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    environment = os.environ | {"no_proxy": f"127.0.0.1,{no_proxy_hosts}"}
    with tempfile.TemporaryDirectory() as directory, serve_sample_outlets(Path(directory)):
        for command in commands:
            print("$ kcdwatch", *command, file=sys.stderr, flush=True)
            if exit_code := subprocess.call(program + command, cwd=directory, env=environment):
                return exit_code
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
