import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from itertools import pairwise

import pytest

from kcdwatch import __version__
from tests.fetch.server import Reply, generate_paragraphs, make_redirect, render_page, render_rss


def compute_intervals(requests):
    return [second.time - first.time for first, second in pairwise(requests)]


def test_every_request_has_the_user_agent_and_no_cookie(site, run_fetch):
    site.publish_articles("/a")
    site["/feed"] = Reply(render_rss("/a"), headers={"Set-Cookie": "reader=1"})
    run_fetch(site.feed)
    assert [request.path for request in site.requests] == ["/feed", "/robots.txt", "/a"]
    for request in site.requests:
        assert request.headers["User-Agent"].startswith(f"kcdwatch/{__version__} ")
        assert "Cookie" not in request.headers


def test_the_longest_rule_of_robots_txt_wins_also_after_a_redirect(
    site, run_fetch, get_stored_items
):
    site["/robots.txt"] = "User-agent: *\nDisallow: /news\nAllow: /news/open\nDisallow: /*.php$"
    site["/moved"] = make_redirect("/news/hidden")
    run_fetch(site.publish_articles("/news/open/a", "/news/b", "/c.php", "/moved"))
    assert get_stored_items("state") == ["stored", "robots", "robots", "robots"]
    paths = [request.path for request in site.requests]
    assert paths == ["/feed", "/robots.txt", "/news/open/a", "/moved"]


@pytest.mark.parametrize(
    ("robots", "state"),
    [
        ("User-agent: *\nAllow: /\n\nUser-agent: KCDwatch\nDisallow: /", "robots"),
        ("\ufeffUser-agent: *\r\nDisallow: /", "robots"),
        ("User-agent: *\nDisallow: /\n" + "# filler\n" * 150_000, "robots"),
        ("User-agent: other\nDisallow: /", "stored"),
        (Reply(status=403), "stored"),
        (make_redirect("/robots.txt"), "stored"),
    ],
    ids=["by name", "BOM", "over the limit", "another robot", "4xx", "redirect loop"],
)
def test_robots_txt_decides_pages_but_not_a_listed_feed(
    site, run_fetch, get_stored_items, robots, state
):
    site["/robots.txt"] = robots
    run_fetch(site.publish_articles("/a"))
    assert get_stored_items("state") == [state]


@pytest.mark.parametrize(
    "failure", [Reply(status=500), Reply("User-agent: *\n", headers={"Content-Length": 99})]
)
def test_an_unreadable_robots_txt_disallows_for_now(site, run_fetch, get_stored_items, failure):
    site["/robots.txt"] = [failure, ""]
    run_fetch(site.publish_articles("/a", "/b"))
    assert get_stored_items("state") == ["pending_retry"] * 2
    assert len(site.requests) == 2
    run_fetch()
    assert get_stored_items("state") == ["stored"] * 2


def test_robots_txt_is_kept_for_a_day(site, run_fetch, get_stored_items, advance_clock):
    site["/robots.txt"] = ["", "User-agent: *\nDisallow: /"]
    for path in ("/a", "/b", "/c"):
        run_fetch(site.publish_articles(path))
        advance_clock(hours=12.1)
    assert get_stored_items("state") == ["stored", "stored", "robots"]


def test_requests_to_one_host_are_rate_limited(site, run_fetch):
    site["/second"], site["/moved"] = render_rss(), make_redirect("/a")
    run_fetch(site.publish_articles("/a", "/moved"), f"{site.url}/second", host_delay_seconds=0.1)
    assert len(site.requests) == 6
    assert min(compute_intervals(site.requests)) >= 0.1


def test_a_crawl_delay_is_obeyed(site, run_fetch):
    site["/robots.txt"] = "User-agent: *\nCrawl-delay: 0.2"
    run_fetch(site.publish_articles("/a", "/b"))
    assert min(compute_intervals(site.requests[1:])) >= 0.2


def test_hosts_are_read_concurrently(create_site, run_fetch, get_stored_items):
    sites = [create_site() for _ in range(8)]
    barrier = threading.Barrier(len(sites), timeout=20)

    def reply_after_barrier(body):
        return lambda: (barrier.wait(), body)[1]

    for number, site in enumerate(sites):
        site["/feed"] = reply_after_barrier(render_rss("/a"))
        site["/a"] = reply_after_barrier(render_page(generate_paragraphs(number)))
    run_fetch(*(site.feed for site in sites))
    assert get_stored_items("state") == ["stored"] * 8


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (503, True)])
def test_retry_after_pauses_one_host_across_runs(
    site, create_site, run_fetch, get_stored_items, advance_clock, status, as_date
):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    refusal = Reply(status=status, headers={"Retry-After": date if as_date else "3600"})
    site["/a"] = [refusal, render_page(generate_paragraphs(1))]
    run_fetch(site.publish_articles("/a", "/b"), create_site().publish_articles("/c"))
    assert get_stored_items("state") == ["pending_retry", "pending_retry", "stored"]
    advance_clock(minutes=50)
    assert "asked us to wait" in run_fetch().stderr
    assert [request.path for request in site.requests] == ["/feed", "/robots.txt", "/a"]
    advance_clock(minutes=11)
    run_fetch()
    assert get_stored_items("state") == ["stored"] * 3


def test_retry_after_is_capped_at_a_day(site, run_fetch, get_stored_items, advance_clock):
    site.publish_articles("/a")
    site["/feed"] = [Reply(status=429, headers={"Retry-After": "9" * 30}), render_rss("/a")]
    run_fetch(site.feed, status=1)
    advance_clock(hours=23)
    run_fetch()
    assert len(site.requests) == 1
    advance_clock(hours=1.1)
    run_fetch()
    assert get_stored_items("state") == ["stored"]


def test_overloaded_host_is_skipped_until_the_next_run(site, run_fetch, get_stored_items):
    paths = [f"/{number}" for number in range(6)]
    for path in paths:
        site[path] = Reply(status=429)
    run_fetch(site.publish_articles(*paths))
    assert [len(site.get_requests(path)) for path in paths] == [1, 1, 1, 0, 0, 0]
    run_fetch()
    assert [len(site.get_requests(path)) for path in paths] == [1] * 6
    assert get_stored_items("state") == ["pending_retry"] * 6


def test_dead_feeds_do_not_keep_their_servers_pages_from_being_read(
    site, run_fetch, get_stored_items
):
    def disconnect():
        raise ConnectionError

    for page_reply in (disconnect, Reply(status=429)):
        dead = [f"/dead-{number}" for number in range(3)]
        site.routes |= dict.fromkeys(dead, page_reply)
        run_fetch(
            site.publish_articles(f"/{len(site.requests)}"), *(site.url + path for path in dead)
        )
    assert get_stored_items("state") == ["stored"] * 2
