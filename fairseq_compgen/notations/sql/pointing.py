"""Exchanges the literals of a query for the words that say them: `LIMIT 3` and `LIMIT " three "`."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.notations.sql.items import CACHED, RESERVED, IllFormedError, Shape, is_literal, words_in
from fairseq_compgen.notations.sql.literals import Literal, Query, roles, uses
from fairseq_compgen.values.languages import UNITS
from fairseq_compgen.values.roles import Leaf, Roles, is_mark

QUOTE = '"'

_TAKE_A_VALUE = ("OFFSET", "INTERVAL", "TOP", "FIRST", "NEXT")


def leaves(query: Query) -> list[Leaf]:
    """A value for each literal. A pattern such as `'2021%'` has no role, as it is never read."""
    return [
        Leaf(role if one.opening + one.closing in ("", 2 * QUOTE) else "", one.core, bool(one.opening))
        for one, role in zip(query.literals, _roles(query.shape), strict=True)
    ]


@functools.lru_cache(CACHED)
def _roles(shape: Shape) -> list[str]:
    first = {int(shape[use.at][1:]): use.at for use in reversed(uses(shape))}
    return [role or (_place(shape, first[at]) if at in first else "") for at, role in enumerate(roles(shape))]


def _place(shape: Shape, at: int) -> str:
    """Names the role of a literal that is compared with nothing: `OFFSET`, `INTERVAL day`, `DATE(2)`, or "".

    `DATE(2)` is the second argument of DATE. A unit that stands beside the literal is a part of its role.
    """
    if shape[at - 1] in _TAKE_A_VALUE:
        return shape[at - 1] + _unit(shape[at + 1 : at + 2])
    if shape[at - 3 : at : 2] == ("LIMIT", ","):
        return "LIMIT"
    depth, number = 0, 1
    for start in reversed(range(1, at)):
        depth += (shape[start] == ")") - (shape[start] == "(")
        number += not depth and shape[start] == ","
        if depth < 0:
            function = shape[start - 1]
            is_argument = shape[at - 1] in ("(", ",") and function.isupper() and words_in(function)[-1] not in RESERVED
            return f"{function}({number}){_unit(shape[start + 1 : start + 2])}" if is_argument else ""
    return ""


def _unit(items: Shape) -> str:
    """sqlglot may take the `day` of `DATEADD(day, …)` for a column, whose item then has a table."""
    word = "".join(items).rpartition(".")[2].lower().removesuffix("s")
    return f" {word}" if f"{word}s" in UNITS else ""


def pointed(query: Query, source: Words, read: Roles) -> Query:
    """Leaves the query as it is if two literals would become one."""
    literals = [
        Literal(source[found.start : found.stop] + found.marks, QUOTE, QUOTE) if found else one
        for one, found in zip(query.literals, read.pointed(leaves(query), source), strict=True)
    ]
    return _with(query, literals) if len(set(literals)) == len(literals) else query


def resolved(query: Query, source: Words, read: Roles) -> Query:
    """The inverse of `pointed`. Raises IllFormedError if some words give no value."""
    literals = []
    for one, (role, _, is_text) in zip(query.literals, leaves(query), strict=True):
        if is_text and role in read:
            if (leaf := read.read(role, one.value, source)) is None:
                raise IllFormedError
            one = Literal.of(leaf.text, leaf.is_text)
        if any(map(is_mark, one.value)):
            raise IllFormedError
        literals.append(one)
    return Query.of(_with(query, literals).tokens())  # equal literals are one


def _with(query: Query, literals: Sequence[Literal]) -> Query:
    def item(old: str) -> str:
        return (QUOTE if literals[int(old[1:])].opening else "#") + old[1:] if is_literal(old) else old

    return Query(tuple(map(item, query.shape)), tuple(literals))
