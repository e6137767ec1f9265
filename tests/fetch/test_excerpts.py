"""A feed's excerpt is not stored as the whole article when its page never loads."""

from html import escape

import pytest

from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    render_item,
    render_page,
    render_paragraphs,
    render_rss,
)


@pytest.mark.parametrize(
    ("paragraph_count", "expected_state"), [(5, "pending_retry"), (12, "stored")]
)
def test_only_a_long_description_is_an_article(
    site, run_fetch, get_stored_items, paragraph_count, expected_state
):
    html = escape(render_paragraphs(generate_paragraphs(1, paragraph_count)))
    site["/feed"] = render_rss(render_item("/a", extra_xml=f"<description>{html}</description>"))
    site["/a"] = Reply(status=403)
    run_fetch(site.feed)
    assert get_stored_items("state") == [expected_state]


@pytest.mark.parametrize("paths", [("/loads", "/refused"), ("/refused", "/loads")])
@pytest.mark.parametrize(
    ("page_paragraph_count", "feed_paragraph_count", "expected_state"),
    [(12, 5, "teaser"), (5, 5, "stored"), (12, 12, "stored")],
)
def test_feed_text_is_a_teaser_if_another_proved_an_excerpt(
    site,
    run_fetch,
    get_stored_items,
    paths,
    page_paragraph_count,
    feed_paragraph_count,
    expected_state,
):
    page_text = generate_paragraphs(1, page_paragraph_count)
    texts = {"/loads": page_text[:5], "/refused": generate_paragraphs(2, feed_paragraph_count)}
    site["/feed"] = render_rss(*(render_item(path, text=texts[path]) for path in paths))
    site["/loads"], site["/refused"] = render_page(page_text), Reply(status=403)
    run_fetch(site.feed)
    run_fetch()
    item = get_stored_items()[paths.index("/refused")]
    assert (item["state"], item["paragraphs"]) == (expected_state, texts["/refused"])


def test_longer_whole_text_clears_the_excerpt_length(site, run_fetch, get_stored_items):
    texts = {"/a": generate_paragraphs(1, 12), "/b": generate_paragraphs(2, 12)}
    site.routes |= {path: render_page(text) for path, text in texts.items()}
    site["/c"] = Reply(status=403)
    site["/feed"] = render_rss(
        render_item("/a", text=texts["/a"][:5]),
        render_item("/b", text=texts["/b"]),
        render_item("/c", text=generate_paragraphs(3, 5)),
    )
    run_fetch(site.feed)
    assert get_stored_items("state") == ["stored"] * 3
