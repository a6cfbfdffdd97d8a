"""Exchanges the literals of a query for the words that say them: `LIMIT 3` and `LIMIT " three "`."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.notations.sql.items import IllFormedError, is_literal
from fairseq_compgen.notations.sql.literals import Literal, Query, roles
from fairseq_compgen.values.roles import Leaf, Roles, is_mark

QUOTE = '"'


def leaves(query: Query) -> list[Leaf]:
    """A value for each literal. A pattern such as `'2021%'` has no role, as it is never read."""
    return [
        Leaf(role if one.opening + one.closing in ("", 2 * QUOTE) else "", one.core, bool(one.opening))
        for one, role in zip(query.literals, roles(query.shape), strict=True)
    ]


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
