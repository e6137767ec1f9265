"""A failure that may be transient is retried, and a partial text is completed."""

import base64
from datetime import UTC, datetime, timedelta
from time import monotonic

import pytest

from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)

BODY = generate_paragraphs(1, 12)
FIRST_REPLIES = {
    **{str(status): Reply(status=status) for status in (202, 401, 403, 404, 407)},
    "challenge": "<html><title>Just a moment...</title><body><p>Wait.</p></body></html>",
    "maintenance": "<html><body><h1>Down for maintenance</h1><p>Sorry.</p></body></html>",
    "empty": "",
    "home page": make_redirect("/"),
    "two lines": render_page(BODY[:1]),
    "developing": render_page([*BODY[:3], "This is a developing story."]),
}


@pytest.mark.parametrize("kind", FIRST_REPLIES)
def test_next_run_gets_the_real_page(site, run_fetch, get_stored_items, kind):
    site["/"], site["/a"] = "Home", [FIRST_REPLIES[kind], render_page(BODY)]
    run_fetch(site.publish_articles("/a"))
    for _ in range(2):
        run_fetch()
    [item] = get_stored_items()
    assert (item["state"], item["detail"], item["paragraphs"]) == ("stored", "", BODY)
    assert len(site.get_requests("/a")) == 2


def test_refused_page_is_abandoned_after_two_days_until_retry(
    site, run_fetch, run_cli, get_stored_items, advance_clock
):
    site["/a"] = Reply(status=403)
    run_fetch(site.publish_articles("/a"))
    for _ in range(12):
        run_fetch()
        advance_clock(hours=7)
    assert (get_stored_items("state"), len(site.get_requests("/a"))) == (["failed"], 6)
    site["/a"] = render_page(BODY)
    assert ": 1." in run_cli("retry").stderr
    run_fetch()
    assert get_stored_items("paragraphs") == [BODY]


@pytest.mark.parametrize(
    ("options", "expected_ids"),
    [
        ([], [1, 2, 4]),
        (["--outlet", "herald"], [4]),
        (["--status", "teaser"], [2]),
        (["--until", "2020-01-01"], []),
    ],
)
def test_retry_filters(site, create_site, run_fetch, run_cli, execute_query, options, expected_ids):
    other_site = create_site()
    site["/a"], site["/b"], other_site["/d"] = (Reply(status=code) for code in (410, 402, 410))
    site.publish_articles("/a", "/b", "/c")
    run_fetch(f"Gazette {site.feed}", f"Herald {other_site.publish_articles('/d')}")
    assert run_cli("retry", *options).exit_code == 0
    assert [row["article_id"] for row in execute_query("SELECT * FROM queue")] == expected_ids
    assert run_cli("retry", "--status", "stored").exit_code == 2


@pytest.mark.parametrize(("paragraph_count", "first_state"), [(2, "pending_retry"), (5, "stored")])
def test_page_replaces_the_feeds_excerpt(
    site, run_fetch, get_stored_items, paragraph_count, first_state
):
    site["/feed"] = render_rss(render_item("/a", text=BODY[:paragraph_count]))
    site["/a"] = [Reply(status=503), render_page(BODY)]
    run_fetch(site.feed)
    assert get_stored_items("state") == [first_state]
    run_fetch()
    assert get_stored_items("paragraphs") == [BODY]


@pytest.mark.parametrize("page_reply", [Reply(status=410), render_page(BODY[:3])])
def test_another_feed_supplies_the_full_text(site, run_fetch, get_stored_items, page_reply):
    site["/a"], site["/full"] = page_reply, render_rss(render_item("/a", text=BODY))
    run_fetch(site.publish_articles("/a"))
    run_fetch(site.feed, f"{site.url}/full")
    assert get_stored_items("paragraphs") == [BODY]


def test_failed_retry_keeps_the_stored_text(site, run_fetch, get_stored_items):
    site["/a"] = [FIRST_REPLIES["developing"], Reply(status=404)]
    run_fetch(site.publish_articles("/a"))
    run_fetch()
    assert get_stored_items("state") == ["stored"]
    assert get_stored_items("paragraphs")[0][:3] == BODY[:3]


@pytest.mark.parametrize(
    "page_reply",
    [make_redirect("/captcha"), '<html><meta http-equiv="refresh" content="0;/captcha"></html>'],
)
def test_redirect_to_a_disallowed_challenge_is_retried(
    site, run_fetch, get_stored_items, page_reply
):
    site["/robots.txt"] = "User-agent: *\nDisallow: /captcha"
    site["/a"] = [page_reply, render_page(BODY)]
    run_fetch(site.publish_articles("/a"))
    run_fetch()
    assert (get_stored_items("paragraphs"), site.get_requests("/captcha")) == ([BODY], [])


def test_another_story_at_the_link_keeps_the_stored_text(site, run_fetch, get_stored_items):
    other_story = [
        f"Forecasters expect {inches} inches of snow in the mountains this weekend, and the "
        "resorts are hiring more staff than they have in any winter of the past decade."
        for inches in range(2, 22)
    ]
    site["/a"] = [FIRST_REPLIES["developing"], render_page(other_story)]
    run_fetch(site.publish_articles("/a"))
    run_fetch()
    assert get_stored_items("paragraphs")[0][:3] == BODY[:3]


