"""Servers that never end, and input past each stated limit."""

import gzip
import json
import socket
import tracemalloc
from itertools import repeat
from pathlib import Path

import pytest

from kcdwatch import limits
from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)


def make_slow_reply(site):
    def iter_chunks():
        while not site.closed.wait(0.05):
            yield b" "

    return Reply(iter_chunks)


@pytest.mark.parametrize(
    "stall",
    [lambda site: site.make_hanging_reply, make_slow_reply],
    ids=["silent", "slow"],
)
def test_timeout_covers_the_whole_request(site, create_site, run_fetch, get_stored_items, stall):
    site["/stalls"] = stall(site)
    healthy = create_site().publish_articles("/b")
    result = run_fetch(
        f"{site.url}/stalls", site.publish_articles("/stalls"), healthy, timeout_seconds=1
    )
    assert "/stalls failed: timed out" in result.stderr
    assert get_stored_items("state") == ["pending_retry", "stored"]


def test_timeout_covers_redirects(site, run_fetch):
    site["/feed"] = lambda: site.closed.wait(0.3) or make_redirect("/feed")
    assert "timed out" in run_fetch(site.feed, status=1, timeout_seconds=1).stderr
    assert len(site.requests) <= 4


def test_pages_unread_after_max_minutes_stay_queued(site, run_fetch, get_stored_items):
    site["/a"] = site.make_hanging_reply
    run_fetch(site.publish_articles("/a", "/b"), max_minutes=0.02)
    assert get_stored_items("state") == ["pending_retry"] * 2
    site["/a"] = render_page(generate_paragraphs(1))
    run_fetch()
    assert get_stored_items("state") == ["stored"] * 2


def test_refused_connection_is_logged_and_other_feeds_are_read(site, run_fetch, get_stored_items):
    # Bound but not listening, so that its port is refused and stays ours.
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        result = run_fetch(
            f"http://127.0.0.1:{closed_socket.getsockname()[1]}/feed", site.publish_articles("/a")
        )
    assert "connection failed" in result.stderr
    assert get_stored_items("state") == ["stored"]


def make_gzip_bomb():
    return Reply(gzip.compress(bytes(20_000_000)) * 50, headers={"Content-Encoding": "gzip"})


@pytest.mark.parametrize(
    "page_reply",
    [lambda: Reply(lambda: repeat(bytes(65536))), make_gzip_bomb],
    ids=["endless", "compressed"],
)
def test_a_huge_body_is_refused_within_bounded_memory(
    site, run_fetch, get_stored_items, page_reply
):
    run_fetch(site.publish_articles("/a"))
    site["/huge"] = page_reply()
    tracemalloc.start()
    try:
        result = run_fetch(f"{site.url}/huge", site.publish_articles("/huge"))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "/huge failed: over the limit of 10 MB" in result.stderr
    assert (get_stored_items("state")[1], get_stored_items("detail")[1]) == (
        "too_large",
        "over the limit of 8 MB",
    )
    assert peak < 6 * limits.MAX_FEED_BYTES


@pytest.mark.parametrize(("hops", "state"), [(10, "stored"), (11, "failed")])
def test_ten_redirects_are_followed(site, run_fetch, get_stored_items, hops, state):
    for hop in range(hops):
        site[f"/{hop}"] = make_redirect(f"/{hop + 1}")
    site[f"/{hops}"] = render_page(generate_paragraphs(1))
    run_fetch(site.publish_articles("/0"))
    assert get_stored_items("state") == [state]


@pytest.mark.parametrize(
    "feed",
    [
        lambda count: render_rss(*["/a"] * count),
        lambda count: (
            render_rss(*["/a"] * count).replace("?>", ' encoding="UTF-16"?>').encode("utf-16")
        ),
        lambda count: json.dumps({"items": [{"url": "/a"}] * count}),
    ],
    ids=["xml", "utf-16", "json"],
)
def test_a_feed_with_too_many_items_is_refused(site, run_fetch, feed):
    site["/feed"] = feed(limits.MAX_FEED_ITEMS + 1)
    assert "over the limit of 5000 items" in run_fetch(site.feed, status=1).stderr


def test_a_feed_cannot_grow_by_defining_entities(site, run_fetch, get_stored_items):
    entities = f'<!DOCTYPE rss [\n<!ENTITY a "{"x" * 10_000}">\n<!ENTITY b "&a;&a;">\n]>'
    site["/feed"] = render_rss(render_item("/a", "&a;&b;" * 2000)).replace(
        "?>", f"?>\n{entities}\n"
    )
    assert "entities" in run_fetch(site.feed, status=1).stderr
    site["/feed"] = render_rss(render_item("/a", "Caf&e;")).replace(
        "?>", '?>\n<!DOCTYPE rss [\n<!ENTITY e "&#233;">\n]>\n'
    )
    run_fetch()
    assert get_stored_items("title") == ["Café"]


@pytest.mark.parametrize(
    ("paragraphs", "detail"),
    [
        (
            [f"The vote was {n} to one." for n in range(limits.MAX_PARAGRAPHS + 1)],
            "2000 paragraphs",
        ),
        ([" ".join(generate_paragraphs(1, 2000))], "400000 characters"),
        (["<b>a</b>" * limits.MAX_PAGE_TAGS], "100000 tags"),
    ],
    ids=["paragraphs", "characters", "tags"],
)
def test_a_page_past_a_limit_is_too_large(site, run_fetch, get_stored_items, paragraphs, detail):
    site["/a"] = render_page(paragraphs)
    run_fetch(site.publish_articles("/a"))
    [article] = get_stored_items()
    assert (article["state"], article["paragraphs"]) == ("too_large", [])
    assert detail in article["detail"]


def test_a_long_title_is_cut_and_a_long_link_refused(site, run_fetch, get_stored_items):
    site["/feed"] = render_rss(render_item("/a", "x" * 9000), "/" + "y" * limits.MAX_URL_CHARACTERS)
    run_fetch(site.feed)
    assert get_stored_items("title")[0] == "x" * limits.MAX_TITLE_CHARACTERS
    assert get_stored_items("state") == ["failed", "not_article"]


def test_a_huge_feed_list_is_refused(run_fetch):
    Path("feeds.txt").write_text("#" * (limits.MAX_FEED_LIST_BYTES + 1))
    assert "over the limit of 5 MB" in run_fetch(status=2).stderr
