"""Model-written pages in the markup of common publishing systems."""

import pytest

from kcdwatch.ingest.pages import parse_page
from tests.fetch.test_extraction import (
    APOLOGY,
    BODY,
    CARD,
    H1,
    OTHER,
    TITLE,
    URL,
    parse,
    render,
    render_cards,
    render_json_ld,
    wrap,
)

TEXT = render(BODY)
STANDFIRST = (
    "<p>The decision, which surprised members of both parties, leaves the state without a spending "
    "plan just three weeks before the start of its fiscal year.</p>"
)
HEADER = f"<header>{H1}{STANDFIRST}</header>"
LEGAL_TEXT = [
    f"Section {number}. By using this service you agree that the company and its affiliates may "
    "process the information that you provide in the manner that is described below, and that any "
    "dispute will be settled by binding arbitration in the county where the company has its office."
    for number in range(20)
]
SUMMARIES = [
    f"Forecasters expect {number} inches of snow in the mountains this weekend, and the resorts "
    "are hiring more staff than they have in any winter of the past decade."
    for number in range(2, 32)
]


def render_each(template, texts):
    return "".join(template.format(text, number) for number, text in enumerate(texts))


def render_sections(template):
    return render_each(template, [render(BODY[n : n + 4]) for n in (0, 4, 8)])


COMMENTS = render_each("<div class='x1'><b>reader{1}</b><p>{0}</p></div>", SUMMARIES)
WHOLE_BODY = {
    "WordPress author class": f"{HEADER}<article class='post author-pat'>{TEXT}</article>",
    "sticky sidebar wrapper": f"{HEADER}<div class='theiaStickySidebar'><div>{TEXT}</div></div>",
    "comments-open class": f"{HEADER}<div class='entry-content comments-open'>{TEXT}</div>",
    "commentable class": f"{HEADER}<div class='share-selection js-commentable'>{TEXT}</div>",
    "opinion section named comment": f"{HEADER}<div class='body body--comment'>{TEXT}</div>",
    "regwall wrapper": f"{HEADER}<div class='regwall-content'>{TEXT}</div>",
    "newsletter issue": f"{HEADER}<div class='newsletter-body'>{TEXT}</div>",
    "Next.js streamed body": f"<main>{HEADER}</main><div hidden id='S:1'><div>{TEXT}</div></div>",
    "noscript body": f"{HEADER}<noscript><div>{TEXT}</div></noscript>",
    "aside after a standfirst": f"{HEADER}<aside>{TEXT}</aside>",
    "no h1 and a comments class": f"<div id='page' class='comments-on'><b>{TITLE}</b>{TEXT}</div>",
    "Blogger": f"<div><h1>Capitol Notes</h1></div><div class='post'><h3>{TITLE}</h3>"
    f"<div class='post-body'>{'<br><br>'.join(BODY)}</div></div>"
    f"<div id='comments'>{COMMENTS}</div>",
    "table layout": f"<table><tr><td><a href='/'>Home</a><td><font><b>{TITLE}</b><p>"
    f"{'<p>'.join(BODY)}</font></table>",
    "h1 subheadings": f"<div>{H1}</div><div>{render(BODY[:4])}<h1>Reaction</h1>{render(BODY[4:8])}"
    f"<h1>What is next</h1>{render(BODY[8:])}</div>",
    "section ids from headings": wrap(
        BODY[:8], f"<section id='privacy-fears'><h2>Privacy fears</h2>{render(BODY[8:])}</section>"
    ),
    "tag about encryption": wrap().replace("<article", "<article class='tag-encrypted-apps'"),
    "Tailwind hover style": wrap([f"<span class='hover:underline'>{BODY[0]}</span>", *BODY[1:]]),
    "live entries with permalinks": wrap(
        BODY[:3],
        render_each(
            f"<div><h2><a href='{URL}#post-{{1}}'>Senate resumes its debate</a></h2>"
            "<p>{0}</p></div>",
            BODY[3:],
        ),
    ),
    "declared live entries with links": render_json_ld(**{"@type": "LiveBlogPosting"})
    + wrap(
        BODY[:3],
        render_each(
            "<div><h2><a href='?post={1}'>Senate resumes its debate</a></h2><p>{0}</p></div>",
            BODY[3:],
        ),
    ),
    "gallery of paragraphs": wrap(
        [], render_each("<div class='gallery-slide'><p>{}</p></div>", BODY)
    ),
    "Arc chunks": f"<main>{HEADER}"
    + render_sections("<div class='grid'><div class='article-body'>{}</div></div><div>Ad</div>"),
    "last paragraph in a plain div": wrap([], f"<div class='a'>{render(BODY[:11])}</div>"
    f"<div class='b'>{BODY[11]}</div>"),
    "two collapsed paragraphs": wrap(BODY[:10], f"<div hidden>{render(BODY[10:])}</div>"),
    "AMP subscription section": wrap(
        BODY[:3], f"<section subscriptions-section='content'>{render(BODY[3:])}</section>"
    ),
    "comments with hashed classes": f"<div>{H1}<div class='b7'>{TEXT}</div>"
    f"<div><h3>30 Comments</h3>{COMMENTS}</div></div>",
    "a linked comment count": wrap(after="<a href='#c'><h3>12 comments</h3></a>"),
    "linked h1 elements": f"<a href='/'>{H1}</a>{TEXT}<a href='/'><h1>Gazette</h1></a>",
    "a div inside font": f"{H1}<font><div>{'<br>'.join(BODY)}</div></font>",
    "responses": f"<div>{H1}<div>{TEXT}</div><div class='responses'>{COMMENTS}</div></div>",
    "WordPress thoughts": wrap(after=f"<h2>30 thoughts on “{TITLE}”</h2>{COMMENTS}"),
    "long terms in a plain div": f"<div class='s'>{H1}{TEXT}</div><div>{render(LEGAL_TEXT)}</div>",
    "teasers with the link in the text": wrap(
        after=render_each(
            "<div class='t'><a href='/{1}'>Snow returns to the mountains</a> {0}</div>",
            SUMMARIES[:5],
        )
    ),
    "teasers with an image link": wrap(
        after=render_each(
            "<div class='t'><a href='/{1}'><img src='a.jpg'></a><h3>Snow returns</h3><p>{0}</p>"
            "</div>",
            SUMMARIES[:5],
        )
    ),
    "teasers of a sister site": wrap(
        after="<section><h2>Around the web</h2>{}</section>".format(
            render_cards(CARD).replace('href="', 'href="https://sister.example')
        )
    ),
    "a comment about a paywall": wrap()
    + "<div id='comments'><p>Annoying. Subscribe to read the full story, it says.</p></div>",
    "a teaser for a paid story": wrap()
    + "<div><div><h3><a href='/1'>Snow returns to the mountains</a></h3>"
    f"<p>{SUMMARIES[0]}</p><span>This article is for subscribers only</span></div></div>",
    "a paywall over the declared word count": render_json_ld(wordCount=len(" ".join(BODY).split()))
    + wrap(after="<div class='tp-modal'>Subscribe to continue reading.</div>"),
}  # fmt: skip


