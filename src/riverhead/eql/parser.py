"""Parse EQL text into a tree."""

import difflib
import re
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args
from lark.exceptions import VisitError

from riverhead.eql.comparisons import Comparisons, text_of
from riverhead.eql.errors import QueryError
from riverhead.eql.fields import BY_NAME, RELATIONS, Type
from riverhead.eql.tree import And, Compare, Not, Or, Query, Related, compare
from riverhead.eql.words import words_query

MAX_LENGTH = 4_000
MAX_NESTING = 12
MAX_WORDS = 500
MAX_DEPTH = 1_000

_GRAMMAR = r"""
?start: any
?any: all (_OR all)*
?all: term (_AND term)*
?term: NOT term                                     -> negation
    | _OPEN any _CLOSE
    | TRUE                                          -> constant
    | FALSE                                         -> constant
    | _HAS WORD _OPEN any [_COMMA WORD] _CLOSE      -> related
    | WORD (OPERATOR | CONTAINS) value              -> comparison
    | WORD _IS [NOT] (TRUE | FALSE | NULL)          -> state
    | WORD (IN | NOT_IN) _OPEN value (_COMMA value)* _CLOSE -> one_of
    | (WORD | STRING) (IN | NOT_IN) WORD            -> member
    | (WORD | STRING)+                              -> words
?value: STRING | WORD | TRUE | FALSE | NULL

_OR: "or"i
_AND: "and"i
_HAS: "has"i
_IS: "is"i
NOT: "not"i
IN: "in"i
NOT_IN.2: /not\s+in(?![\w.@:+\/-])/i
CONTAINS: "contains"i
TRUE: "true"i
FALSE: "false"i
NULL: "null"i
_OPEN: "("
_CLOSE: ")"
_COMMA: ","
OPERATOR: /<=|>=|<>|!=|==|=|<|>/
WORD: /[\w@-](?:\."[^"\n]*"|[\w.@:+\/-])*/i
STRING: /'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.|"")*"/s
%ignore /\s+|#[^\n]*/
"""
_FLAGS = [name for name, field in BY_NAME.items() if field.type is Type.BOOLEAN]
_VALUES = {"STRING", "WORD"}
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1f\ud800-\udfff]")


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", lexer="basic")


def parse(text: str) -> Query:
    if len(text) > MAX_LENGTH:
        raise QueryError(f"a query may have at most {MAX_LENGTH:,} characters", text, MAX_LENGTH)
    if odd := _NOT_TEXT.search(text):
        raise QueryError("a query cannot contain control characters or invalid Unicode", text, odd.start())
    try:
        _check_size(text)
        query: Query = _Builder(text).transform(_parser().parse(text))
        return query
    except UnexpectedCharacters as error:
        problem = "this quote is never closed" if error.char in "'\"" else f"unexpected character '{error.char}'"
        raise QueryError(problem, text, error.pos_in_stream or 0) from None
    except UnexpectedToken as error:
        ended = error.token.type == "$END"
        position = len(text.rstrip()) if ended else error.token.start_pos or 0
        raise QueryError(_expectation(set(error.accepts or error.expected), ended=ended), text, position) from None
    except VisitError as error:
        raise error.orig_exc from None


def _check_size(text: str) -> None:
    """Refuse a query that is too long or too deep. Each `not` counts as a level until its condition ends."""
    levels = [0]
    for count, token in enumerate(_parser().lex(text)):
        if token.type == "_OPEN":
            levels.append(0)
        elif token.type == "_CLOSE" and len(levels) > 1:
            levels.pop()
        elif token.type in ("NOT", "_AND", "_OR"):
            levels[-1] = levels[-1] + 1 if token.type == "NOT" else 0
        if len(levels) - 1 + sum(levels) > MAX_NESTING:
            raise QueryError(f"a query may be nested at most {MAX_NESTING} levels deep", text, token.start_pos or 0)
        if count >= MAX_WORDS:
            raise QueryError(f"a query may have at most {MAX_WORDS} words and symbols", text, token.start_pos or 0)


