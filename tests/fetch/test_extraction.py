"""Which text of a page is the article, for many kinds of markup."""

import base64
import codecs
import json
import random
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.ingest.pages import parse_page, read_page
from tests.fetch.server import generate_paragraphs
from tests.fetch.server import render_paragraphs as render

URL = "https://gazette.example/news/tax-bill"
TITLE = "Senator rejects budget after voters question cost"
H1 = f"<h1>{TITLE}</h1>"
BODY = generate_paragraphs("body", 12)
OTHER = generate_paragraphs("other", 16)


def parse(markup, head="", url=URL):
    return parse_page(f"<html><head>{head}</head><body>{markup}</body></html>", url, TITLE)


def wrap(paragraphs=BODY, after=""):
    return f"<article>{H1}{render(paragraphs)}{after}</article>"


def render_json_ld(**properties):
    data = {"@graph": [{"@type": "NewsArticle"} | properties]}
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def render_cards(template, count=5):
    return "".join(template.format(f"/news/{n}", OTHER[n]) for n in range(count))


def render_entries(template):
    return "".join(template.format(render(BODY[n : n + 3])) for n in (3, 6, 9))


CARD = '<div><h3><a href="{}">Mayor defends the police</a></h3><p>{}</p></div>'
WHOLE_BODY = {
    "containers of different classes": wrap(
        [], "".join(f'<div class="c{n}">{render(BODY[n : n + 4])}</div>' for n in (0, 4, 8))
    ),
    "a container for each paragraph": wrap(
        [], "".join(f'<div class="block"><div><p>{text}</p></div></div>' for text in BODY)
    ),
    "a single paragraph in its own container": wrap(
        [], f'<div class="lede">{render(BODY[:1])}</div><div class="text">{render(BODY[1:])}</div>'
    ),
    "continued in a second article": wrap(BODY[:6]) + f"<article>{render(BODY[6:])}</article>",
    "divs": wrap([], "".join(f"<div>{text}</div>" for text in BODY)),
    "spans": wrap([], "".join(f"<span>{text}</span><br>" for text in BODY)),
    "text between elements": wrap(BODY[:5], f"{BODY[5]}<figure></figure>{render(BODY[6:])}"),
    "a list": wrap(BODY[:8], f"<ul>{''.join(f'<li>{text}</li>' for text in BODY[8:])}</ul>"),
    "collapsed": wrap(BODY[:4], f'<div style="display:none">{render(BODY[4:])}</div>'),
    "inside a form": f"<form>{wrap()}</form>",
    "inside a nav": f"<nav>{wrap()}</nav>",
    "inside a sidebar layout": f'<div class="content-sidebar-wrap">{wrap()}</div>',
    "only the body in an aside": f"{H1}<aside>{render(BODY)}</aside>",
    "live entries": wrap(BODY[:3])
    + render_entries('<article class="live-post"><time>10:05</time>{}</article>'),
    "cards": wrap(after=render_cards(CARD)),
    "a card mid-article": wrap(BODY[:6], render_cards(CARD, 1) + render(BODY[6:])),
    "cards without wrappers": wrap(after=render_cards(CARD[5:-6])),
    "cards that are links": wrap(after=render_cards('<a href="{}"><h3>Mayor</h3><p>{}</p></a>')),
    "cards with read more": wrap(
        after=render_cards('<div><h3>Mayor</h3><p>{1}</p><a href="{0}">Full story</a></div>')
    ),
    "a list of related stories": wrap(
        after="<h2>More stories</h2><ul>{}</ul>".format(
            render_cards('<li><a href="{}">Mayor</a> {}</li>')
        )
    ),
    "the next story": wrap() + f"<article><h2>Judge blocks rule</h2>{render(OTHER)}</article>",
    "the previous story": f"<article><h1>Judge blocks rule</h1>{render(OTHER)}</article>{wrap()}",
    "the next story in a div": f'<div class="story">{H1}{render(BODY)}</div>'
    f'<div class="story"><h1>Judge blocks rule</h1>{render(OTHER)}</div>',
    "a longer panel": f"<main>{wrap()}</main><div>{render(OTHER)}</div>",
    "an unused paywall": wrap(after="<div hidden><p>Subscribe to continue reading.</p></div>"),
}


