import re

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kcdwatch.ingest import paywalls, validation
from kcdwatch.paragraphs import boilerplate
from kcdwatch.paragraphs.patterns import Rule, RuleSet

RULES = {
    name: value
    for module in (boilerplate, paywalls, validation)
    for name, value in vars(module).items()
    if isinstance(value, Rule)
}


@pytest.mark.parametrize("name", RULES)
@settings(suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_keywords_cover_every_match_of_the_pattern(name, data):
    regex = re.compile(RULES[name].pattern, re.IGNORECASE | re.VERBOSE)
    text = data.draw(st.from_regex(regex))
    assert RuleSet(RULES[name]).count_matches(text) == len(regex.findall(text)) > 0


def test_whole_word_keyword():
    rules = RuleSet(Rule(r"\bapp", "app$"))
    assert [rules.count_matches(text) for text in ("APP", "app’s", "apple")] == [1, 1, 0]