def _expectation(expected: set[str], *, ended: bool) -> str:
    if "_HAS" in expected:
        wanted = "a condition, such as type = 'dbt_model'"
    elif "_AND" in expected:
        wanted = "`and`, `or` or a closing bracket" if "_CLOSE" in expected else "`and`, `or` or the end of the query"
    elif expected >= _VALUES:
        wanted = "a value"
    elif "NULL" in expected:
        wanted = "true, false or null"
    else:
        names = {
            "_OPEN": "an opening bracket",
            "_CLOSE": "a closing bracket",
            "_COMMA": "a comma",
            "WORD": "a name or number",
        }
        wanted = " or ".join(text for name, text in names.items() if name in expected) or "something else"
    return f"{'the query ends too soon: ' * ended}expected {wanted}"


@v_args(inline=True)
class _Builder(Transformer[Token, Any]):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._comparisons = Comparisons(text)

    def any(self, *parts: Query) -> Query:
        return Or(parts)

    def all(self, *parts: Query) -> Query:
        return And(parts)

    def negation(self, _: Token, inner: Query) -> Query:
        return Not(inner)

    def constant(self, token: Token) -> Query:
        return token.type == "TRUE"

    def related(self, name: Token, inner: Query, depth: Token | None) -> Query:
        if name.lower() not in RELATIONS:
            [nearest] = difflib.get_close_matches(name.lower(), RELATIONS, n=1, cutoff=0)
            raise self._comparisons.error(f"unknown relation '{name}'; the closest match is {nearest}", name)
        if depth is not None and not (re.fullmatch("[0-9]{1,4}", depth) and 1 <= int(depth) <= MAX_DEPTH):
            raise self._comparisons.error(f"the depth must be a whole number from 1 to {MAX_DEPTH:,}", depth)
        return Related(name.lower(), inner, None if depth is None else int(depth))

    def comparison(self, name: Token, operator: Token, value: Token) -> Query:
        return self._comparisons.compare(name, operator.lower(), value)

    def state(self, name: Token, negated: Token | None, value: Token) -> Query:
        return self._comparisons.compare(name, "!=" if negated else "=", value)

    def one_of(self, name: Token, operator: Token, *values: Token) -> Query:
        options = Or(tuple(self._comparisons.compare(name, "=", value) for value in values))
        return options if operator.type == "IN" else Not(options)

    def member(self, value: Token, operator: Token, name: Token) -> Query:
        field = BY_NAME.get(name.lower())
        if field and field.type is not Type.LIST:
            raise self._comparisons.error(f"`{field.name}` is not a list field; use `=` or `contains` instead", name)
        return self._comparisons.compare(name, "=" if operator.type == "IN" else "!=", value)

    def words(self, *words: Token) -> Query:
        field = BY_NAME.get(words[0].lower())
        if len(words) == 1 and field and field.type is Type.BOOLEAN:
            return Compare(field, "=", True)
        # A mistyped flag would find nothing, which reads as "nothing is broken".
        for word in (word for word in words if word.type == "WORD" and "_" in word):
            if near := difflib.get_close_matches(word.lower(), _FLAGS, n=1, cutoff=0.9):
                message = f"did you mean `{near[0]} is true`? To search for '{word}' as text, put it in quotes"
                raise self._comparisons.error(message, word)
        return And(tuple(map(self._word, words)))

    def _word(self, word: Token) -> Query:
        """Read `tag:finance` and `source:raw.orders` as dbt's selectors do, and `meta.tier` as having that key."""
        name, _, value = word.lower().partition(":") if word.type == "WORD" else ("", "", "")
        if value and name == "source":
            return And((compare("type", "dbt_source"), compare("id", f".{value}", "contains")))
        if not value and name.startswith("meta.") and name != "meta.":
            return self._comparisons.present(word)
        field = BY_NAME.get(name) or BY_NAME.get(f"{name}s")
        if value and field and field.type in (Type.TEXT, Type.LIST):
            return Compare(field, "contains" if field.name == "path" else "=", value)
        return words_query([text_of(word)])
