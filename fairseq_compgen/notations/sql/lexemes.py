"""Cuts the text of a query into lexemes and the gaps between them, which together are its every character.

sqlglot's own tokens would not do for a model: they differ by dialect and version, and split `%(org)s` and `!~`.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.notations.sql.items import (
    AS_IT_IS,
    COMPARISONS,
    MAX_NESTING,
    RESERVED,
    IllFormedError,
    Shape,
    depths,
    escaped,
    is_literal,
    name_of,
    word_to_parse,
)
from fairseq_compgen.notations.sql.syntax import Syntax, syntax_of

_COMMENT = r"--[^\n]*|\#\s[^\n]*|/\*.*?\*/"
_GAP = rf"(?:\s|{_COMMENT})*"
_PREFIX = r"(?:[nebxr]|u&|_[a-z0-9]+)?"
_NUMBER = r"(?:\d+\.?\d*|(?<![\w\])])\.\d+)(?:e[-+]?\d+)?"
_PLACEHOLDER = r"%\(\w+\)s|(?<![\w)])%s\b|(?<![\w\]]):\w+|\$\w+|\?(?![|&](?!\|))\d*|\{\{.*?\}\}|[$\#]?\{\w+\}"
_OPERATOR = r"::|:=|[-\#]>>?|<[-\#]>|<@(?!\w)|@[>@?](?!\w)|\?[|&]|!?~~?\*?|[<>=!&|]+"
_NAME = r"`[^`]+`|(?<![\w\])])\[[^\]]+\]|\#\#?[^\W\d]\w*|@*\w[\w$]*"
_LEXERS = [
    re.compile(
        rf"""({_GAP})({_PREFIX}'(?:{escape}[^']|'')*'|"(?:{escape}[^"]|"")*"|\$\$.*?\$\$"""
        rf"|{_NUMBER}(?!\w)|{_PLACEHOLDER}|{_OPERATOR}|{_NAME}|\S|\Z)",
        re.I | re.S,
    )
    for escape in ("", r"\\.|(?!\\)")
]
"""In the second, a backslash escapes a quote, as in MySQL."""

_STRING = re.compile(rf"""({_PREFIX}(['"]|\$\$))(.*)\2""", re.I | re.S)
_CONSTANT = re.compile(rf"{_PLACEHOLDER}|[bx]'.*|(?:[er]|u&)'.*\\(?!').*", re.I | re.S)

_STATEMENT = re.compile(
    r"(?:\(\s*)*(?:select\b.*\bfrom\b|with\s.+\sas\s*\(|insert\s+into\s|update\s.+\sset\s|delete\s+from\s)",
    re.I | re.S,
)
_BEFORE_SIGN = COMPARISONS | {"THEN", "ELSE", "WHEN", "||", "(", ",", "AND"}


class Lexed(NamedTuple):
    texts: Shape
    gaps: Shape
    """The white space and the comments before each lexeme, and after the last."""
    lexemes: Shape
    """The texts, with an item in place of each literal."""
    values: tuple[str, ...]
    """The text of each literal. A string is without its quotes."""

    @property
    def layout(self) -> Shape:
        """All of the text but the values of its literals."""
        return (*self.gaps, *self.lexemes, *(opening_of(text) for text in self.texts if text[-1] in "'\"$"))


def without_stale_comments(new: Lexed, old: Lexed, gone: Iterable[str]) -> str:
    """Writes `new` without the comments that have a word of `gone`, or of a part of `old` that has changed."""

    def words(texts: Iterable[str]) -> set[str]:
        return set(re.findall(r"[^\W_]+", " ".join(texts).casefold()))

    moved = (one for one, now in zip_longest(old.values, new.values, fillvalue="") if one != now)
    stale = "|".join(words((*gone, *moved)) | words(old.texts) - words(new.texts))

    def kept(comment: re.Match[str]) -> str:
        is_stale = stale and re.search(f"(?<![a-z0-9])(?:{stale})s?(?![a-z0-9])", comment[0].casefold())
        return "" if is_stale else comment[0]

    gaps = (gap and (re.sub(f" *(?:{_COMMENT})", kept, gap, flags=re.S) or " ") for gap in new.gaps)
    return "".join(map("".join, zip_longest(gaps, new.texts, fillvalue=""))).strip()


def looks_like(target: Words) -> bool:
    """Says whether a target starts as SQL does. `select ( a , b )` and `select the red one` do not."""
    text = re.sub(f"^{_GAP}", "", " ".join(target), flags=re.S)
    return bool(_STATEMENT.match(text)) and not re.search(r"\?[^\W\d]\w* .*\{", text)


def too_deep(text: str) -> str | None:
    """Returns a message if the query nests too deep. SQL has a lower limit than other targets."""
    depth = max(depths(_split(text)[1]), default=0)
    return f"it nests {depth} brackets deep, and the limit is {MAX_NESTING}" if depth > MAX_NESTING else None


def is_number(text: str) -> bool:
    return bool(re.fullmatch(f"-?{_NUMBER}", text, re.I))


