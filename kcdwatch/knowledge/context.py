"""Rules that classify a name by the words around it."""

import re
from collections.abc import Container
from dataclasses import dataclass

from kcdwatch.knowledge.names import make_word_set

# Maps a title to entity names. A person holds the title if they have a fact with one of them.
TITLES = {
    title: offices
    for titles, offices in {
        "Sen Sens Senator Senators": ("Senate",),
        "Rep Reps Representative Congressman Congresswoman Speaker": ("House of Representatives",),
        "Leader Whip": ("Senate", "House of Representatives"),
        "Gov Govs Governor": ("governor", "the governorships"),
        "President President-elect": ("president", "vice president", "the presidency"),
        "VP": ("vice president",),
        "Justice Justices": ("Supreme Court",),
        "General AG": ("Justice Department",),
    }.items()
    for title in titles.split()
}
# Capitalised words that can precede a name but are not part of it.
_NON_NAME_WORDS = make_word_set(
    """Mr Mrs Ms Miss Dr Gen Sec Secretary Chair Chairman Chairwoman Judge Mayor Director Counsel
    Ambassador Administrator Adviser Advisor Candidate Nominee Presidents Member Lady Team U.S US
    States Republican Republicans Democrat Democrats Democratic GOP Trump Obama Biden Bush Clinton
    State House Senate Congress Americans I A An The And But If In Of On Then That When Why How What
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March July September
    October November December Will"""
)
_ABBREVIATED = make_word_set("Mr Mrs Ms Dr Gen Sec Sen Sens Rep Reps Gov Govs U.S")
_CAPITALISED = re.compile(r"[A-Z][A-Za-z]*(?:['-][A-Z][a-z]+)?|(?:[A-Z]\.){2,}")
_MIDDLE = re.compile(r'[A-Z]\.|[B-HJ-Z]|"[A-Z][a-z]+"')
_SENTENCE_START = re.compile(r"""(?:^|[.!?:]["')]* |[—–] ?|["(\[])["']?$""")
_LONG_WORD = re.compile(r"[A-Za-z][\w'-]{3,}")

# These mark the name of a building, a school, a town or a newspaper.
_NAMESAKE_BEFORE = re.compile(r"(?:University of|USS|Fort|Lake|Mount|St\.|Times of) $")
_NAMESAKE_AFTER = re.compile(
    r" (?:State |International |National |Presidential |Daily |Memorial |High |Elementary )?"
    r"(?:Universit(?:y|ies)|College|School|Institute|Foundation|Center|Library|Museum|Tech|A&M"
    r"|Towers?|Organization|Hotel|Plaza|Golf|Airport|Bridge|Building|Hall|Monument|Memorial|Park"
    r"|Square|Street|Ave(?:nue)?|Boulevard|County|City|Beach|Springs|River|Heights|Act"
    r"|Times|Post|Tribune|Examiner|Journal|Herald|Gazette|Chronicle|Observer|Register|Republic|Sun"
    r"|Star|News|[Mm]agazine|Monthly|Globe|Dispatch|Public Radio|Media|Show|Report)\b(?!-)",
)
# Any other capitalised word after a surname makes it a given name, as in "Paul Manafort".
_NAME_CONTINUATION = re.compile(
    r" (?!(?:Administration|Admin|Campaign|White|Republican|Democrat|GOP|Cabinet|Justice|State"
    r"|Defense|Treasury|Pentagon|Supreme|Senate|House|Presiden|Doctrine|Derangement|I\b|[A-Z]{2}"
    r"|Jr|Sr|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day))[A-Z]"
)
_PERSON_CONTEXT = re.compile(
    r"'s|[,:]| (?:[a-z]+ed|said|says|told|wrote|has|had|is|was|will|would|did|does|also|and|who"
    r"|spoke|met|took|made|gave|won|lost|left|ran|went|came|began|became|sent|led|held)\b",
    re.IGNORECASE,
)
_ELECTION = re.compile(
    r" (?:races?|seats?|candidates?|primary|campaign|runoff|bid|nominee)\b", re.I
)

_STATE_BEFORE = re.compile(
    r"(?:\b[RDI][-–]|\b(?:[Ss]tates?|[Gg]overnor|[Ss]enator|Democrats?|Republicans?|[Gg]eneral"
    r"|congress(?:wo)?man),? (?:of|from) |\b(?:[Uu]pstate|[Ww]estern|[Ee]astern) "
    r"|\b(?:Sen|Rep|Gov)\S*(?: [A-Z]\S+){1,3} (?:of|from) |\b(?:in|of) [A-Z]\w+(?: [A-Z]\w+)?, )$"
)
_STATE_AFTER = re.compile(
    r"(?:'s)? (?:[Ss]tate|Gov|[Gg]overnor|Sen|[Ss]enator|Rep|[Cc]ongress(?:wo)?man|Democrat"
    r"|Republican|[Aa]ttorney [Gg]eneral|primary|caucuses|voters|[Ll]egislature|Supreme Court"
    r"|\d+(?:st|nd|rd|th))\b"
)
_AND = re.compile(r",? (?:and|or) |, ")
_AND_BEFORE = re.compile(f"(?:{_AND.pattern})$")
_PARTY_LETTER = re.compile(r"\b[RDI](?: ?[-–—] ?|\.?, )$")
_TOWN = re.compile(r"[A-Za-z], $|\b(?:of|in) $")
# The maximum number of characters before a name that any rule reads.
_CONTEXT_CHARACTERS = 60


