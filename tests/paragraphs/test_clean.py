import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch import limits
from kcdwatch.paragraphs import clean_article
from kcdwatch.paragraphs.split import normalize_text
from kcdwatch.types import ArticleText

BODY = (
    "The Senate passed the budget on Tuesday.",
    "House leaders have not found the votes.",
    "The president has promised to sign it.",
    "Agencies run out of money on Friday.",
    "Markets barely moved.",
)
FURNITURE = [
    "ADVERTISEMENT",
    "Story continues below",
    "* * *",
    "By Ann Example and Bo Sample",
    "5 min read",
    "Related: What the budget means for you",
    "SENATE LEADER SLAMS BUDGET DEAL IN FIERY SPEECH",
    "Sign up for our morning newsletter.",
    "Get the day's politics in your inbox.",
    "Follow her on Twitter @example.",
    "Senators leave the chamber on Tuesday. (Ann Example/Getty Images)",
    "Photo by Ann Example",
    "Ann Example contributed to this report.",
    "Copyright 2024 Example News. All rights reserved.",
]
PROSE = [
    "Get ready for higher prices, Democrats warned on Twitter.",
    "Email records show that he had posted it on Facebook.",
    "What happens next",
    "THE VOTE",
    "WASHINGTON (AP) — A deal is near.",
    "The campaign spent millions on an advertisement about newsletters.",
    "Support for the bill fell among those who follow politics on Twitter.",
    "“Sign up for our newsletter,” the candidate told the crowd.",
    "Credit by banks to small firms fell last year.",
    "Comments from both parties were brief.",
    "A photo of the meeting spread widely.",
]
BIOGRAPHY = "Ann Example is a senior reporter at Example News."


@pytest.mark.parametrize("line", FURNITURE)
def test_furniture_is_dropped(line):
    assert clean_article("", [*BODY[:2], line, *BODY[2:]]).paragraphs == BODY


@pytest.mark.parametrize("line", PROSE)
def test_prose_and_subheads_are_kept(line):
    lines = (*BODY[:3], line, *BODY[3:])
    assert clean_article("", lines).paragraphs == lines


def test_a_biography_is_dropped_only_at_the_end():
    assert clean_article("", [*BODY, BIOGRAPHY]).paragraphs == BODY
    assert clean_article("", [BODY[0], BIOGRAPHY, *BODY[1:]]).paragraphs[1] == BIOGRAPHY


def test_comments_under_the_article_are_dropped():
    assert (
        clean_article("", ["12 comments", *BODY, "Comments", "They are all crooks."]).paragraphs
        == BODY
    )


def test_the_title_and_repeated_lines_stand_once():
    assert clean_article(" Budget\npasses ", ["BUDGET PASSES", *BODY, BODY[1]]) == ArticleText(
        "Budget passes", BODY
    )


def test_a_title_is_cut_at_its_limit():
    assert clean_article("x" * 10_000, BODY).title == "x" * limits.MAX_TITLE_CHARACTERS


@given(st.lists(st.sampled_from(FURNITURE + PROSE), unique=True))
def test_a_line_is_judged_alike_among_any_others(lines):
    assert clean_article("", lines).paragraphs == tuple(line for line in lines if line in PROSE)


@given(st.text(), st.lists(st.text(max_size=80) | st.sampled_from(BODY)))
def test_cleaning_only_leaves_lines_out(title, blocks):
    remaining = map(normalize_text, blocks)
    assert all(line and line in remaining for line in clean_article(title, blocks).paragraphs)
