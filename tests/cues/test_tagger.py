from functools import cache

from hypothesis import given
from hypothesis import strategies as st
from nltk.tag.perceptron import PerceptronTagger

from kcdwatch.bundle.checksums import read_json
from kcdwatch.bundle.manifest import find_model_directory, read_manifest
from kcdwatch.cues.tagger import Tagger

WORDS = "The senators vote plans have been cut , run 's 1999 12th well-run -- that left will"


@cache
def build_taggers():
    model_directory = find_model_directory("default")
    stored = read_json(model_directory, read_manifest(model_directory), "tagger")
    return Tagger(stored), PerceptronTagger.decode_json_obj(stored)


@given(st.lists(st.sampled_from(WORDS.split()) | st.from_regex(r"\S{1,8}", fullmatch=True)))
def test_tags_match_nltk(words):
    ours, theirs = build_taggers()
    assert ours(words) == theirs.tag(words)
