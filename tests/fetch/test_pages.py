"""From a link to an item's final state."""

import gzip
from html import escape

import pytest

from kcdwatch.io.status_text import format_status
from tests.fetch.server import (
    Reply,
    generate_paragraphs,
    make_redirect,
    render_item,
    render_page,
    render_paragraphs,
    render_rss,
)

CONSENT = [
    "We and our partners use cookies to store and access information on your device, and to show "
    "personalised ads. You can accept all, or manage your privacy settings below. " * n
    for n in (2, 3)
]
GERMAN = [
    "Der Bundestag hat am Freitag nach langer Debatte den Haushalt für das kommende Jahr "
    f"beschlossen, gegen den {n} Abgeordnete der Opposition stimmten, weil er ihnen zu teuer ist."
    for n in range(2, 9)
]
PAYWALL = '<div class="paywall"><h2>Subscribe to read</h2><p>Plans start at $1.</p></div>'
NOT_CLASSIFIED = {
    "wall beside the text": (render_page(generate_paragraphs(1, 3), after=PAYWALL), "teaser"),
    "members": (
        render_page([*generate_paragraphs(1, 3), "Join us today. Already a member? Log in."]),
        "teaser",
    ),
    "subscribe": (
        render_page([*generate_paragraphs(1, 3), "Subscribe to read the full story."]),
        "teaser",
    ),
    "breaks off": (render_page([*generate_paragraphs(1, 3), "But then the …"]), "teaser"),
    "short": (render_page(generate_paragraphs(1, 1)), "teaser"),
    "payment required": (Reply(status=402), "teaser"),
    "consent": (render_page(CONSENT), "not_article"),
    "video": (
        render_page(generate_paragraphs(1, 2), '<meta property="og:type" content="video.other">'),
        "not_article",
    ),
    "pdf": (Reply(b"%PDF-1.7", headers={"Content-Type": "application/pdf"}), "not_article"),
    "pdf called html": (b"%PDF-1.7 " + render_page(generate_paragraphs(1)).encode(), "not_article"),
    "script only": ("<html><body><div id=app></div><script>go()</script></html>", "not_article"),
    "empty": ("", "not_article"),
    "front page": (make_redirect("/"), "not_article"),
    "german": (render_page(GERMAN), "not_english"),
    "gone": (Reply(status=410), "failed"),
}
RETRIED_KINDS = {"breaks off", "short", "consent", "script only", "empty", "front page"}


@pytest.fixture
def fetch_item(site, run_fetch, get_stored_items):
    """Fetches one item whose page gives this answer."""

    def run(page_reply, entry="/a"):
        site["/feed"], site["/a"], site["/"] = (
            render_rss(entry),
            page_reply,
            render_page(generate_paragraphs("front")),
        )
        run_fetch(site.feed)
        [article] = get_stored_items()
        return article

    return run


@pytest.mark.parametrize("kind", NOT_CLASSIFIED)
def test_rejected_page_is_counted_under_its_state(site, fetch_item, run_fetch, run_cli, kind):
    page_reply, state = NOT_CLASSIFIED[kind]
    article = fetch_item(page_reply)
    assert article["state"] == state
    assert article["detail"]
    assert f"1 {format_status(state)}" in run_cli("feeds").stdout
    run_fetch()
    assert len(site.get_requests("/a")) == (2 if kind in RETRIED_KINDS else 1)


@pytest.mark.parametrize(("words", "state"), [(79, "teaser"), (80, "stored")])
def test_length_alone_makes_a_teaser_only_under_80_words(fetch_item, words, state):
    text = " ".join(" ".join(generate_paragraphs(1)).split()[:words]).rstrip(".") + "."
    assert fetch_item(render_page([text]))["state"] == state


def test_a_long_text_is_an_article_beside_a_subscription_offer(fetch_item):
    offer = '<div class="paywall"><p>Plans start at $1. Already a subscriber? Log in.</p></div>'
    article = fetch_item(render_page(generate_paragraphs(1, 8), after=offer))
    assert (article["state"], article["paragraphs"]) == ("stored", generate_paragraphs(1, 8))


def test_a_page_marked_as_paywalled_is_judged_by_its_text(fetch_item):
    data = '<script type="application/ld+json">{"isAccessibleForFree": false}</script>'
    article = fetch_item(render_page(generate_paragraphs(1), head=data))
    assert (article["state"], article["paragraphs"]) == ("stored", generate_paragraphs(1))


@pytest.mark.parametrize(
    ("meta", "header", "encoding"),
    [
        ("iso-8859-1", "", "latin-1"),
        ("windows-1252", "", "cp1252"),
        ("", "; charset=ISO-8859-1", "cp1252"),
        ("", "; charset=latin1", "cp1252"),
        ("latin1", "", "cp1252"),
        ("iso-8859-1", "", "cp1252"),
        ("us-ascii", "", "cp1252"),
        ("", "; charset=ISO-8859-1", "utf-8"),
        ("", "; charset=nonsense", "utf-8"),
        ("", "", "utf-8"),
    ],
)
def test_text_is_decoded_as_declared(fetch_item, meta, header, encoding):
    quoted = "" if encoding == "latin-1" else " “It’s fair,” he said."
    text = [*generate_paragraphs(1), f"Señor Muñoz paid £5 at the café.{quoted}"]
    # Real pages start and end with scripts, which give a guess at the encoding nothing to go on.
    script = f"<script>{'var a = 1;' * 2000}</script>"
    html = render_page(text, head=f'<meta charset="{meta}">' * bool(meta) + script, after=script)
    page_reply = Reply(html.encode(encoding), headers={"Content-Type": f"text/html{header}"})
    assert fetch_item(page_reply)["paragraphs"] == text


