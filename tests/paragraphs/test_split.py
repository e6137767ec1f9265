import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.paragraphs.split import (
    find_sentence_spans,
    normalize_text,
    split_blocks,
    split_long_blocks,
)

FIRST = (
    "The Senate passed the budget on Tuesday after a night of amendments, sending it to a House "
    "where its leaders have not yet found the votes that they will need."
)
SECOND = (
    "The president has promised to sign the bill, although his own advisers say in private that "
    "it spends more than the country can afford to borrow this year."
)
TEN_WORDS = "The committee met again on Monday to discuss the budget."

PIECES = ["the", "Senate", "voted.", "Mr.", "U.S.", "“No.”", '"Why?"', "2024", "said,", "(Yes!)"]
prose = st.lists(st.sampled_from(PIECES), min_size=1, max_size=30).map(" ".join)


def sentences(paragraph):
    return [paragraph[start:end] for start, end in find_sentence_spans(paragraph)]


def test_tidy_gives_one_visible_line():
    assert normalize_text("\ufeff The\xa0Se\xadnate\u200b\tmet at the cafe\u0301.\x1b\r\n") == (
        "The Senate met at the café."
    )


@given(st.text(st.characters(exclude_categories=())))
def test_tidy_text_can_be_stored_and_stays_as_it_is(text):
    line = normalize_text(text)
    assert normalize_text(line) == line == line.encode().decode()
    assert len(line.splitlines()) <= 1


@pytest.mark.parametrize("separator", ["\n", "\n\n", "\r\n", "\r", "\r\n \r\n\r\n", "\u2029"])
def test_any_line_break_ends_a_paragraph(separator):
    assert split_blocks(separator + FIRST + separator + SECOND + separator) == [FIRST, SECOND]


@pytest.mark.parametrize("width", [40, 72, 100])
def test_wrapped_lines_are_joined(width):
    text = "\n\n".join(textwrap.fill(p, width, initial_indent="  ") for p in (FIRST, SECOND))
    assert split_blocks(text) == [FIRST, SECOND]


def test_short_paragraphs_and_subheads_are_not_taken_for_wrapping():
    lines = ["What happened", "The bill passed.", "Why it matters", "“It is law,” she said."]
    assert split_blocks("\n".join(lines)) == lines


@given(st.lists(prose | st.just("")).map("\n".join))
def test_blocks_keep_every_word_in_order(text):
    blocks = split_blocks(text)
    assert " ".join(blocks).split() == text.split()
    assert all(blocks)


@pytest.mark.parametrize(
    "expected",
    [
        ["It passed.", "Will it last?", "Nobody knows!"],
        ["Sen. Warren met Mr. J. D. Vance in the U.S. Capitol on Jan. 6.", "They spoke."],
        ["“It is over.”", "“Not yet,” she said."],
        ["Growth was 2.5 percent.", "2024 was better (by far.)", "Roe v. Wade fell."],
        ["“Why now?” he asked."],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@given(prose)
def test_sentences_cover_the_paragraph(paragraph):
    assert " ".join(sentences(paragraph)) == paragraph
    assert all(sentences(paragraph))


def test_text_without_breaks_gets_paragraphs_of_the_usual_length():
    paragraphs = split_long_blocks([" ".join([TEN_WORDS] * 18)])
    assert [len(paragraph.split()) for paragraph in paragraphs] == [40, 40, 40, 40, 20]


def test_a_new_paragraph_waits_for_a_quotation_to_close():
    speech = f"“{' '.join([TEN_WORDS] * 7)}”"
    assert split_long_blocks([" ".join([speech, *[TEN_WORDS] * 10])])[0] == speech


def test_a_writers_long_paragraph_is_kept():
    blocks = [FIRST, " ".join([TEN_WORDS] * 30)]
    assert split_long_blocks(blocks) == blocks


@given(st.lists(prose, min_size=1, max_size=3), st.integers(1, 200))
def test_splitting_keeps_every_word_in_order(blocks, repeats):
    blocks = [" ".join([block] * repeats) for block in blocks]
    paragraphs = split_long_blocks(blocks)
    assert " ".join(paragraphs) == " ".join(blocks)
    assert all(paragraphs)