def test_pages_numbered_from_zero_are_joined(site, run_fetch, get_stored_items):
    link = '<a rel="next" href="?page={}">Next</a>'
    site["/a"] = render_page(BODY[:4], after=link.format(1))
    site["/a?page=1"] = render_page(BODY[4:8], after=link.format(2))
    site["/a?page=2"] = render_page(BODY[8:])
    run_fetch(site.publish_articles("/a"))
    assert get_stored_items("paragraphs") == [BODY]


def test_failure_of_a_second_page_stores_no_part(site, run_fetch, get_stored_items):
    site["/a"] = render_page(BODY[:6], after='<a href="/a?page=2">Next</a>')
    site["/a?page=2"] = [Reply(status=500), render_page(BODY[6:])]
    run_fetch(site.publish_articles("/a"))
    assert get_stored_items("state") == ["pending_retry"]
    run_fetch()
    assert get_stored_items("paragraphs") == [BODY]


def test_private_dns_answer_is_retried(site, create_site, run_fetch, get_stored_items, monkeypatch):
    publisher = create_site()
    publisher.publish_articles("/a")
    site["/feed"] = render_rss(f"{publisher.url}/a")
    run_fetch(site.feed)
    assert get_stored_items("state") == ["failed"]
    monkeypatch.setattr("kcdwatch.ingest.ssrf.is_public_address", lambda address: True)
    run_fetch()
    assert get_stored_items("state") == ["stored"]


def test_mostly_refused_feed_is_reported_once(site, run_fetch, run_cli):
    paths = [f"/{number}" for number in range(8)]
    site.routes |= dict.fromkeys(paths[2:], Reply(status=403))
    message = "6 of its latest 8 pages were refused: HTTP 403 Forbidden"
    assert (
        f"warning: Feed {site.feed}: {message}" in run_fetch(site.publish_articles(*paths)).stderr
    )
    result = run_cli("feeds", "--check")
    assert (result.exit_code, message in " ".join(result.stdout.split())) == (1, True)
    assert run_cli("fetch", "--quiet").stderr == ""


def test_run_with_a_fast_clock_blocks_nothing(site, run_fetch, get_stored_items, advance_clock):
    site["/a"] = [Reply(status=503, headers={"Retry-After": "60"}), render_page(BODY)]
    advance_clock(days=365)
    run_fetch(site.publish_articles("/a"))
    advance_clock(days=-365)
    run_fetch()
    [item] = get_stored_items()
    assert item["state"] == "stored"
    assert item["published"] <= str(datetime.now(UTC))


def test_run_with_a_slow_clock_keeps_dates(site, run_fetch, get_stored_items, advance_clock):
    published = datetime.now(UTC) - timedelta(hours=1)
    site["/feed"] = render_rss(render_item("/a", extra_xml=f"<pubDate>{published}</pubDate>"))
    advance_clock(days=-365)
    run_fetch(site.feed)
    assert get_stored_items("published")[0][:19] == str(published)[:19]


def test_dead_feeds_delay_no_other_host(site, create_site, run_fetch, get_stored_items):
    dead_site, paths = create_site(), [f"/{number}" for number in range(12)]
    dead_site.routes |= dict.fromkeys(paths, dead_site.make_hanging_reply)
    lines = [*(dead_site.url + path for path in paths), site.publish_articles("/a")]
    start_time = monotonic()
    run_fetch(*lines, max_minutes=0.04)
    assert monotonic() - start_time < 20
    assert get_stored_items("state") == ["stored"]
    dead_site.requests.clear()
    run_fetch(timeout_seconds=0.5)
    assert len(dead_site.requests) == 3


def test_repeated_503s_pause_a_host(site, run_fetch):
    paths = [f"/{number}" for number in range(6)]
    site.routes |= dict.fromkeys(paths, Reply(status=503))
    run_fetch(site.publish_articles(*paths))
    assert [len(site.get_requests(path)) for path in paths] == [1, 1, 1, 0, 0, 0]


def test_moved_feed_keeps_its_login_and_is_shown(site, run_fetch, run_cli):
    site["/old"] = Reply(status=301, headers={"Location": site.publish_articles("/a")})
    run_fetch(site.url.replace("//", "//me:secret@") + "/old")
    [request] = site.get_requests("/feed")
    assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'me:secret').decode()}"
    output = " ".join(run_cli("feeds").stdout.split())
    assert f"Moved permanently (301) to {site.feed}" in output
    assert "secret" not in output


def test_login_is_not_sent_to_another_origin(proxy, run_fetch):
    proxy["http://gazette.test/feed"] = make_redirect("http://other.test/feed")
    proxy["http://other.test/feed"] = render_rss()
    run_fetch("http://me:secret@gazette.test/feed")
    assert ["Authorization" in request.headers for request in proxy.requests] == [True, False]