@pytest.mark.parametrize("kind", WHOLE_BODY)
def test_body_is_whole_and_has_no_other_prose(kind):
    article = parse(WHOLE_BODY[kind]).article
    prose = [text for text in article.text.paragraphs if len(text) > 60 and text not in STANDFIRST]
    assert (article.state, prose) == ("stored", BODY)


@pytest.mark.parametrize(
    "after",
    [
        f"<div>{render(LEGAL_TEXT)}</div>",
        f"<div class='privacy-modal'>{render(LEGAL_TEXT)}</div>",
        f"<div id='comments'><div class='comment'>{render(OTHER)}</div></div>",
        f"<aside><h2>Editor's pick</h2>{render(SUMMARIES)}</aside>",
    ],
)
def test_short_article_is_preferred_to_a_longer_text_beside_it(after):
    assert list(parse(wrap(BODY[:3]) + after).article.text.paragraphs) == BODY[:3]


@pytest.mark.parametrize(
    "sentence",
    [
        "Jurors at the trial were allowed to see the full video on Monday.",
        "Residents must register with the county to view the complete list.",
        "He urged colleagues to join him and to read the entire bill.",
        "The paper now asks visitors to subscribe to continue reading.",
        "Sign up for our newsletter to read the story behind the headlines.",
    ],
)
def test_sentence_with_a_paywalls_words_is_no_notice(sentence):
    assert parse(wrap([*BODY, sentence])).article.state == "stored"


@pytest.mark.parametrize(
    "notice",
    [
        "To read the full article, please subscribe.",
        "To view this article you must be a subscriber.",
        "You must be logged in to read the rest of this story.",
        "Please log in, or sign up for an account and purchase a subscription to continue reading.",
        "Continue reading this post for free, courtesy of Pat.",
        "Subscribe to The Gazette to keep reading this post and get 7 days of free access.",
        "Create a free account to read the full article.",
        "This content is for subscribers only.",
        "Subscribers only. Subscribe now for full access to this story.",
        "This is a preview. The full article is available to subscribers.",
        "This is a preview of subscription content, log in via an institution.",
        "Become a member to read this story, and all of Medium.",
        "You’ve read your last free article.",
        "Want to keep reading? Subscribe today.",
        "Enjoying this story? Subscribe for $1 to read the rest.",
        "The rest of this story is behind our paywall.",
        "A subscription is required to continue reading.",
        "Subscribe to “The Gazette” to continue reading.",
        "Get unlimited access to continue reading",
    ],
)
def test_paywall_wording_makes_a_teaser(notice):
    assert parse(wrap(after=f"<div class='c9'><p>{notice}</p></div>")).article.state == "teaser"


PAYWALLED_PART = render_json_ld(isAccessibleForFree=False, hasPart={"cssSelector": ".paid"})


