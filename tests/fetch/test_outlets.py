"""Which outlet an article counts for. Publishers' hosts are played by a proxy on loopback."""

from pathlib import Path

import pytest

from kcdwatch.store.database import Database
from kcdwatch.store.outlets import find_outlets
from tests.fetch.server import (
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)

FEEDBURNER = "http://feeds.feedburner.com/gazette"


@pytest.fixture
def feed(proxy):
    def serve(url, *links, channel=""):
        proxy[url] = render_rss(*links, channel=channel)
        for link in links:
            proxy.routes.setdefault(link, render_page(generate_paragraphs(link)))
        return url

    return serve


@pytest.fixture
def matching(tmp_path, execute_query):
    """The names of the outlets that `--outlet` would take this text for."""

    def find(text):
        names = {row["id"]: row["name"] for row in execute_query("SELECT * FROM outlets")}
        with Database(tmp_path / "test.db") as db, db.begin_read() as connection:
            return [names[id] for id in find_outlets(connection, [text], {"dk": "Daily Kos"})]

    return find


def test_an_unnamed_outlet_is_the_articles_site(feed, run_fetch, get_stored_items):
    sites = {
        "www.dailykos.com": "dailykos.com",
        "edition.cnn.com": "cnn.com",
        "www.bbc.co.uk": "bbc.co.uk",
        "one.substack.com": "one.substack.com",
        "two.substack.com": "two.substack.com",
        "abcnews.go.com": "abcnews.go.com",
    }
    run_fetch(feed(FEEDBURNER, *(f"http://{host}/story" for host in sites)))
    assert get_stored_items("outlet") == list(sites.values())
    assert set(get_stored_items("state")) == {"stored"}


def test_a_feed_host_is_never_the_outlet(proxy, feed, run_fetch, get_stored_items):
    forwarded, dead = "http://feedproxy.google.com/~r/1", "http://feedproxy.google.com/~r/2"
    proxy[forwarded] = make_redirect("http://www.herald.com/story")
    proxy["http://www.herald.com/story"] = render_page(generate_paragraphs(1))
    proxy[FEEDBURNER] = render_rss(
        forwarded, dead, render_item(""), channel="<link>http://gazette.com/</link>"
    )
    run_fetch(FEEDBURNER)
    assert get_stored_items("outlet") == ["herald.com", "gazette.com", "gazette.com"]


def test_a_login_page_on_another_site_does_not_take_the_item(
    proxy, feed, run_fetch, get_stored_items
):
    proxy["http://gazette.com/a"] = make_redirect("http://accounts.paywall.com/login")
    proxy["http://accounts.paywall.com/login"] = render_page(["Sign in to continue reading."])
    run_fetch(feed("http://gazette.com/feed", "http://gazette.com/a"))
    assert (get_stored_items("outlet"), get_stored_items("state")) == (["gazette.com"], ["teaser"])


def test_names_decide_and_a_named_outlet_answers_to_its_site(
    feed, run_fetch, get_stored_items, matching
):
    news, other_feed, diaries = (
        feed(f"http://www.dailykos.com/{name}.rss", f"http://www.dailykos.com/{name}/1")
        for name in ("news", "more", "diaries")
    )
    run_fetch(f"daily kos {news}", f"{other_feed} Daily Kos", f"Kos Diaries {diaries}")
    assert get_stored_items("outlet") == ["Daily Kos", "Daily Kos", "Kos Diaries"]
    for text in ("dailykos", "Daily Kos", "DK"):
        assert matching(text) == ["Daily Kos"]
    assert matching("www.dailykos.com") == ["Daily Kos", "Kos Diaries"]


def test_a_new_name_on_a_feed_is_a_rename_that_keeps_the_history(feed, run_fetch, get_stored_items):
    old = feed("http://gazette.com/old", "http://gazette.com/1")
    new = feed("http://gazette.com/new", "http://gazette.com/2")
    run_fetch(f"Gazette {old}")
    run_fetch(f"Gazette {new}")
    run_fetch(f"The Gazette-Herald {feed(new, 'http://gazette.com/3')}")
    assert get_stored_items("outlet") == ["The Gazette-Herald"] * 3


def test_a_feed_takes_its_own_articles_wherever_its_name_goes(feed, run_fetch, get_stored_items):
    news = feed("http://gazette.com/news", "http://gazette.com/1")
    views = feed("http://gazette.com/views", "http://gazette.com/2")
    steps = [
        (("", ""), ["gazette.com", "gazette.com"]),
        (("Gazette", "Gazette"), ["Gazette", "Gazette"]),
        (("Gazette", "Opinion"), ["Gazette", "Opinion"]),
        (("Opinion", "Gazette"), ["Opinion", "Gazette"]),
        (("", "Gazette"), ["gazette.com", "Gazette"]),
    ]
    for (first, second), outlets in steps:
        run_fetch(f"{first} {news}", f"{second} {views}")
        assert get_stored_items("outlet") == outlets


@pytest.fixture
def import_article(run_cli):
    def import_one(outlet):
        Path("a.txt").write_text("\n".join(generate_paragraphs(outlet)))
        assert run_cli("import", "a.txt", "--outlet", outlet).exit_code == 0

    return import_one


@pytest.mark.parametrize("is_fox_imported_first", [True, False])
def test_wrong_name_in_feed_list_can_be_undone(
    feed, run_fetch, get_stored_items, import_article, is_fox_imported_first
):
    url = feed("http://dailykos.com/feed", "http://dailykos.com/1")
    run_fetch(f"Daily Kos {url}")
    import_article("Daily Kos")
    if not is_fox_imported_first:
        run_fetch(f"Fox News {url}")
    import_article("Fox News")
    run_fetch(f"Fox News {url}")
    run_fetch(f"Daily Kos {url}")
    assert get_stored_items("outlet") == ["Daily Kos", "Daily Kos", "Fox News"]


def test_corrected_feed_name_takes_no_other_outlets_imports(
    feed, run_fetch, get_stored_items, import_article
):
    url = feed("http://dailykos.com/feed", "http://dailykos.com/1")
    import_article("Fox News")
    run_fetch(f"Fox News {url}")
    run_fetch(f"Daily Kos {url}")
    assert get_stored_items("outlet") == ["Fox News", "Daily Kos"]


def test_explicit_rename_survives_the_next_fetch(feed, run_cli, run_fetch, get_stored_items):
    run_fetch(f"Gazette {feed('http://gazette.com/feed', 'http://gazette.com/1')}")
    assert run_cli("outlets", "rename", "gazette", "Herald").exit_code == 0
    run_fetch(f"Gazette {feed('http://gazette.com/feed', 'http://gazette.com/2')}")
    assert get_stored_items("outlet") == ["Herald", "Herald"]
