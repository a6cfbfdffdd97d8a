"""Gives strings and numbers their tokens, and finds what each is compared with and where a sentence has it.

A string is cut as a sentence is, so that it can be copied. Its wildcards go with the quotes: `"% New York %"`.
"""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from fairseq_compgen.core.copies import splits_name
from fairseq_compgen.core.pairs import Words, occurrences
from fairseq_compgen.core.text import bare, cut_text, text_of, touch
from fairseq_compgen.notations.copying import plain_number
from fairseq_compgen.notations.sql.items import (
    CACHED,
    COMPARISONS,
    RESERVED,
    IllFormedError,
    Shape,
    column_of,
    is_literal,
    is_name,
)
from fairseq_compgen.notations.sql.lexemes import is_number
from fairseq_compgen.notations.sql.shorthand import expanded

_SPACE = "·"
_STRING = re.compile(r"([% ]*)(.*?)([% ]*)", re.S)
OPENING = re.compile(f'"[%{_SPACE}]*')
CLOSING = re.compile(f'[%{_SPACE}]*"')


class Literal(NamedTuple):
    value: Words
    opening: str = ""
    closing: str = ""
    """A number has neither."""

    @classmethod
    def of(cls, text: str, is_string: bool) -> Literal:
        if not is_string:
            return cls((text,))
        found = _STRING.fullmatch(text)
        assert found
        before, after = (found[side].replace(" ", _SPACE) for side in (1, 3))
        return cls(cut_text(found[2]), f'"{before}', f'{after}"')

    @property
    def tokens(self) -> Words:
        return (self.opening, *self.value, self.closing) if self.opening else self.value

    @property
    def core(self) -> str:
        """Its text without wildcards. A number is without the commas that a sentence may give it."""
        return text_of(self.value) if self.opening else plain_number(self.value[0])

    def around(self, core: str) -> str:
        return self.opening[1:].replace(_SPACE, " ") + core + self.closing[:-1].replace(_SPACE, " ")


class Query(NamedTuple):
    shape: Shape
    literals: tuple[Literal, ...]

    @classmethod
    def of(cls, tokens: Words) -> Query:
        shape: list[str] = []
        numbers: dict[Literal, int] = {}
        rest = iter(tokens)
        for token in rest:
            if token[0] == '"' and OPENING.fullmatch(token):
                value = []
                while (closing := next(rest, ""))[-1:] != '"' or not CLOSING.fullmatch(closing):
                    if not closing:
                        raise IllFormedError
                    value.append(closing)
                shape.append(f'"{numbers.setdefault(Literal(tuple(value), token, closing), len(numbers))}')
            elif token[-1].isdecimal() and is_number(plain_number(token)):
                shape.append(f"#{numbers.setdefault(Literal((token,)), len(numbers))}")
            elif token[0] in "\"'" or is_literal(token):
                raise IllFormedError
            else:
                shape.append(token)
        return cls(tuple(shape), tuple(numbers))

    @property
    def names(self) -> set[str]:
        """Its tables, columns and strings, which belong to one database."""
        named = {column_of(item) or item for item in expanded(self.shape) if is_name(item) or column_of(item)}
        return named | {f"'{one.core.casefold()}" for one in self.literals if one.opening}

    def literal(self, at: int) -> Literal:
        return self.literals[int(self.shape[at][1:])]

    def tokens(self, start: int = 0, stop: int | None = None) -> Words:
        parts = (self.literals[int(x[1:])].tokens if is_literal(x) else (x,) for x in self.shape[start:stop])
        return tuple([token for part in parts for token in part])


class Use(NamedTuple):
    """A use is one occurrence of a literal."""

    at: int
    role: str
    """What it is compared with: `city.size`, `SUM:city.size`, `LIMIT`, or "" for nothing."""
    operator: str


@functools.lru_cache(CACHED)
def uses(shape: Shape) -> tuple[Use, ...]:
    return tuple([_use(shape, at) for at, item in enumerate(shape) if is_literal(item)])


@functools.lru_cache(CACHED)
def roles(shape: Shape) -> tuple[str, ...]:
    """Returns the role that each literal has where it first stands."""
    first = {int(shape[use.at][1:]): use.role for use in reversed(uses(shape))}
    return tuple([first.get(number, "") for number in range(max(first, default=-1) + 1)])


def _use(shape: Shape, at: int) -> Use:
    if shape[at - 1] == "LIMIT":
        return Use(at, "LIMIT", "=")
    start = at - 1
    while start > 1 and (is_literal(shape[start]) or shape[start] in ("(", ",", "+", "-", "LOWER", "UPPER")):
        start -= 1
    if start > 2 and shape[start] == "AND" and shape[start - 2].endswith("BETWEEN"):
        start -= 2
    if start > 0 and shape[start] in COMPARISONS:
        return Use(at, _role(shape, start - 1), shape[start])
    if at + 2 < len(shape) and shape[at + 1] in COMPARISONS:
        return Use(at, column_of(shape[at + 2]), shape[at + 1])
    return Use(at, "", "")


def _role(shape: Shape, last: int) -> str:
    if shape[last] != ")":
        return column_of(shape[last]) or (shape[last] if is_name(shape[last]) else "")
    start, depth = last, 1
    while depth and start:
        start -= 1
        depth += (shape[start] == ")") - (shape[start] == "(")
    column = next(filter(None, map(column_of, shape[start:last])), "")
    function = shape[start - 1]
    if function in ("LOWER", "UPPER", "TRIM"):
        return column
    if function in RESERVED or not function[0].isalpha():
        return ""
    return function if function == "COUNT" else f"{function}:{column}"


def folded(tokens: Words) -> Words:
    return tuple([_folded(token) for token in tokens])


@functools.lru_cache(CACHED)
def _folded(token: str) -> str:
    return plain_number(bare(token).casefold())


def mentions(value: Words, source: Words) -> list[int]:
    """Finds a value in a sentence, in any case. `2` is in `2km` but not in `R2`, and the letter `A` is not `a`."""
    if not value:
        return []
    found = []
    for start in occurrences(folded(value), folded(source)):
        stop = start + len(value)
        is_tail = start and _is_glued(source[start - 1], source[start])
        is_head = stop < len(source) and _is_glued(source[stop - 1], source[stop]) and not value[-1][-1].isdecimal()
        is_other_letter = len(value) == len(value[0]) == 1 and source[start] != value[0]
        if not (is_tail or is_head or is_other_letter or splits_name(source, stop)):
            found.append(start)
    return found


def _is_glued(left: str, right: str) -> bool:
    return touch(left, right) and (text := bare(left)[-1:] + bare(right)[:1]).isalnum() and text.isascii()