@pytest.mark.parametrize(
    ("after", "expected_state"),
    [
        ("<button>Subscribe to continue reading</button>", "teaser"),
        (f"{PAYWALLED_PART}<div class='paid'></div>", "teaser"),
        (f"{PAYWALLED_PART}<div class='paid'>{render(BODY[3:4])}</div>", "stored"),
    ],
)
def test_paywall_markup_makes_a_teaser(after, expected_state):
    assert parse(wrap(BODY[:3], after)).article.state == expected_state


def test_json_ld_supplies_the_last_quarter():
    article = parse(wrap(BODY[:9]), render_json_ld(articleBody="\n".join(BODY))).article
    assert list(article.text.paragraphs) == BODY


def test_live_blog_is_recognized_by_its_title():
    entries = render_sections("<article><h3>Update {1}</h3>{0}</article>")
    markup = f"<html><body><main>{wrap(OTHER[:2])}<div>{entries}</div></main></body></html>"
    paragraphs = parse_page(markup, URL, f"Live updates: {TITLE}").article.text.paragraphs
    assert set(paragraphs) >= {*OTHER[:2], *BODY}


def test_list_of_short_lines_outweighs_the_standfirst():
    lines = [f"District {number}: voters reject the budget" for number in range(40)]
    markup = f"<div><div class='top'>{render(SUMMARIES[:2])}</div></div><div>{render(lines)}</div>"
    assert set(parse(markup).article.text.paragraphs) >= set(lines)


def render_list(template, count=12):
    return f"<main><h1>Politics</h1>{render_each(template, SUMMARIES[:count])}</main>"


LINK = "<a href='/news/{1}'>Snow returns to the mountains</a>"
SUBSTITUTES = {
    "long soft 404": f"<h1>Page not found</h1><article>{render(SUMMARIES)}</article>",
    "soft 404 in an article template": render_json_ld()
    + f"<article><h1>This story has expired</h1>{render(SUMMARIES[:14])}</article>",
    "soft 404 with a joke": f"<article><h1>Well, this is awkward</h1>{render(APOLOGY)}</article>",
    "WordPress nothing found": f"<article><h1>Nothing Found</h1>{render(APOLOGY)}</article>",
    "long consent wall": f"<h1>Before you continue</h1>{render(LEGAL_TEXT)}",
    "login page": f"<main><h1>Sign in</h1><form></form>{render(LEGAL_TEXT[:9])}</main>",
    "waiting room": f"<article><h1>You are now in line</h1>{render(APOLOGY)}</article>",
    "PerimeterX under the story's title": f"<title>{TITLE}</title><div id='px-captcha'></div>"
    f"<h1>Please verify you are a human</h1>{render(APOLOGY)}",
    "challenge under the story's headline": f"{H1}<h2>Checking your browser</h2>{render(APOLOGY)}",
    "index with inline links": render_list(f"<p>{LINK} {{0}}</p>"),
    "index with two paragraphs a card": render_list(f"<div><b>{LINK}</b><p>{{0}}<p>{{0}}</div>"),
    "index with unlinked headings": render_list("<article><h2>Snow</h2><p>{0}</p></article>", 30),
    "index with JSON-LD articles": render_json_ld(headline="Snow returns")
    + render_list(f"<article><h2>{LINK}</h2><p>{{0}}<p>{{0}}</article>"),
    "index that lists the story": render_list(f"<div><h2>{LINK}</h2><p>{{0}}</div>")
    + f"<div><h2><a href='/1'>{TITLE}</a></h2><p>{BODY[0]}</div><div>{render(APOLOGY)}</div>",
}


@pytest.mark.parametrize("kind", SUBSTITUTES)
def test_substitute_page_is_retried_and_not_stored(kind):
    article = parse(SUBSTITUTES[kind]).article
    assert article.state in ("not_article", "pending_retry")
    assert article.is_provisional


@pytest.mark.parametrize(
    ("feed_title", "headline"),
    [
        ("Morning briefing for Friday", "Morning briefing for Friday"),
        ("Lawmakers balk, again, over spending", TITLE),
        ("Opinion", "We’ll be back"),
        ("", "Money not found"),
    ],
)
def test_declared_article_with_an_unrelated_title_is_stored(feed_title, headline):
    markup = render_json_ld(headline=headline) + wrap(BODY[:4]).replace(TITLE, headline)
    assert parse_page(f"<html><body>{markup}", URL, feed_title).article.state == "stored"


@pytest.mark.parametrize(
    ("link", "is_followed"),
    [
        ("<nav class='pager'><a rel='next' href='?page=1'>Next ›</a></nav>", True),
        (f"<a rel='next' href='{URL}-2/'>Senator rejects budget again</a>", False),
        (f"<link rel='next' title='Tax bill' href='{URL}-2/'>", False),
        ("<div id='comments'><a href='?page=2'>2</a></div>", False),
    ],
)
def test_only_a_further_page_is_followed(link, is_followed):
    assert bool(parse(wrap(after=link)).next_page_url) == is_followed