def is_constant(lexeme: str) -> bool:
    """Says whether it is a placeholder, or a string such as x'1F' whose characters are not its value."""
    return bool(_CONSTANT.fullmatch(lexeme))


def is_quoted(lexeme: str) -> bool:
    return len(lexeme) > 2 and lexeme[0] + lexeme[-1] in ('""', "``", "[]")


def name_in(lexeme: str) -> str:
    return name_of(lexeme[1:-1] if is_quoted(lexeme) else lexeme)


def opening_of(string: str) -> str:
    """Returns `N'` for `N'Lima'`, and "" for what is no string."""
    return found[1] if (found := _STRING.fullmatch(string)) else ""


@functools.lru_cache(10_000)
def lex(text: str, names: frozenset[str] = frozenset()) -> Lexed | None:
    """Returns None if it does not parse. Double quotes make a string where a value may stand, except for `names`."""
    for lexer in _LEXERS[: 1 + ("\\" in text)]:
        gaps, texts = _split(text, lexer)
        kinds = list(map(_kind, texts))
        syntax = syntax_in(tuple([f"{kind}0" if kind else one for one, kind in zip(texts, kinds, strict=True)]))
        if not syntax or "'" in texts or '"' in texts:
            continue
        for at, column in syntax.columns.items():
            if column.may_be_string and texts[at][0] == '"' and texts[at] not in names:
                kinds[at] = '"'
        lexemes, numbers = list(texts), dict[tuple[str, str], int]()
        for at, kind in enumerate(kinds):
            if kind:
                value = _value(texts[at], backslashes=lexer is _LEXERS[1])
                lexemes[at] = f"{kind}{numbers.setdefault((kind, value), len(numbers))}"
        return Lexed(texts, gaps, tuple(lexemes), tuple([value for _, value in numbers]))
    return None


def _split(text: str, lexer: re.Pattern[str] = _LEXERS[0]) -> tuple[Shape, Shape]:
    """Returns the gaps and the lexemes. A minus sign belongs to the number after it, unless it subtracts."""
    gaps: list[str] = []
    texts: list[str] = []
    for gap, lexeme in lexer.findall(text):
        is_sign = len(texts) > 1 and texts[-1] == "-" and texts[-2].upper() in _BEFORE_SIGN
        if is_sign and is_number(gap.strip() + lexeme):
            texts[-1] += gap + lexeme
            continue
        gaps.append(gap)
        if not lexeme:
            break
        texts.append(lexeme)
    return tuple(gaps), tuple(texts)


@functools.lru_cache(10_000)
def _kind(lexeme: str) -> str:
    """Returns how the item of a literal starts, or ""."""
    if _STRING.fullmatch(lexeme):
        return "" if is_quoted(lexeme) or is_constant(lexeme) else '"'
    return "#" if is_number("".join(lexeme.split())) else ""


def _value(literal: str, backslashes: bool) -> str:
    if not (found := _STRING.fullmatch(literal)):
        return "".join(literal.split())
    _, quote, text = found.groups()
    return (text.replace(f"\\{quote}", quote * 2) if backslashes else text).replace(quote * 2, quote)


@functools.lru_cache(10_000)
def syntax_in(lexemes: Shape) -> Syntax | None:
    return syntax_of(tuple(map(_stand_in, ("", *lexemes), lexemes, (*lexemes[1:], ""))))


def syntax_of_items(long: Shape) -> Syntax:
    """Parses items without shorthand."""
    if not (syntax := syntax_in(tuple(map(word_to_parse, long)))):
        raise IllFormedError
    return syntax


def _stand_in(before: str, lexeme: str, after: str) -> str:
    """Gives one word to all lexemes that parse alike, in every dialect, so that few queries are left to parse."""
    if is_literal(lexeme):
        return "'s'" if lexeme[0] == '"' else "1"
    if is_constant(lexeme) and lexeme != "?":  # which is also an operator
        return ":x"
    if is_quoted(lexeme) or (lexeme[0] == "#" and lexeme.lstrip("#").isidentifier()):
        return "x"
    if after == "(":
        return "MAX" if lexeme.upper() in ("MIN", "SUM", "AVG") else lexeme
    is_name = after == "." or before.upper() == "AS" or (after.upper() == "AS" and before.upper() in ("FROM", "JOIN"))
    may_be_name = before == "." or (is_name and lexeme.upper() not in RESERVED | {"NULL", "TRUE", "FALSE"})
    return "x" if may_be_name and lexeme.isidentifier() else lexeme


def word_of(lexeme: str, is_name: bool) -> str:
    """Returns the item of one lexeme: a name in lower case, a keyword in capitals, and anything else as it is."""
    if is_literal(lexeme):
        return lexeme
    if is_constant(lexeme):
        return AS_IT_IS * lexeme[0].isalpha() + escaped(lexeme, r"[\s\\]")
    return name_in(lexeme) if is_name or is_quoted(lexeme) else lexeme.upper() if lexeme[0].isalpha() else lexeme
