"""`kcdwatch feeds`."""

import re

import pytest

from tests.fetch.server import Reply, render_item, render_rss


@pytest.fixture
def check_feeds(run_cli):
    """The exit status of `feeds --check`, and its output on one line."""

    def run(*options):
        result = run_cli("feeds", "--check", *options)
        return result.exit_code, " ".join(result.stdout.split())

    return run


def test_a_healthy_feed_shows_its_times_and_coverage(site, run_fetch, check_feeds):
    site["/c"] = Reply(status=404)
    run_fetch(f"Gazette {site.publish_articles('/a', '/b', '/c')}")
    status, output = check_feeds()
    assert status == 0
    assert re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d UTC", "TIME", output) == (
        f"Gazette {site.feed} Status ok Last success TIME Last new item TIME "
        "Coverage 2 of 3 items gave an article Items 2 stored, 1 failed"
    )
    assert check_feeds("--quiet") == (0, "")


def test_transient_failure_fails_check_from_the_third_time(site, run_fetch, check_feeds, run_cli):
    run_fetch(site.publish_articles("/a"))
    site["/feed"] = Reply(status=503)
    for failures, expected in enumerate((0, 0, 1), start=1):
        run_fetch(status=1)
        status, output = check_feeds()
        assert status == expected
        assert f"HTTP 503 Service Unavailable ({failures} in a row)" in output
    assert run_cli("feeds").exit_code == 0
    run_fetch(site.publish_articles("/a"))
    assert check_feeds("--quiet") == (0, "")


def test_missing_feed_fails_check_until_it_is_unlisted(site, run_fetch, check_feeds):
    run_fetch(site.publish_articles("/a"), f"{site.url}/gone")
    status, output = check_feeds("--quiet")
    assert status == 1
    assert output.startswith(f"{site.url}/gone Status failing since")
    assert site.feed not in output
    run_fetch(site.feed)
    assert check_feeds()[0] == 0


def test_a_complete_turnover_is_a_warning_for_a_day(site, run_fetch, check_feeds, advance_clock):
    run_fetch(site.publish_articles("/a", "/b"))
    run_fetch(site.publish_articles("/b", "/c"))
    assert check_feeds()[0] == 0
    site["/feed"] = render_rss()
    run_fetch()
    run_fetch(site.publish_articles("/d", "/e"))
    status, output = check_feeds()
    assert (status, "items were probably missed" in output) == (1, True)
    advance_clock(hours=25)
    assert check_feeds()[0] == 0


def test_a_valid_feed_that_has_stopped_is_stale(
    site, create_site, run_fetch, check_feeds, advance_clock
):
    site["/feed"] = render_rss(
        render_item("/a", extra_xml="<pubDate>Tue, 05 Mar 2024 08:00:00 GMT</pubDate>")
    )
    run_fetch(site.feed, create_site().publish_articles("/undated"))
    status, output = check_feeds("--quiet")
    assert (status, output.count("stale: its newest item is from 2024-03-05")) == (1, 1)
    advance_clock(days=31)
    run_fetch()
    assert check_feeds()[1].count("stale") == 2


def test_empty_feed_fails_check(site, run_fetch, check_feeds):
    run_fetch(site.publish_articles())
    assert "it has never had an item" in check_feeds("--quiet")[1]


def test_feed_without_recent_articles_fails_check(site, run_fetch, check_feeds):
    run_fetch(site.publish_articles("/a"))
    site["/feed"] = render_rss("/a", *(f"/blocked-{number}" for number in range(30)))
    run_fetch()
    assert "none of its latest 30 items gave an article" in check_feeds("--quiet")[1]


def test_pending_pages_fail_check_after_a_day(site, run_fetch, check_feeds, advance_clock):
    site["/robots.txt"] = Reply(status=500)
    run_fetch(site.publish_articles(*(f"/{number}" for number in range(5))))
    assert check_feeds()[0] == 0
    advance_clock(hours=25)
    assert check_feeds()[0] == 1


def test_a_cron_job_that_has_stopped_is_noticed(site, run_fetch, check_feeds, advance_clock):
    run_fetch(site.publish_articles("/a"))
    advance_clock(days=4)
    assert "is fetch still being run?" in check_feeds("--quiet")[1]


def test_control_characters_and_markup_are_not_interpreted(site, run_fetch, run_cli):
    site["/feed"] = Reply(headers={"Content-Type": "image/\x9b2J[red]"})
    output = run_fetch(f"[bold]Gazette {site.feed}", status=1).stderr + run_cli("feeds").stdout
    assert "\x9b" not in output
    assert "[bold]Gazette" in output
