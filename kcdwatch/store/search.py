"""Parse `--words` queries and match them against the full-text indexes.

query := group+    group := operand ("OR" operand)*
operand := ("-" | "NOT") operand | "(" query ")" | word["*"] | '"' phrase '"'["*"]
"""

import re
from collections import deque
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, and_, column, or_, select, table, true, union_all

from kcdwatch.errors import UsageError
from kcdwatch.io.terminal import strip_control_characters
from kcdwatch.store.schema import articles, paragraphs

MAX_TERMS = 50
MAX_TOKENS = 4 * MAX_TERMS

_INDEXES = ("title_search", "paragraph_search")
_TITLES, _PARAGRAPHS = (table(name, column("rowid"), column(name)) for name in _INDEXES)
_TOKEN = re.compile(
    r"""["“](?P<phrase>[^"“”]*)["”]\*?|(?P<symbol>[()|]|[-–−!](?=[\w"“(]))"""
    r"""|(?P<word>[^\s"“”*()|]+)\*?"""
)
_OPERATORS = {"|": "OR", "-": "NOT", "–": "NOT", "−": "NOT", "!": "NOT"}
# Operators of other search tools, which would otherwise be required as words.
_UNSUPPORTED_OPERATOR = re.compile(r"[Oo]r|[Nn]ot|NEAR|AROUND|(?i:near|pre|w)/\w+")


@dataclass(frozen=True)
class SearchOperation:
    # "and", "or" or "not".
    operator: str
    operands: tuple["SearchTerm", ...]

    def __str__(self) -> str:
        if self.operator == "not":
            return f"not {self.operands[0]}"
        return f"({f' {self.operator} '.join(map(str, self.operands))})"


# A string is a quoted FTS5 phrase, so that SQLite reads nothing in it as an operator.
SearchTerm = str | SearchOperation


def parse_search_terms(query: str) -> list[SearchTerm]:
    """Return the terms of `query`. An article must match all of them."""
    matches = list(_TOKEN.finditer(strip_control_characters(query)))
    for word in (match[0] for match in matches[:-1]):
        if _UNSUPPORTED_OPERATOR.fullmatch(word):
            raise UsageError(
                f"--words has '{word}', which is not an operator: those are OR, AND and NOT, in "
                f'capitals. To search for the word, write "{word}".'
            )
    tokens = deque(filter(None, map(_parse_token, matches)))
    word_count = sum(token.startswith('"') for token in tokens)
    if not 0 < word_count <= MAX_TERMS or len(tokens) > MAX_TOKENS:
        raise UsageError(
            f"--words needs from 1 to {MAX_TERMS} words and their operators, and got {word_count}."
        )
    terms = _parse_query(tokens)
    while _consume_token(tokens, ")"):  # An unmatched parenthesis is only punctuation.
        terms += _parse_query(tokens)
    return terms


def _parse_token(match: re.Match[str]) -> str | None:
    if match["symbol"] or match[0] in ("AND", "OR", "NOT"):
        return _OPERATORS.get(match[0], match[0])
    text = match["phrase"] or match["word"] or ""
    return f'"{text}"{"*" * match[0].endswith("*")}' if any(map(str.isalnum, text)) else None


def _consume_token(tokens: deque[str], expected: str) -> bool:
    return bool(tokens and tokens[0] == expected and tokens.popleft())


def _combine_terms(operator: str, terms: list[SearchTerm]) -> SearchTerm:
    return terms[0] if len(terms) == 1 else SearchOperation(operator, tuple(terms))


def _parse_query(tokens: deque[str]) -> list[SearchTerm]:
    terms: list[SearchTerm] = []
    while (terms and _consume_token(tokens, "AND")) or (tokens and tokens[0] != ")"):
        alternatives = [_parse_operand(tokens)]
        while _consume_token(tokens, "OR"):
            alternatives.append(_parse_operand(tokens))
        terms.append(_combine_terms("or", alternatives))
    return terms


def _parse_operand(tokens: deque[str]) -> SearchTerm:
    if _consume_token(tokens, "NOT"):
        return SearchOperation("not", (_parse_operand(tokens),))
    if _consume_token(tokens, "("):
        terms = _parse_query(tokens)
        _consume_token(tokens, ")")
        return _combine_terms("and", terms)
    if not tokens or not tokens[0].startswith('"'):
        location = f"before '{tokens[0]}'" if tokens else "at its end"
        raise UsageError(f'--words needs a word {location}. To search for OR, write "OR".')
    return tokens.popleft()


def build_match_condition(term: SearchTerm) -> ColumnElement[bool]:
    """Return a condition on `articles`. Its words may be in different paragraphs."""
    if isinstance(term, SearchOperation):
        conditions = list(map(build_match_condition, term.operands))
        if term.operator == "not":
            return ~conditions[0]
        return or_(*conditions) if term.operator == "or" else and_(true(), *conditions)
    title_matches = select(_TITLES.c.rowid).where(_TITLES.c.title_search.match(term))
    text_matches = (
        select(paragraphs.c.article_id)
        .join_from(_PARAGRAPHS, paragraphs, paragraphs.c.id == _PARAGRAPHS.c.rowid)
        .where(_PARAGRAPHS.c.paragraph_search.match(term))
    )
    return articles.c.id.in_(union_all(title_matches, text_matches))


def optimize_indexes(connection: Connection) -> None:
    """Rewrite the indexes, which otherwise retain the entries of deleted text."""
    for name in _INDEXES:
        connection.exec_driver_sql(f"INSERT INTO {name} ({name}) VALUES ('optimize')")
