"""Aggregators, edited stories and reused links. A proxy on loopback plays the publishers."""

import pytest

from tests.fetch.server import (
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)

DIGEST, GAZETTE = "http://digest.test/feed", "http://gazette.test/feed"
STORY = "http://gazette.test/news/tax-bill"
SOURCE = f'<source url="{GAZETTE}">Gazette</source>'
BODY = generate_paragraphs(1, 10)


def render_entry(title, guid, day):
    guid_element = f'<guid isPermaLink="false">{guid}</guid>' if guid else ""
    date_element = f"<pubDate>2024-03-{day:02}T06:00:00Z</pubDate>" if day else ""
    return render_item(STORY, title, guid_element + date_element)


@pytest.fixture
def get_article_outlets(get_stored_items):
    return lambda: [item["outlet"] for item in get_stored_items() if item["state"] != "duplicate"]


@pytest.mark.parametrize("link", [STORY, "http://digest.test/out/1", f"{STORY}/amp"])
@pytest.mark.parametrize("order", [(DIGEST, GAZETTE), (GAZETTE, DIGEST)])
def test_publisher_gets_its_article_in_any_order(
    proxy, run_fetch, get_article_outlets, link, order
):
    page = render_page(BODY, f'<link rel="canonical" href="{STORY}">')
    proxy.routes |= {STORY: page, f"{STORY}/amp": page, DIGEST: render_rss(), GAZETTE: render_rss()}
    proxy["http://digest.test/out/1"] = make_redirect(STORY)
    for feed_url in order:
        proxy[feed_url] = render_rss(link if feed_url == DIGEST else STORY)
        run_fetch(f"Digest {DIGEST}", f"Gazette {GAZETTE}")
    assert get_article_outlets() == ["Gazette"]


@pytest.mark.parametrize(
    ("link", "is_listed", "expected"),
    [
        (STORY, True, "Gazette"),
        (STORY, False, "gazette.test"),
        ("http://digest.test/out/1", True, "Gazette"),
        ("http://digest.test/reprint", True, "Digest"),
    ],
)
def test_source_names_the_outlet_of_its_own_pages(
    proxy, run_fetch, get_article_outlets, link, is_listed, expected
):
    proxy[STORY] = proxy["http://digest.test/reprint"] = render_page(BODY)
    proxy["http://digest.test/out/1"] = make_redirect(STORY)
    proxy[DIGEST], proxy[GAZETTE] = render_rss(render_item(link, extra_xml=SOURCE)), render_rss()
    run_fetch(f"Digest {DIGEST}", f"Gazette {GAZETTE}" * is_listed)
    assert get_article_outlets() == [expected]


@pytest.mark.parametrize("link", ["http://news.google.com/rss/articles/C", "http://digest.test/1"])
def test_unresolvable_link_is_explained(proxy, run_fetch, get_stored_items, link):
    proxy[link] = "<html><body><div id=app></div><script>start()</script></body></html>"
    proxy[DIGEST] = render_rss(render_item(link, extra_xml=SOURCE))
    run_fetch(f"Digest {DIGEST}")
    [item] = get_stored_items()
    assert item["state"] == "failed"
    assert "cannot be resolved" in item["detail"]
    assert "list the feed of gazette.test" in item["detail"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("Tax", "1", 3), ("Judge", "2", 4)),
        (("Tax", "1", None), ("Judge", "2", None)),
        (("Tax", None, 3), ("Judge", None, 4)),
        (("Briefing", "1", 3), ("Briefing", "2", 4)),
        (("Briefing", None, 3), ("Briefing", None, 4)),
    ],
)
@pytest.mark.parametrize("is_new_story", [True, False])
def test_text_tells_a_reused_link_from_an_edit(
    proxy, run_fetch, get_stored_items, first, second, is_new_story
):
    second_body = generate_paragraphs(2) if is_new_story else [*BODY, *generate_paragraphs(2, 3)]
    for entry, body in ((first, BODY), (second, second_body)):
        proxy[GAZETTE], proxy[STORY] = render_rss(render_entry(*entry)), render_page(body)
        run_fetch(GAZETTE)
    proxy[GAZETTE] = render_rss(render_entry(*second), render_entry(*first))[:-6] + " </rss>"
    run_fetch()
    bodies = [item["paragraphs"] for item in get_stored_items() if item["state"] != "duplicate"]
    assert bodies == ([BODY, second_body] if is_new_story else [second_body])


def test_older_item_does_not_get_the_newer_ones_page(proxy, run_fetch, get_stored_items):
    proxy[GAZETTE] = render_rss(render_entry("Tax", "1", 3), render_entry("Judge", "2", 4))
    proxy[STORY] = render_page(BODY)
    run_fetch(GAZETTE)
    assert get_stored_items("state") == ["not_article", "stored"]


@pytest.mark.parametrize(
    ("second_body", "expected_state"),
    [
        ([*generate_paragraphs(2, 1), *BODY[1:]], "duplicate"),
        ([*BODY, *generate_paragraphs(2, 8)], "duplicate"),
        ([*generate_paragraphs(2, 6), *BODY[6:]], "stored"),
    ],
    ids=["new lead", "extended", "follow-up with the same background"],
)
def test_edited_story_at_a_new_url_counts_once(
    site, run_fetch, get_stored_items, second_body, expected_state
):
    site["/a"], site["/b"] = render_page(BODY), render_page(second_body)
    run_fetch(site.publish_articles("/a", "/b"))
    assert get_stored_items("state") == ["stored", expected_state]
    assert get_stored_items("paragraphs")[0] == max(BODY, second_body, key=len)


@pytest.mark.parametrize(
    ("date_element", "expected"),
    [
        ("<pubDate>2024-03-05T08:00:00Z</pubDate>", "2024-03-05"),
        ("<pubDate>2124-03-05T08:00:00Z</pubDate>", "2021-05-11"),
        ("<updated>2024-03-05T08:00:00Z</updated>", "2021-05-11"),
    ],
)
def test_page_date_replaces_only_a_doubtful_feed_date(
    site, run_fetch, get_stored_items, date_element, expected
):
    site["/feed"] = render_rss(render_item("/a", extra_xml=date_element))
    site["/a"] = render_page(BODY, '<meta property="article:published_time" content="2021-05-11">')
    run_fetch(site.feed)
    assert get_stored_items("published")[0][:10] == expected
