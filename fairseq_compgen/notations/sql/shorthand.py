"""Leaves out of a query what can be written back, so that a model has less to learn.

FROM city , state                                    nothing, if the columns name just those tables
city.state = state.name                              city.state=state.name
x = ( SELECT MAX ( x ) FROM t WHERE c ) AND c        ARGMAX x AND c
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

from fairseq_compgen.core.pairs import MAX_WORDS
from fairseq_compgen.notations.sql.clauses import Clauses, conjuncts, items_of, own_items, select_at
from fairseq_compgen.notations.sql.items import IllFormedError, Shape, column_of, column_parts

EXTREMES = {"ARGMAX": "MAX", "ARGMIN": "MIN"}

_STARTS = ("WHERE", "ON", "AND", "OR", "(")
_ARITHMETIC = ("+", "-", "*", "/", "%", "||")


def shortened(shape: Shape) -> Shape:
    long = _each_select(_each_select(shape, _with_extreme), _without_from)
    short: list[str] = []
    for item, after in zip(long, (*long[1:], ""), strict=True):
        is_join = len(short) > 2 and short[-1] == "=" and short[-3] in _STARTS and after not in _ARITHMETIC
        if is_join and column_of(item) and column_of(short[-2]):
            short[-2:] = [f"{short[-2]}={item}"]
        else:
            short.append(item)
    return tuple(short)


def join_of(item: str) -> tuple[str, str] | None:
    left, _, right = item.partition("=")
    return (left, right) if column_of(left) and column_of(right) else None


@functools.lru_cache(10_000)
def expanded(shape: Shape) -> Shape:
    return _each_select(with_tables(shape), _without_extreme)


def with_tables(shape: Shape) -> Shape:
    long = tuple([part for item in shape for part in (item.partition("=") if join_of(item) else (item,))])
    return _each_select(long, _with_from)


def _each_select(shape: Shape, change: Callable[[Clauses], Clauses]) -> Shape:
    """Changes every SELECT, the inner ones first."""
    for start in reversed([at for at, item in enumerate(shape) if item == "SELECT"]):
        select = select_at(shape, start)
        shape = (*shape[:start], *items_of(change(select.clauses)), *shape[select.stop :])
    return shape


def _joined(parts: Sequence[Shape], separator: str) -> Shape:
    return tuple([item for part in parts for item in (separator, *part)][1:])


def _implied_from(select: Clauses) -> Shape:
    rest = (item for keyword, items in select.items() if keyword != "FROM" for item in own_items(items))
    tables = {parts[2] for item in rest if (parts := column_parts(item)) and not parts[0]}
    return _joined([(table,) for table in sorted(tables)], ",")


def _without_from(select: Clauses) -> Clauses:
    is_implied = select.get("FROM") == _implied_from(select)
    return {keyword: inside for keyword, inside in select.items() if keyword != "FROM" or not is_implied}


def _with_from(select: Clauses) -> Clauses:
    return select if "FROM" in select or not (tables := _implied_from(select)) else {**select, "FROM": tables}


def _extreme(function: str, column: str, select: Clauses, others: list[Shape]) -> Shape:
    inner: Clauses = {"SELECT": (function, "(", column, ")"), "FROM": select.get("FROM", ())}
    return (column, "=", "(", *items_of({**inner, "WHERE": _joined(others, "AND")} if others else inner), ")")


def _with_extreme(select: Clauses) -> Clauses:
    parts = conjuncts(select.get("WHERE", ()))
    for at, part in enumerate(parts):
        for short, function in EXTREMES.items():
            if function in part and part == _extreme(function, part[0], select, parts[:at] + parts[at + 1 :]):
                return {**select, "WHERE": _joined([*parts[:at], (short, part[0]), *parts[at + 1 :]], "AND")}
    return select


def _without_extreme(select: Clauses) -> Clauses:
    parts = conjuncts(select.get("WHERE", ()))
    for at, part in enumerate(parts):
        if len(part) == 2 and part[0] in EXTREMES:
            parts[at] = _extreme(EXTREMES[part[0]], part[1], select, parts[:at] + parts[at + 1 :])
            select = {**select, "WHERE": _joined(parts, "AND")}
            if len(select["WHERE"]) > MAX_WORDS:  # each level doubles
                raise IllFormedError
            break
    if any(item in EXTREMES for items in select.values() for item in items):
        raise IllFormedError
    return select