@pytest.mark.parametrize("kind", WHOLE_BODY)
def test_body_is_whole_and_alone(kind):
    article = parse(WHOLE_BODY[kind]).article
    assert (article.state, list(article.text.paragraphs)) == ("stored", BODY)


@pytest.mark.parametrize(
    "markup",
    [
        'Pat<span style="display: none">Governor vetoes gun bill</span>',
        'Pat<span class="visually-hidden"> (opens in a new window)</span>',
        'Pat<span aria-hidden="true">Governor vetoes gun bill</span>',
        'Pat<span role="tooltip">Senator since 2010</span>',
        '<span class="tooltip">Pat<span class="tooltiptext">A senator since May 2010</span></span>',
        '<span class="rollover"><a href="/pat">Pat</a><span class="rollover-block"><a href="/1">'
        "Governor vetoes the gun bill</a></span></span>",
        '<span aria-hidden="true">P</span>at',
    ],
)
def test_hover_cards_are_dropped(markup):
    article = parse(wrap([f"{markup} spoke. {BODY[0]}", *BODY[1:]])).article
    assert article.text.paragraphs[0] == f"Pat spoke. {BODY[0]}"


@pytest.mark.parametrize(
    "properties",
    [
        {"articleBody": "\n\n".join(BODY)},
        {"articleBody": " ".join(BODY)},
        {"articleBody": render(BODY)},
        {"@type": "LiveBlogPosting", "liveBlogUpdate": [{"articleBody": text} for text in BODY]},
    ],
)
def test_json_ld_completes_a_preview(properties):
    article = parse(wrap(BODY[:3]), render_json_ld(**properties)).article
    assert (article.state, " ".join(article.text.paragraphs)) == ("stored", " ".join(BODY))


SCRAMBLERS = {
    "rot13": lambda text: codecs.encode(text, "rot13"),
    "rot47": lambda text: "".join(c if c == " " else chr(33 + (ord(c) + 14) % 94) for c in text),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "shuffled": lambda text: " ".join(
        "".join(random.Random(n).sample(word, len(word))) for n, word in enumerate(text.split())
    ),
}


@pytest.mark.parametrize("name", SCRAMBLERS)
def test_scrambled_text_makes_a_teaser(name):
    scrambled = [escape(SCRAMBLERS[name](text)) for text in OTHER]
    article = parse(wrap([*BODY[:8], *scrambled])).article
    assert (article.state, list(article.text.paragraphs)) == ("teaser", BODY[:8])


@pytest.mark.parametrize(
    "notice",
    [
        "<p>Subscribe to continue reading.</p>",
        '<div class="paywall"><h2>Subscribe to read</h2></div>',
        "<aside><h2>This post is for paid subscribers</h2></aside>",
        "<div>The rest of this article is available to members only.</div>",
        '<p>Keep reading with a 7-day free trial</p><a href="/join">Start</a>',
        '<p><a href="/join">Sign in to read the full story</a></p>',
    ],
)
def test_explicit_paywall_notice_makes_a_teaser_at_any_length(notice):
    assert parse(wrap(after=notice)).article.state == "teaser"


def test_declared_word_count_reveals_a_preview():
    head = render_json_ld(isAccessibleForFree=False, wordCount=2000)
    assert parse(wrap(), head).article.state == "teaser"


APOLOGY = [
    f"Thank you for visiting. Please return in {count} minutes, or write to our support desk and "
    "quote the reference shown at the bottom of this screen so that we can look into it for you."
    for count in (5, 10, 15)
]
EXCERPTS = "".join(
    f'<article><h2><a href="/{n}">Mayor defends the police</a></h2>{render(OTHER[n : n + 3])}'
    "</article>"
    for n in range(0, 15, 3)
)