def test_a_compressed_page_is_read(fetch_item):
    page_reply = Reply(
        gzip.compress(render_page(generate_paragraphs(1)).encode()),
        headers={"Content-Encoding": "gzip"},
    )
    assert fetch_item(page_reply)["paragraphs"] == generate_paragraphs(1)


FORUM = '<script type="application/ld+json">{"@type": "DiscussionForumPosting"}</script>'


@pytest.mark.parametrize(
    ("thread", "comment", "head"),
    [
        ('<section id="comments">{}</section>', "<div>{}</div>", ""),
        ('<section id="comments">{}</section>', "<div>{}</div>", FORUM),
        ('<ol class="commentlist">{}</ol>', "<li>{}</li>", ""),
        ("<div>{}</div>", '<div class="comment">{}</div>', ""),
        ("<div>{}</div>", '<article class="comment depth-1">{}</article>', ""),
        ('<div class="story-footer js-comments">{}</div>', "<div>{}</div>", ""),
        ("<div>{}</div>", '<div itemprop="comment">{}</div>', ""),
    ],
)
def test_hundreds_of_reader_comments_are_left_out(fetch_item, thread, comment, head):
    comments = "".join(
        comment.format(render_paragraphs([text])) for text in generate_paragraphs("readers", 300)
    )
    article = fetch_item(render_page(generate_paragraphs(1), head, after=thread.format(comments)))
    assert article["paragraphs"] == generate_paragraphs(1)


def test_boilerplate_is_dropped_and_subheads_are_kept(fetch_item):
    one, two, three, four, five, six = generate_paragraphs(1)
    body = [
        one,
        "CLICK HERE TO GET THE GAZETTE APP",
        f"{two}</p><figure><figcaption>The mayor speaks on Monday.</figcaption></figure>"
        f"<h2>A second vote</h2><p>{three}",
        "RELATED: Ten things to know about the budget",
        f"{four}<br><br>{five}",
        six,
        "Jane Doe is a political reporter for the Gazette.",
    ]
    assert fetch_item(render_page(body))["paragraphs"] == [
        one,
        two,
        "A second vote",
        three,
        four,
        five,
        six,
    ]


def test_a_long_article_is_not_lost_to_a_short_block_that_is_marked_as_the_body(fetch_item):
    html = render_page([]).replace(
        "<h1>A story</h1></article>",
        f"{render_paragraphs(generate_paragraphs(2, 2))}</article></main><div class=x>"
        f"{render_paragraphs(generate_paragraphs(1, 20))}</div><main>",
    )
    assert set(generate_paragraphs(1, 20)) <= set(fetch_item(html)["paragraphs"])


@pytest.mark.parametrize(
    "page_reply",
    [
        Reply(status=404),
        Reply(status=500),
        NOT_CLASSIFIED["subscribe"][0],
        render_page(generate_paragraphs(1, 2)),
    ],
)
def test_feed_text_replaces_a_failed_or_partial_page(fetch_item, page_reply):
    caption = "<content:encoded>The mayor at the hall.</content:encoded>"
    article = fetch_item(
        page_reply, render_item("/a", extra_xml=caption, text=generate_paragraphs(1))
    )
    assert (article["state"], article["detail"]) == ("stored", "text from the feed")
    assert article["paragraphs"] == generate_paragraphs(1)


def test_complete_page_takes_precedence_over_feed_text(fetch_item):
    assert fetch_item(
        render_page(generate_paragraphs(1)), render_item("/a", text=generate_paragraphs(2))
    )["paragraphs"] == generate_paragraphs(1)


def test_a_feeds_summary_is_no_article(fetch_item):
    summary = f"<description>{escape(render_paragraphs(generate_paragraphs(1, 2)))}</description>"
    assert fetch_item(Reply(status=404), render_item("/a", extra_xml=summary))["state"] == "failed"


@pytest.mark.parametrize(
    "failure",
    [
        Reply(status=500),
        Reply(status=429),
        Reply(render_page(generate_paragraphs(1))[:900], headers={"Content-Length": 5000}),
        Reply(b"not gzip", headers={"Content-Encoding": "gzip"}),
    ],
)
def test_transient_failure_is_retried_after_the_item_has_left_the_feed(
    site, fetch_item, run_fetch, get_stored_items, failure
):
    assert fetch_item([failure, render_page(generate_paragraphs(1))])["state"] == "pending_retry"
    site["/feed"] = render_rss()
    run_fetch()
    [article] = get_stored_items()
    assert (article["state"], article["detail"], article["paragraphs"]) == (
        "stored",
        "",
        generate_paragraphs(1),
    )


def test_a_page_is_given_up_after_ten_tries_and_a_week(
    site, fetch_item, run_fetch, get_stored_items, advance_clock
):
    fetch_item(Reply(status=502))
    for _ in range(5):
        run_fetch()
    assert len(site.get_requests("/a")) == 4
    for _ in range(12):
        advance_clock(hours=13)
        run_fetch()
    assert get_stored_items("state") == ["pending_retry"]
    advance_clock(hours=13)
    run_fetch()
    assert (get_stored_items("state"), get_stored_items("detail")) == (
        ["failed"],
        ["HTTP 502 Bad Gateway"],
    )


def test_parser_error_affects_only_its_page(site, run_fetch, get_stored_items, monkeypatch):
    from kcdwatch.ingest import pages

    extract, faults = pages.extract_body, [RecursionError()]

    def fail_once(*arguments):
        if faults:
            raise faults.pop()
        return extract(*arguments)

    monkeypatch.setattr(pages, "extract_body", fail_once)
    run_fetch(site.publish_articles("/a", "/b"))
    assert get_stored_items("state") == ["failed", "stored"]
