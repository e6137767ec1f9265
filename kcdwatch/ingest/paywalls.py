"""Recognize a paywall's notice, and text that a paywall has scrambled."""

import re
from collections.abc import Iterable

from kcdwatch.paragraphs.patterns import Rule, RuleSet

MAX_NOTICE_CHARACTERS = 400
# Shorter text has too few words to tell ciphertext from prose.
MIN_CIPHERTEXT_CHARACTERS = 120
# Prose has about four times this fraction. Shuffling restores a few short words by chance.
MIN_FUNCTION_WORD_FRACTION = 0.05

# A notice addresses the reader. A report that jurors at a trial got to see the full video does not.
_SIGN_UP = r"""(?:(?:^\W*|[.!?:,|—–]\ ?|\b(?:please|or|just|simply|here\ to)\ )
    (?:subscribe|sign\ ?(?:in|up)|log\ ?in|register|(?:create|become)\ an?|upgrade|join
    |(?:start|get|buy|purchase|choose|activate|try)\b[^.!?]{0,30}
    (?:trial|subscription|membership|access|account|plan)
    |(?:an?\ )?(?:\w+\ )?subscription\ (?:is\ )?(?:required|needed))
    |\byou(?:.ll|\ will)?\ (?:must|need|have\ to|can)\b[^.!?]{0,30}
    (?:subscri\w+|sign(?:ed)?\ (?:in|up)|log(?:ged)?\ ?in|register\w*|member\w*|account))\b"""
# These say that the text is incomplete.
_EXPLICIT_NOTICE = Rule(
    rf"""{_SIGN_UP}[^.!?]{{0,80}}\b(?:to|and|for)\ (?:(?:continue|keep|finish)\ reading|continue\W*$
    |read(?:\W*$|[.!]|\ on\W*$)
    |(?:read|unlock|see|(?:(?:get\ )?full\ )?access(?:\ to)?|view)
    \ (?:this\ (?:\w+\ )?(?:article|story|post)
    |the\ (?:rest|remainder|full|whole|entire|complete|(?:story|article)(?!\ \w)))\b)
    |^\W*(?:want\ to|to)\ (?:(?:continue|keep)\ reading
    |(?:read|view|access)\ this\ (?:article|story))
    \b.{{0,50}}\b(?:subscri|sign|log|member|regist)
    |^\W*continue\ reading\ this\ \w+\ for\ free|\bpreview\ of\ subscription\ content
    |\bthe\ rest\ of\ this\ (?:article|story|post)\ is\ behind\b.{{0,20}}paywall
    |\byou(?:\ have|.ve)\ read\ your\ last\ (?:free|complimentary)
    |^\W*(?:to\ (?:continue|keep)\ reading|(?:continue|keep)\ reading\ (?:with|by|for\ free))\b
    |^\W*(?:want\ )?to\ read\ the\ (?:rest|full)\b.{{0,40}}\b(?:subscri|sign|log)
    |^\W*(?:keep|continue)\ reading\b.{{0,40}}\b(?:subscri|trial)
    |^\W*unlock\ (?:this|the\ (?:full|rest\ of\ this))\ (?:article|story|post)
    |\b(?:this|the\ (?:rest|remainder)\ of\ (?:this|the)|the\ full)\ (?:\w+\ )?
    (?:article|story|post|content)\ (?:is\ (?:only\ |exclusively\ )?(?:available|reserved|exclusive
    |for|locked|restricted|open\ only)\b.{{0,40}}(?:subscribers|members)\b
    |requires\ a\ subscription)
    |\byou(?:\ have|.ve)\ (?:reached\ .{{0,40}}\b(?:limit
    |end\ of\ (?:the|your|this)\ (?:free|preview))
    |(?:read|used)\ all\ .{{0,30}}\bfree)\b
    |\byou\ have\ \d+\ ?%\ of\ this\ article\ left""",
    keywords="read|continue|unlock|to see|to access|to view|subscri|members|reached|used all|% of"
    "|access|paywall",
)
# These also stand under complete articles, and so count only for a short text.
_PAYWALL_HINT = Rule(
    rf"""{_SIGN_UP}[^.!?]{{0,60}}\bto\ (?:unlock|read\ (?:on|more|this))\b
    |\bthis\ (?:\w+\ )?(?:article|story|post|content)\ is\ .{{0,40}}(?:subscribers|members)\b
    |\byou(?:\ have|.ve)\ (?:reached|read|used)\ .{{0,40}}\b(?:free|limit)\b
    |\balready\ a\ (?:paid\ )?(?:subscriber|member)\?""",
    keywords="read|unlock|subscriber|member|reached|used",
)
_EXPLICIT_RULES = RuleSet(_EXPLICIT_NOTICE)
_ALL_RULES = RuleSet(_EXPLICIT_NOTICE, _PAYWALL_HINT)
# The most frequent words of English and of the languages that English articles usually quote.
_FUNCTION_WORDS = frozenset(
    """the and that with this from they which would have said was were for not but has had his her
    are will been their about who you when what can its our your more she than into out all
    que los las del por una con para les des est dans pour qui der die das und den nicht che per
    não uma het een van och att det nie się""".split()  # noqa: SIM905
)
_QUOTATION = re.compile('["“][^"”]*["”]?')
_CIPHER_SYMBOLS = re.compile(r"[\d@:;=?<>\[\]^_`{|}~+/]")


def has_paywall_notice(lines: Iterable[str], *, explicit_only: bool) -> bool:
    rules = _EXPLICIT_RULES if explicit_only else _ALL_RULES
    # A notice within a quotation or a long paragraph is the article's subject.
    return any(
        rules.count_matches(_QUOTATION.sub("", line))
        for line in lines
        if len(line) < MAX_NOTICE_CHARACTERS
    )


def is_ciphertext(text: str) -> bool:
    """Return whether `text` looks like ROT47, Base64, or shifted or shuffled letters."""
    if len(text) < MIN_CIPHERTEXT_CHARACTERS or "://" in text or '":' in text:
        return False
    words = text.split()
    if sum(map(_FUNCTION_WORDS.__contains__, words)) >= MIN_FUNCTION_WORD_FRACTION * len(words):
        return False
    if sum(map(str.isascii, words)) < 0.8 * len(words):
        return False
    # In a table of results, digits and letters are in separate words.
    mixed_count = sum(bool(_CIPHER_SYMBOLS.search(w)) and w.lower() != w.upper() for w in words)
    # A list of names is capitalized.
    lowercase_count = sum(word.islower() for word in words)
    return mixed_count > 0.4 * len(words) or (
        len(words) >= 20 and lowercase_count > 0.7 * len(words)
    )