@pytest.mark.parametrize(
    ("markup", "expected_state"),
    [
        (f"<article><h1>Just a moment...</h1>{render(APOLOGY)}</article>", "pending_retry"),
        (f"<h1>We'll be right back</h1>{render(APOLOGY)}", "pending_retry"),
        (f"<h1>Hello there</h1>{render(APOLOGY)}", "pending_retry"),
        (f"<article><h1>Sorry, we can't find that</h1>{render(APOLOGY)}</article>", "not_article"),
        (f"<h1>Oops</h1><p>That page does not exist.</p>{render(APOLOGY)}", "not_article"),
        (f"<h1>Politics</h1>{render_cards(CARD)}", "not_article"),
        (f"<h1>Politics</h1>{EXCERPTS}", "not_article"),
    ],
)
def test_substitute_page_is_retried_and_not_stored(markup, expected_state):
    article = parse(markup).article
    assert (article.state, article.is_provisional) == (expected_state, True)


def test_article_with_an_errors_words_in_its_headline_is_stored():
    markup = wrap(BODY[:4]).replace(TITLE, "Access denied")
    assert parse(markup).article.state == "stored"


@pytest.mark.parametrize(
    ("url", "link", "is_followed"),
    [
        (URL, f'<a href="{URL}?page=2">Next page</a>', True),
        (URL, f'<a href="{URL}/2/">2</a>', True),
        (f"{URL}?id=5", '<a href="?id=5&amp;page=2">2</a>', True),
        (f"{URL}?page=1", '<a rel="next" href="?page=2">More</a>', True),
        (f"{URL}.html", f'<a rel="next" href="{URL}_2.html">More</a>', True),
        (URL, '<div>Page 1 of 2 <a rel="next" href="/more">Next</a></div>', True),
        (URL, '<a rel="next" href="/news/voter-rule">Next</a>', False),
        (f"{URL}/1", f'<a rel="next" href="{URL}/2">Next</a>', False),
        (URL, f'<a href="{URL}/comment-page-2/">2</a>', False),
    ],
)
def test_only_a_further_page_is_followed(url, link, is_followed):
    assert bool(parse(wrap(after=link), url=url).next_page_url) == is_followed


def test_saved_first_page_is_a_teaser():
    assert read_page(wrap(after=f'<a href="{URL}/2">2</a>'), URL).state == "teaser"


@pytest.mark.parametrize(
    ("markup", "head", "expected"),
    [
        ("<p>Moved</p>", "<meta http-equiv=Refresh content=\"0; URL='/b'\">", "/b"),
        ("<p>Moved</p>", '<script>window.location.replace("/b");</script>', "/b"),
        (wrap(), '<meta http-equiv="refresh" content="5;url=/b">', None),
    ],
)
def test_client_side_redirect_is_followed_unless_there_is_an_article(markup, head, expected):
    assert parse(markup, head).redirect_url == (expected and f"https://gazette.example{expected}")


@pytest.mark.parametrize(
    ("head", "after", "expected"),
    [
        (render_json_ld(datePublished="2021-05-11T22:00:00-05:00"), "", "2021-05-12 03:00"),
        ("", '<time datetime="2021-05-11T22:00:00-05:00">Tuesday</time>', "2021-05-12 03:00"),
        ('<meta name="sailthru.date" content="2021-05-11">', "", "2021-05-11 00:00"),
        ("", "<footer>Copyright 2019</footer>", "None"),
    ],
)
def test_published_date_is_read_in_utc(head, after, expected):
    assert str(parse(wrap(after=after), head).article.published)[:16] == expected


TAGS = ["p", "div", "article", "aside", "h1", "h2", 'a href="/x"', "span", "li", "div hidden"]
TOKENS = [*(f"<{tag}>" for tag in TAGS), *(f"</{tag.split()[0]}>" for tag in TAGS), "<br>"]


@given(st.lists(st.sampled_from([*TOKENS, *(f" {text} " for text in BODY)]), max_size=60))
def test_any_nesting_gives_only_the_pages_own_text(tokens):
    words = set(parse("".join(tokens)).article.text.text.split())
    assert words <= set(" ".join(tokens).split())
