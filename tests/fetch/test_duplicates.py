"""When two items are one article."""

from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.urls import normalize_url
from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_rss,
)


def render_canonical_link(href):
    return f'<link rel="canonical" href="{href}">'


def test_one_guid_with_two_links_is_two_articles(site, run_fetch, get_stored_items):
    site.publish_articles("/a", "/b")
    site["/feed"] = render_rss(
        *(render_item(link, extra_xml="<guid>1</guid>") for link in ("/a", "/b"))
    )
    run_fetch(site.feed)
    assert get_stored_items("state") == ["stored", "stored"]


def test_one_link_in_two_feeds_is_requested_once(site, run_fetch, get_stored_items):
    site.publish_articles("/a")
    site["/other"] = render_rss("/a/?utm_source=rss&utm_medium=feed#top")
    run_fetch(site.feed, f"{site.url}/other")
    assert get_stored_items("url") == [f"{site.url}/a"]
    assert len([request for request in site.requests if request.path.startswith("/a")]) == 1


def test_a_query_that_picks_the_story_tells_articles_apart(site, run_fetch, get_stored_items):
    for number in (5, 6):
        site[f"/news/story.php?storyid={number}"] = render_page(
            generate_paragraphs(number), render_canonical_link("story.php")
        )
    run_fetch(site.publish_articles(*site.routes))
    assert get_stored_items("paragraphs") == [generate_paragraphs(5), generate_paragraphs(6)]


def test_a_new_slug_is_matched_by_final_url_canonical_url_or_text(
    site, run_fetch, get_stored_items
):
    site["/old-slug"] = render_page(generate_paragraphs(1))
    run_fetch(site.publish_articles("/old-slug"))
    site["/old-slug"] = render_page(generate_paragraphs(2))
    site["/by-url"] = make_redirect("/old-slug")
    site["/by-canonical"] = render_page(generate_paragraphs(3), render_canonical_link("/old-slug"))
    site["/by-text"] = render_page(generate_paragraphs(1)).replace("A story", "A better headline")
    run_fetch(site.publish_articles("/by-url", "/by-canonical", "/by-text"))
    assert get_stored_items("state") == ["stored"] + ["duplicate"] * 3
    assert get_stored_items("duplicate_of") == [None, 1, 1, 1]


def test_a_page_reached_first_through_a_redirect_is_still_one_article(
    site, run_fetch, get_stored_items
):
    site["/short"] = make_redirect("/the-story")
    site["/the-story"] = [
        render_page(generate_paragraphs(1)),
        render_page([*generate_paragraphs(1), "This story has been updated again."]),
    ]
    run_fetch(site.publish_articles("/short", "/the-story"))
    assert get_stored_items("state") == ["stored", "duplicate"]


def test_a_failed_link_does_not_block_its_article(site, run_fetch, get_stored_items):
    site["/old-slug"] = Reply(status=404)
    site["/new-slug"] = render_page(generate_paragraphs(1), render_canonical_link("/old-slug"))
    site["/newer-slug"] = render_page(generate_paragraphs(2), render_canonical_link("/old-slug"))
    run_fetch(site.publish_articles("/old-slug", "/new-slug", "/newer-slug"))
    assert get_stored_items("state") == ["failed", "stored", "duplicate"]


def test_a_canonical_url_that_every_page_names_is_ignored(site, run_fetch, get_stored_items):
    for number, href in enumerate(["/", "/", "/politics", "/politics"]):
        site[f"/story-{number}"] = render_page(
            generate_paragraphs(number), render_canonical_link(href)
        )
    run_fetch(site.publish_articles(*site.routes))
    assert get_stored_items("state") == ["stored"] * 4


def test_a_short_canonical_url_counts_when_most_of_the_text_is_there(
    site, run_fetch, get_stored_items
):
    site["/budget"] = render_page(generate_paragraphs(1))
    site["/updated"] = render_page(
        [*generate_paragraphs(1), *generate_paragraphs(2, 1)], render_canonical_link("/budget")
    )
    site["/another"] = render_page(generate_paragraphs(3), render_canonical_link("/budget"))
    run_fetch(site.publish_articles(*site.routes))
    assert get_stored_items("state") == ["stored", "duplicate", "stored"]


def test_a_wire_story_is_kept_for_each_outlet_and_marked(
    site, create_site, run_fetch, get_stored_items
):
    other = create_site()
    site["/wire"] = render_page(generate_paragraphs("wire", 10))
    edited = [*generate_paragraphs("local", 1), *generate_paragraphs("wire", 9)]
    other["/wire"] = render_page(edited, render_canonical_link(f"{site.url}/wire"))
    run_fetch(
        f"Gazette {site.publish_articles('/wire', '/own')}",
        f"Herald {other.publish_articles('/wire')}",
    )
    assert get_stored_items("state") == ["stored"] * 3
    assert get_stored_items("shared") == [True, False, True]


SLUGS = st.from_regex(r"[a-z0-9][a-z0-9-]{0,15}", fullmatch=True)


@given(SLUGS, SLUGS, SLUGS)
def test_url_keys_ignore_only_tracking_parameters(slug, story, other):
    expected_key = normalize_url(f"https://example.org/{slug}?id={story}")
    assert (
        normalize_url(f"http://WWW.Example.org:80/{slug}/?utm_term={other}&id={story}#x")
        == expected_key
    )
    assert (normalize_url(f"https://example.org/{slug}?id={other}") == expected_key) == (
        other == story
    )
