"""A program as its types see it: symbols with their arguments, whatever the notation's brackets and commas."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.terms import Kind, Term, parse_terms

CONSTANT = -1
"""The arity of a symbol that stands without brackets."""

_NUMBER = re.compile(r"[-+]?\.?\d[\d.,:]*")
_VARIABLE = re.compile(r"[$?]\w+")


class Expression(NamedTuple):
    symbol: str
    """A function, a constant or a quoted text. It is empty for a list or for terms side by side, which have no type."""
    arity: int = CONSTANT
    arguments: tuple[Expression, ...] = ()
    key: str = ""

    def walk(self) -> list[Expression]:
        """Parents first."""
        found = [self]
        for one in found:
            found += one.arguments
        return found

    @property
    def literal(self) -> str:
        """The spelling of a constant or of a call of constants, such as `string(height)`. Empty for anything deeper."""
        is_deep = any(one.arguments for one in self.arguments)
        return "" if is_deep else " ".join([self.symbol, *[one.symbol for one in self.arguments]])


def read_expression(tokens: Words, s_expressions: bool | None = None) -> Expression | None:
    """None if the tokens do not parse. All numbers are read as one constant, and so are all variables."""

    def read(term: Term, key: str = "") -> Expression:
        if term.kind is Kind.WORD:
            return Expression(_constant(tokens[term.head]), CONSTANT, (), key)
        if term.kind is Kind.CALL:
            return Expression(tokens[term.head], len(term.parts), tuple(map(read, term.parts)), key)
        if term.kind is Kind.LABELLED and term.parts:
            return read(term.parts[0], tokens[term.head])
        if term.parts and term.parts[0].kind is Kind.TEXT:
            return Expression(" ".join(tokens[term.start : term.stop]), CONSTANT, (), key)
        return Expression("", CONSTANT, tuple([read(part) for part in term.parts if part.kind is not Kind.WORD]), key)

    top = parse_terms(tokens, s_expressions)
    return top and read(top)


@functools.lru_cache(50_000)
def _constant(token: str) -> str:
    return "0" if _NUMBER.fullmatch(token) else "$" if _VARIABLE.fullmatch(token) else token
