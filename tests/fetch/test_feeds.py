"""What feeds contain, and what is served in place of one."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)

ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>News</title><entry><id>tag:1</id>
<title type="html">Fish &amp;amp; &lt;b&gt;chips&lt;/b&gt;</title>
<link rel="replies" href="/comments"/><link rel="alternate" href="/a"/>
<published>2024-03-05T10:00:00+02:00</published><updated>2024-04-01T00:00:00Z</updated>
</entry></feed>"""
RDF = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
xmlns="http://purl.org/rss/1.0/" xmlns:dc="http://purl.org/dc/elements/1.1/">
<channel><title>News</title></channel><item><title>Fish &amp; chips</title><link>/a</link>
<dc:date>2024-03-05T03:00:00-05:00</dc:date></item></rdf:RDF>"""
ENTRY = {"id": 1, "url": "/a", "title": "Fish & chips", "date_published": "2024-03-05T08:00:00Z"}
JSON_FEED = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [ENTRY, None]})
RSS = render_rss(
    render_item("/a", "Fish &amp; chips", "<pubDate>Tue, 05 Mar 2024 08:00:00 GMT</pubDate>")
)
FORMATS = {
    "rss": RSS,
    "atom": ATOM,
    "rdf": RDF,
    "json": JSON_FEED,
    "json with a BOM": "\ufeff" + JSON_FEED,
    "utf-16": RSS.replace('"1.0"', '"1.0" encoding="UTF-16"').encode("utf-16"),
    "a warning above it": "\nWarning: headers already sent\n" + RSS,
    "a bare ampersand": RSS.replace("&amp;", "&"),
    "prefixed": RSS.replace("<", "<r:").replace("<r:/", "</r:").replace("<r:?", "<?"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_article(site, run_fetch, get_stored_items, name):
    site["/feed"], site["/a"] = FORMATS[name], render_page(generate_paragraphs(1))
    run_fetch(site.feed)
    [article] = get_stored_items()
    assert (article["url"], article["title"]) == (f"{site.url}/a", "Fish & chips")
    assert article["published"].startswith("2024-03-05 08:00:00")
    assert article["paragraphs"] == generate_paragraphs(1)


def test_surrogate_pair_references_are_decoded(site, run_fetch, get_stored_items):
    titles = ["Joy &#55357;&#56832;", "Joy &#xD83D;&#xde00;", "Half &#55357;", "Past &#99999999;"]
    site["/feed"] = render_rss(*(render_item(f"/{n}", title) for n, title in enumerate(titles)))
    run_fetch(site.feed)
    assert get_stored_items("title") == ["Joy 😀", "Joy 😀", "Half", "Past"]


DATES = {
    "2016/6/29 15:07:41": "2016-06-29 15:07:41",
    "Wed, 29 Jun 2016 08:57:00 CEST": "2016-06-29 06:57:00",
    "Wed, 29 Jun 2016 08:57:00 BST": "2016-06-29 07:57:00",
    "Wed, 29 Jun 2016 08:57 PM EDT": "2016-06-30 00:57:00",
    "June 29, 2016 8:57 am ET": "2016-06-29 12:57:00",
    "Wed, 29 Jun 2016 08:57:00 GMT+0200": "2016-06-29 06:57:00",
    "Wed, 29 Jun 2016 08:57:00 -0400 (EDT)": "2016-06-29 12:57:00",
    "Wed, 29 Jun 2016 08:57:00": "2016-06-29 08:57:00",
    "mar, 15 nov 2022 00:38:15 +0100": "2022-11-14 23:38:15",
    "2016-06-29T08:57:00.123+05:30": "2016-06-29 03:27:00",
    "1467190620": "2016-06-29 08:57:00",
}


def render_dated_feed(dates):
    return render_rss(
        *(
            render_item(f"/{n}", extra_xml=f"<pubDate>{date}</pubDate>")
            for n, date in enumerate(dates)
        )
    )


def test_dates_are_true_instants_in_utc(site, run_fetch, get_stored_items):
    site["/feed"] = render_dated_feed(DATES)
    run_fetch(site.feed)
    assert [value[:19] for value in get_stored_items("published")] == list(DATES.values())
    assert set(get_stored_items("published_source")) == {"feed"}


def test_a_future_or_missing_date_becomes_the_time_first_seen(site, run_fetch, get_stored_items):
    tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    site["/feed"] = render_dated_feed(
        [tomorrow, "", "soon", "1970-01-01T00:00:00Z", "0001-01-01T00:00+01:00"]
    )
    run_fetch(site.feed)
    assert get_stored_items("published") == get_stored_items("first_seen")
    assert get_stored_items("published_source") == ["first_seen"] * 5


def test_links_are_resolved_refused_or_missing(site, run_fetch, get_stored_items, tmp_path):
    (secret := tmp_path / "secret.html").write_text(render_page(generate_paragraphs(0)))
    site["/feed"] = make_redirect("/news/feed")
    linkless = "<item><title>No link</title><guid>12</guid></item>"
    site["/news/feed"] = render_rss("a", "mailto:desk@example.org", secret.as_uri(), linkless)
    site["/news/a"] = render_page(generate_paragraphs(1))
    run_fetch(site.feed)
    assert get_stored_items("url") == [f"{site.url}/news/a", None, None, None]
    assert get_stored_items("state") == ["stored"] + ["not_article"] * 3
    _, mail, file, missing = get_stored_items("detail")
    assert "not an http(s) address: mailto:" in mail
    assert "not an http(s) address: file:" in file
    assert missing == "it has no link"
    site["/news/feed"] = site.routes["/news/feed"] + " "
    assert "0 new items" in run_fetch().stderr


def test_a_feed_that_is_a_path_is_not_opened(site, run_fetch, tmp_path):
    (local := tmp_path / "local.xml").write_text(RSS)
    site["/feed"] = str(local)
    assert "not a feed" in run_fetch(site.feed, status=1).stderr


def test_feed_is_discovered_from_a_home_page(site, run_fetch, get_stored_items):
    links = "".join(
        f'<link rel="alternate" type="application/rss+xml" href="{href}">'
        for href in ("/comments/feed", "feed")
    )
    site["/"] = render_page(["Welcome."], head=links)
    site.publish_articles("/a")
    run_fetch(site.url)
    site.publish_articles("/a", "/b")
    run_fetch()
    assert get_stored_items("state") == ["stored", "stored"]
    assert (len(site.get_requests("/")), len(site.get_requests("/feed"))) == (1, 2)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (render_page(generate_paragraphs(1)), "not a feed, and it advertises none"),
        (
            render_page([], head='<link rel="alternate" type="application/rss+xml" href="">'),
            "a web page",
        ),
        ("", "not a feed"),
        (bytes(range(256)), "not a feed"),
        ('{"error": "no"}', "JSON, but not a JSON Feed"),
        ('{"items": [', "malformed JSON"),
        ('<rss version="2.0"><channel><title>Ne', "malformed feed with no readable item"),
        (Reply(status=404), "HTTP 404 Not Found"),
    ],
)
def test_invalid_feed_is_refused_with_a_reason(
    site, create_site, run_fetch, get_stored_items, body, reason
):
    site["/feed"] = body
    assert reason in run_fetch(site.feed, create_site().publish_articles("/a")).stderr
    assert get_stored_items("state") == ["stored"]


@pytest.mark.parametrize("declared_length", [False, True])
def test_a_truncated_feed_gives_its_readable_items(
    site, run_fetch, get_stored_items, declared_length
):
    site.publish_articles("/a", "/b", "/cccc")
    feed_xml = site.routes["/feed"]
    headers = {"Content-Length": len(feed_xml), "ETag": "v1"} if declared_length else {}
    site["/feed"] = Reply(feed_xml[: feed_xml.index("/cccc") + 3], headers=headers)
    run_fetch(site.feed)
    assert get_stored_items("url") == [f"{site.url}/a", f"{site.url}/b"]
    site["/feed"] = Reply(feed_xml, headers={"ETag": "v1"})
    run_fetch()
    assert get_stored_items("state") == ["stored"] * 3


def test_an_unchanged_feed_costs_one_conditional_request(site, run_fetch):
    site.publish_articles("/a")
    validators = {"ETag": '"é1"', "Last-Modified": "Tue, 05 Mar 2024 08:00:00 GMT"}
    site["/feed"] = Reply(render_rss("/a"), headers=validators)
    run_fetch(site.feed)
    site.requests.clear()
    run_fetch()
    [request] = site.requests
    assert request.status == 304
    assert request.headers["If-Modified-Since"] == validators["Last-Modified"]


def test_an_etag_that_never_changes_hides_items_for_three_hours_at_most(
    site, run_fetch, get_stored_items, advance_clock
):
    site["/feed"] = Reply(render_rss("/a"), headers={"ETag": "same"})
    run_fetch(site.feed)
    site["/feed"] = Reply(render_rss("/a", "/b"), headers={"ETag": "same"})
    advance_clock(hours=2)
    run_fetch()
    assert len(get_stored_items()) == 1
    advance_clock(hours=1.1)
    run_fetch()
    assert len(get_stored_items()) == 2


def test_validators_are_stored_with_the_items_or_not_at_all(
    site, run_fetch, get_stored_items, monkeypatch
):
    site.publish_articles("/a", "/b")
    site["/feed"] = Reply(render_rss("/a", "/b"), headers={"ETag": "v1"})
    with monkeypatch.context() as patch:
        # It is called once the items are written, and before the validators are.
        patch.setattr("kcdwatch.store.feeds.crc32", lambda _: 1 / 0)
        run_fetch(site.feed, status=1)
    assert get_stored_items() == []
    run_fetch()
    assert get_stored_items("state") == ["stored", "stored"]


def test_a_failing_feed_backs_off_to_an_hour_and_recovers(
    site, run_fetch, get_stored_items, advance_clock
):
    site["/feed"] = Reply(status=500)
    for _ in range(5):
        assert "Every feed failed" in run_fetch(site.feed, status=1).stderr
    assert len(site.requests) == 4
    for _ in range(12):
        advance_clock(minutes=61)
        assert "warning" not in run_fetch(status=1).stderr
    assert len(site.requests) == 16
    advance_clock(hours=12)
    assert "warning: Feed" in run_fetch(status=1).stderr
    site.publish_articles("/a")
    advance_clock(minutes=61)
    run_fetch()
    assert get_stored_items("state") == ["stored"]


def test_first_three_failures_have_no_backoff(site, run_fetch, get_stored_items):
    site.publish_articles("/a")
    site["/feed"] = [Reply(status=503)] * 3 + [render_rss("/a")]
    for status in (1, 1, 1, 0):
        run_fetch(site.feed, status=status)
    assert get_stored_items("state") == ["stored"]


def test_a_feeds_password_is_sent_and_never_shown(site, run_fetch, run_cli, get_stored_items):
    site.publish_articles("/a")
    site["/feed"] = [render_rss("/a"), Reply(status=500)]
    output = run_fetch(site.feed.replace("//", "//me:hunter2@")).stderr + run_fetch(status=1).stderr
    assert site.requests[0].headers["Authorization"] == "Basic bWU6aHVudGVyMg=="
    assert get_stored_items("state") == ["stored"]
    assert "hunter2" not in output + run_cli("feeds").stdout + str(get_stored_items())
