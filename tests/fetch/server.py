"""A web server on loopback whose answers a test sets, and feeds and pages for it to serve."""

import random
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from email.message import Message
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SUBJECTS = ("The senator", "The governor", "A committee", "The mayor", "The agency", "One judge")
VERBS = ("rejected", "defended", "delayed", "approved", "questioned", "revised", "announced")
OBJECTS = ("tax bill", "budget", "border plan", "health law", "school grant", "farm subsidy")
PLACES = ("Ohio", "Texas", "Maine", "Oregon", "Georgia", "Nevada", "Iowa", "Utah", "Vermont")


def generate_paragraphs(seed, paragraphs=6):
    """Paragraphs of about 45 words, different for each seed."""
    rng = random.Random(str(seed))

    def generate_sentence():
        return (
            f"{rng.choice(SUBJECTS)} {rng.choice(VERBS)} the {rng.choice(OBJECTS)} after "
            f"{rng.randrange(2, 9999)} voters in {rng.choice(PLACES)} said that it would cost "
            f"them more than the {rng.choice(OBJECTS)}."
        )

    return [f"{generate_sentence()} {generate_sentence()}" for _ in range(paragraphs)]


def render_paragraphs(paragraphs):
    return "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)


def render_page(paragraphs, head="", after=""):
    return (
        f"<!DOCTYPE html><html><head>{head}<title>A story | The Outlet</title></head><body>"
        f"<main><article><h1>A story</h1>{render_paragraphs(paragraphs)}</article>"
        f"{after}</main></body></html>"
    )


def render_item(link, title="A story", extra_xml="", text=None):
    content = (
        f"<content:encoded>{escape(render_paragraphs(text))}</content:encoded>" if text else ""
    )
    return f"<item><title>{title}</title><link>{escape(link)}</link>{extra_xml}{content}</item>"


def render_rss(*items, channel=""):
    """An item may be given as its link alone."""
    entries = "".join(entry if entry.startswith("<") else render_item(entry) for entry in items)
    return (
        '<?xml version="1.0"?><rss version="2.0" '
        'xmlns:content="http://purl.org/rss/1.0/modules/content/">'
        f"<channel><title>News</title>{channel}{entries}</channel></rss>"
    )


def wait_until(condition, process):
    """Fails if the process ends first."""
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None or condition(), process.communicate()[0]
        assert time.monotonic() < deadline
        time.sleep(0.002)


@dataclass
class Reply:
    """The body is text, bytes, or a function that yields bytes. With an ETag, it can be a 304."""

    body: str | bytes | Callable = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def make_redirect(location):
    return Reply(status=302, headers={"Location": location})


@dataclass
class Request:
    path: str
    headers: Message
    time: float
    status: int = 0


class Site(ThreadingHTTPServer):
    """`site["/path"]` is a body, a Reply, a function that gives either, or a list of them in turn.

    As a proxy it answers from routes with whole URLs, and forwards nothing.
    """

    request_queue_size = 128

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.feed = f"{self.url}/feed"
        self.routes, self.requests = {}, []
        self.closed = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __setitem__(self, path, response):
        self.routes[path] = response

    def publish_articles(self, *paths):
        """Put these articles, and no others, in the feed. Returns its URL."""
        self["/feed"] = render_rss(*paths)
        for path in paths:
            self.routes.setdefault(path, render_page(generate_paragraphs(self.url + path)))
        return self.feed

    def get_requests(self, path):
        return [request for request in self.requests if request.path == path]

    def make_hanging_reply(self):
        """A response that never comes."""
        self.closed.wait()
        return ""

    def close(self):
        self.closed.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        request = Request(self.path, self.headers, time.monotonic())
        self.server.requests.append(request)
        response = self.server.routes.get(self.path, Reply(status=404))
        if isinstance(response, list):
            response = response.pop(0) if len(response) > 1 else response[0]
        response = response() if callable(response) else response
        reply = response if isinstance(response, Reply) else Reply(response)
        if "ETag" in reply.headers and self.headers["If-None-Match"] == reply.headers["ETag"]:
            reply = Reply(status=304)
        request.status = reply.status
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        length = {} if callable(body) else {"Content-Length": len(body)}
        self.send_response(reply.status)
        for name, value in ({"Content-Type": "text/html"} | length | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        for chunk in body() if callable(body) else [body]:
            self.wfile.write(chunk)

    def log_message(self, *_):
        pass
