import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcdwatch.features.masking import mask_publisher
from kcdwatch.features.spans import extract_spans
from kcdwatch.types import ArticleText

OUTLETS = ["Fox News", "CNN", "The New York Times", "the Daily Wire", "Breitbart News", "vox.com"]


@pytest.mark.parametrize("outlet", [*OUTLETS, "the Salt Lake Tribune", "REUTERS"])
def test_outlet_names_are_replaced_with_mask_text(outlet):
    assert mask_publisher(f"She told {outlet} on Monday.") == "She told the press on Monday."


@pytest.mark.parametrize(
    "dateline", ["WASHINGTON (AP) — ", "Washington (CNN)", "ST. PAUL, Minn. -- ", "(Reuters) - "]
)
def test_datelines_are_removed(dateline):
    assert mask_publisher(f"{dateline}The Senate voted.") == "The Senate voted."


@pytest.mark.parametrize(
    "text",
    [
        "Senators met on Capitol Hill, far from the Times Square rally.",
        "The nation has no reason to wait this time.",
        "NATO leaders met in Brussels.",
        "Sen. Ted Cruz (R-Texas) spoke to the Federal Reserve.",
    ],
)
def test_other_text_is_unchanged(text):
    assert mask_publisher(text) == text


def test_typography_is_normalized():
    assert mask_publisher("“It’s over”—for now…") == mask_publisher('"It\'s over" -- for now...')


@given(st.lists(st.text(min_size=1), min_size=3, max_size=5))
def test_masked_spans_keep_original_offsets(paragraphs):
    spans = extract_spans(ArticleText("", tuple(paragraphs)))
    assert [paragraphs[s.paragraph - 1][s.start : s.end] for s in spans] == paragraphs


def test_short_article_is_split_into_sentence_spans():
    spans = extract_spans(ArticleText("Vote", ("The Senate voted. Sen. Cruz left.",)))
    assert [span.text for span in spans] == ["Vote", "The Senate voted.", "Sen. Cruz left."]