def is_headline(text: str) -> bool:
    """Return True if `text` is in Title Case or uppercase, so capitals do not mark names."""
    if len(text) > 250:
        return False
    words = _LONG_WORD.findall(text)
    return len(words) >= 3 and sum(word[0].isupper() for word in words) >= 0.85 * len(words)


@dataclass(frozen=True, slots=True)
class NamePrefix:
    """The title and given names that precede a surname, as in "Sen. Charles E."."""

    title: str | None = None
    # Ordered from nearest to the surname. There are two if the nearest may be a middle name.
    given_names: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class MentionContext:
    """The position of a name in a paragraph."""

    text: str
    start: int
    end: int
    headline: bool

    @property
    def preceding_text(self) -> str:
        return self.text[max(0, self.start - _CONTEXT_CHARACTERS) : self.start]

    def is_whole_word(self) -> bool:
        text, start, end = self.text, self.start, self.end
        return not (text[start - 1 : start].isalnum() or text[end : end + 1].isalnum())

    def is_capital_forced(self) -> bool:
        return self.headline or bool(_SENTENCE_START.search(self.preceding_text))

    def is_namesake(self) -> bool:
        return bool(
            _NAMESAKE_AFTER.match(self.text, self.end)
            or _NAMESAKE_BEFORE.search(self.preceding_text)
        )

    def has_name_continuation(self) -> bool:
        return not self.headline and bool(_NAME_CONTINUATION.match(self.text, self.end))

    def has_person_context(self) -> bool:
        """Disambiguate a surname that is a common word: "Price said", not "Price controls"."""
        if self.preceding_text.lower().split()[-1:] == ["the"]:
            return False
        return not self.is_capital_forced() or bool(_PERSON_CONTEXT.match(self.text, self.end))

    def is_election_name(self) -> bool:
        return bool(_ELECTION.match(self.text, self.end))

    def is_state_reference(self, states: tuple[str, ...]) -> bool:
        """Return True if nearby words indicate a state, or it is listed next to one of `states`."""
        preceding_conjunction, following_conjunction = (
            _AND_BEFORE.search(self.preceding_text),
            _AND.match(self.text, self.end),
        )
        return bool(
            _STATE_AFTER.match(self.text, self.end)
            or _STATE_BEFORE.search(self.preceding_text)
            or (
                preceding_conjunction
                and self.preceding_text[: preceding_conjunction.start()].endswith(states)
            )
            or (following_conjunction and self.text.startswith(states, following_conjunction.end()))
        )

    def is_abbreviation(self) -> bool:
        """Return True after a party letter or, for a dotted abbreviation, after a town."""
        ends_with_period = self.text[self.end - 1] == "."
        return bool(
            _PARTY_LETTER.search(self.preceding_text)
            or (ends_with_period and _TOWN.search(self.preceding_text))
        )

    def parse_name_prefix(
        self, given_names: Container[str], require_known: bool = False
    ) -> NamePrefix:
        """Parse the title and given names that precede the mention.

        A capitalised word counts as a given name unless it starts a sentence or is in a headline.
        There, or with `require_known`, it must be in `given_names`.
        """
        *words, partial_word = self.preceding_text.split(" ")
        if partial_word:
            return NamePrefix()
        has_middle_initial = len(words) > 1 and bool(_MIDDLE.fullmatch(words[-1]))
        if has_middle_initial:
            words.pop()
        prefix_names: list[str] = []
        while words:
            word = words.pop().lstrip("\"'([").rpartition("—")[2]
            normalized = word.capitalize() if word.upper() == word and len(word) > 4 else word
            normalized = normalized.replace("-Elect", "-elect")
            token = (
                normalized[:-1]
                if normalized.endswith(".") and normalized[:-1] in _ABBREVIATED
                else normalized
            )
            if token in TITLES:
                return NamePrefix(token if words[-1:] != ["state"] else None, tuple(prefix_names))
            if (
                len(prefix_names) == 2
                or token in _NON_NAME_WORDS
                or not _CAPITALISED.fullmatch(token)
            ):
                break
            is_capital_forced = self.headline or _SENTENCE_START.search(" ".join([*words, ""]))
            if (
                (require_known or is_capital_forced)
                and not has_middle_initial
                and token not in given_names
            ):
                break
            prefix_names.append(token)
        return NamePrefix(None, tuple(prefix_names))
