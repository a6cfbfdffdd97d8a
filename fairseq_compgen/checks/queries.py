"""Rejects a SQL query that obeys the schema, but that nobody would ask or that mixes two databases."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterator

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.sql.clauses import all_selects, conjuncts
from fairseq_compgen.notations.sql.items import CACHED, Shape, column_of, is_literal
from fairseq_compgen.notations.sql.literals import Query, folded, uses
from fairseq_compgen.spans.bank import SpanBank


def sense(bank: SpanBank) -> Callable[[Pair, Pair], bool] | None:
    """A query makes no sense if it repeats a part, has an empty range, or asks for a `total age` or `average date`."""
    if not isinstance(sql := bank.form, Sql):
        return None
    shapes = {query.shape for one in bank.examples if (query := sql.query(one.target))}
    sums = {one for shape in shapes for one in _sums(shape)}
    numbers = [use.role for shape in shapes for use in uses(shape) if shape[use.at][0] == "#"]
    sums |= {("AVG", column) for column in (*numbers, *(column for _, column in sums))}

    @functools.lru_cache(CACHED)
    def is_sound(shape: Shape) -> bool:
        return shape in shapes or (sums.issuperset(_sums(shape)) and not _is_idle(shape))

    return lambda made, _: not (query := sql.query(made.target)) or (is_sound(query.shape) and not _is_void(query))


def database(bank: SpanBank) -> Callable[[Pair, Pair], bool] | None:
    """One database must have all the names of a query, although two may each have a table `singer`."""
    if not (isinstance(sql := bank.form, Sql) and (each := list(map(set, sql.schema.databases)))):
        return None
    known = set[str]().union(*each)
    return lambda made, _: not (query := sql.query(made.target)) or any(map((query.names & known).issubset, each))


def _sums(shape: Shape) -> Iterator[tuple[str, str]]:
    calls = (shape[at : at + 3] for at, item in enumerate(shape) if item in ("SUM", "AVG"))
    return ((call[0], column) for call in calls if (column := column_of(call[-1])))


def _is_idle(shape: Shape) -> bool:
    """Says whether a SELECT has a part twice, asks for the value that it is given, or for more than the maximum."""
    for select in all_selects(shape):
        results = () if "(" in select.results or "CASE" in select.results else select.results
        conditions, columns = conjuncts(select.clauses.get("WHERE", ())), list(filter(column_of, results))
        is_given = any(one[:-1] == (*results, "=") and is_literal(one[-1]) for one in conditions)
        if is_given or any(len(set(parts)) < len(parts) for parts in (conditions, columns)):
            return True
    return any(
        shape[at : at + 8] == (sign, "(", "SELECT", function, "(", shape[at - 1], ")", ")")
        for at in range(len(shape))
        for sign, function in ((">", "MAX"), ("<", "MIN"))
    )


def _is_void(query: Query) -> bool:
    """Finds `BETWEEN 9 AND 3`, `age > 9 AND age < 3` and `IN (3, 9, 3)`."""
    shape, listed = query.shape, set[Words]()
    for one, other in itertools.pairwise(uses(shape)):
        low, high, between = query.literal(one.at), query.literal(other.at), shape[one.at + 1 : other.at]
        listed = listed | {folded(low.value)} if between == (",",) and one.operator.endswith("IN") else set()
        is_again = between[:-1] == ("AND", *shape[one.at - len(between) + 1 : one.at - 1])  # the `AND age`
        signs = (one.operator.rstrip("="), other.operator.rstrip("=")) if is_again else ()
        is_range = set(signs) == {"<", ">"} or (shape[one.at - 1].endswith("BETWEEN") and between == ("AND",))
        is_twice, (low, high) = folded(high.value) in listed, (high, low) if signs == ("<", ">") else (low, high)
        is_falling = low.core >= high.core if low.opening or high.opening else float(low.core) >= float(high.core)
        if is_twice or (is_range and is_falling and shape[other.at + 1 : other.at + 2] != ("+",)):
            return True
    return False
