"""The items that a query is made of, and the brackets and clauses that they form.

    SELECT  GROUP_BY  COUNT     a keyword or function, in capitals
    city                        a name, in lower case
    city.name                   a column. `city#2.name` is of the second city in FROM, `^city.name` of an outer query
    @.name  @1                  a column of a sub-query in FROM; the first result column that has an alias
    "0  #1                      a string and a number, numbered so that equal literals have equal items

A *shape* is a query's items. Queries that differ only in their literals share one, and the work done on it.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from typing import TypeAlias

Shape = tuple[str, ...]
Item: TypeAlias = "str | tuple[Item, ...]"
"""A tuple is a bracket."""
Items = tuple[Item, ...]
Clauses = dict[str, Items]
"""One SELECT, by keyword. Under "" is what stands before it, such as UNION."""

CLAUSES = ("SELECT", "FROM", "WHERE", "GROUP_BY", "HAVING", "ORDER_BY", "LIMIT")
SET_OPERATORS = frozenset({"UNION", "UNION_ALL", "INTERSECT", "EXCEPT"})
EQUALITIES = frozenset({"=", "==", "<>", "!=", "IN", "NOT_IN"})
ORDERINGS = frozenset({"<", ">", "<=", ">=", "BETWEEN", "NOT_BETWEEN"})
PATTERNS = frozenset({"LIKE", "NOT_LIKE", "ILIKE", "GLOB"})
COMPARISONS = EQUALITIES | ORDERINGS | PATTERNS
AGGREGATES = frozenset({"COUNT", "SUM", "AVG", "MIN", "MAX"})

DERIVED = "@"
"""The name of every sub-query in FROM."""

MAX_NESTING = 30
"""Of brackets. sqlglot runs out of Python's stack at about 45."""

CACHED = 100_000

_NAME = r"(?:[^\W\dA-Z]|\\u[0-9a-f]{4})(?:[^\WA-Z]|\\u[0-9a-f]{4}|:)*"
_IS_NAME = re.compile(_NAME)
_COLUMN = re.compile(rf"(\^*)(({_NAME}|@)(?:#\d+)?)\.({_NAME}|\*|@\d+)")


class IllFormedError(ValueError):
    """The items are no query."""


def name_of(text: str) -> str:
    """`Order Date` is `order\\u0020date`, which is one token and has no capital."""
    return re.sub(r"^\d|\W", lambda found: f"\\u{ord(found[0]):04x}", text.lower())


def text_of(name: str) -> str:
    return re.sub(r"\\u([0-9a-f]{4})", lambda found: chr(int(found[1], 16)), name)


def is_name(item: Item) -> bool:
    return isinstance(item, str) and bool(_IS_NAME.fullmatch(item))


def is_literal(item: Item) -> bool:
    return isinstance(item, str) and item[:1] in ('"', "#") and item[1:].isdecimal()


@functools.lru_cache(CACHED)
def column_parts(item: str) -> tuple[int, str, str, str] | None:
    """`^city#2.name` is (1, "city#2", "city", "name"). The number says how many queries out its table stands."""
    found = _COLUMN.fullmatch(item)
    return (len(found[1]), found[2], found[3], found[4]) if found else None


def column_of(item: Item) -> str:
    """`city.name` for `^city#2.name`, and "" for what is no column."""
    parts = column_parts(item) if isinstance(item, str) else None
    return f"{parts[2]}.{parts[3]}" if parts else ""


def nest(shape: Iterable[str]) -> Items:
    levels: list[list[Item]] = [[]]
    for item in shape:
        if item == "(":
            levels.append([])
        elif item != ")":
            levels[-1].append(item)
        elif len(levels) == 1:
            raise IllFormedError
        else:
            inside = tuple(levels.pop())
            levels[-1].append(inside)
        if len(levels) - 1 > MAX_NESTING:
            raise IllFormedError
    if len(levels) > 1:
        raise IllFormedError
    return tuple(levels[0])


def flat(items: Items) -> Shape:
    shape: list[str] = []
    for item in items:
        if isinstance(item, str):
            shape.append(item)
        else:
            shape += ("(", *flat(item), ")")
    return tuple(shape)


def is_query(item: Item) -> bool:
    return isinstance(item, tuple) and "SELECT" in item


def selects(items: Items) -> list[Clauses]:
    """The SELECTs that stand side by side. Items without one, such as a function's arguments, are all under ""."""
    clause: list[Item] = []
    found = [{"": clause}]
    for item in items:
        if isinstance(item, str) and item in SET_OPERATORS:
            clause = [item]
            found.append({"": clause})
        elif item == "SELECT" or (item in CLAUSES and "SELECT" in found[-1]):
            if item in found[-1]:
                raise IllFormedError
            clause = found[-1][str(item)] = []
        else:
            clause.append(item)
    return [{keyword: tuple(inside) for keyword, inside in select.items()} for select in found]


def unsplit(select: Clauses) -> Items:
    return (*select[""], *(item for keyword in CLAUSES if keyword in select for item in (keyword, *select[keyword])))


def rewritten(items: Items, change: Callable[[Clauses], Clauses]) -> Items:
    """With every SELECT changed, the inner ones first."""
    items = tuple([item if isinstance(item, str) else rewritten(item, change) for item in items])
    if "SELECT" not in items:
        return items
    return tuple([item for one in selects(items) for item in unsplit(change(one) if "SELECT" in one else one)])


def all_selects(items: Items) -> Iterator[Clauses]:
    if "SELECT" in items:
        yield from (select for select in selects(items) if "SELECT" in select)
    for item in items:
        if isinstance(item, tuple):
            yield from all_selects(item)


def own_items(items: Items) -> Iterator[str]:
    """Those that are not in a sub-query."""
    for item in items:
        if isinstance(item, str):
            yield item
        elif not is_query(item):
            yield from own_items(item)


def split(items: Items, separators: Container[Item]) -> list[Items]:
    """The AND of a BETWEEN separates nothing, nor does anything between CASE and END."""
    parts: list[list[Item]] = [[]]
    cases, in_between = 0, False
    for item in items:
        cases += (item == "CASE") - (item == "END")
        if item in separators and not cases and not (in_between and item == "AND"):
            parts.append([])
        else:
            parts[-1].append(item)
        in_between = item in ("BETWEEN", "NOT_BETWEEN") or (in_between and item != "AND")
    return [tuple(part) for part in parts]


def conjuncts(condition: Items) -> list[Items]:
    return split(condition, ("AND",)) if len(split(condition, ("OR", "XOR"))) == 1 else [condition]


def joined(parts: Sequence[Items], separator: str) -> Items:
    return tuple([item for part in parts for item in (separator, *part)][1:])


def is_join(item: Item) -> bool:
    return isinstance(item, str) and (item == "JOIN" or item.endswith("_JOIN"))


def source_places(sources: Items) -> list[int]:
    """Where a table or a sub-query stands in a FROM clause."""
    return [
        at
        for at, item in enumerate(sources)
        if (not at or sources[at - 1] == "," or is_join(sources[at - 1])) and (is_name(item) or is_query(item))
    ]


def source_names(sources: Items) -> list[str]:
    """What columns call each of those: `city`, `city#2`, `@`."""
    tables = [item if isinstance(item := sources[at], str) else DERIVED for at in source_places(sources)]
    repeats = [tables[: at + 1].count(table) for at, table in enumerate(tables)]
    return [table if times == 1 else f"{table}#{times}" for table, times in zip(tables, repeats, strict=True)]
