"""Takes the aliases out of a query, and puts new ones in.

    SELECT T1.name FROM city AS T1 WHERE size > 5        SELECT city.name FROM city WHERE city.size > 5

A sub-query without aliases means the same wherever it is put.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from fairseq_compgen.notations.sql.items import (
    DERIVED,
    Clauses,
    IllFormedError,
    Item,
    Items,
    Shape,
    column_parts,
    flat,
    is_name,
    is_query,
    nest,
    selects,
    source_names,
    source_places,
    unsplit,
)
from fairseq_compgen.notations.sql.style import FIELD, Style, Usage


class Source(NamedTuple):
    """A table or sub-query in a FROM clause."""

    name: str
    """What the query with aliases calls it."""
    token: str
    """What the query without them calls it."""
    fields: Sequence[str] = ()
    """Of a sub-query: the aliases of its result columns."""


class Scope(NamedTuple):
    sources: Sequence[Source]
    fields: Sequence[str]


def _at(items: Items, at: int) -> Item:
    return items[at] if 0 <= at < len(items) else ""


def _named_fields(select: Clauses) -> list[str]:
    results = select.get("SELECT", ())
    return [str(item) for before, item in itertools.pairwise(results) if before == "AS"]


@dataclass
class Remover:
    columns: Container[str]
    """The known ones, which show whose a bare column is where FROM has several tables."""
    is_numbered: Callable[[str], bool]
    """Whether the alias of a result column gives way to a number. One such as `total` is worth keeping."""
    usage: Usage = field(default_factory=Usage)

    def remove(self, shape: Shape) -> Shape:
        if shape[0] == "WITH":  # its result columns are used by name, as those of any table
            self.is_numbered = lambda _: False
        return flat(self._items(nest(shape), (), "WHERE"))

    def _select(self, select: Clauses, outer: tuple[Scope, ...], is_compound: bool) -> Clauses:
        sources, rest = self._sources(select.get("FROM", ()))
        scopes = (Scope(sources, _named_fields(select)), *outer)
        done: Clauses = {}
        for keyword, items in select.items():
            if keyword == "FROM":
                places = source_places(rest)
                hidden = tuple(["TABLE" if at in places else item for at, item in enumerate(rest)])
                tables = (rest[at] if is_name(rest[at]) else self._query(rest[at], outer) for at in places)
                done[keyword] = tuple(
                    [next(tables) if x == "TABLE" else x for x in self._items(hidden, scopes, keyword)]
                )
            elif not keyword or (is_compound and keyword == "ORDER_BY"):
                done[keyword] = self._items(items, (), keyword)
            else:
                done[keyword] = self._items(items, scopes, keyword)
        return done

    def _sources(self, items: Items) -> tuple[list[Source], Items]:
        """Those of a FROM clause, and the clause without its aliases."""
        rest, aliases = list(items), []
        for at in reversed(source_places(items)):
            while _at(tuple(rest), at + 1) == ".":
                rest[at : at + 3] = [f"{rest[at]}:{rest[at + 2]}"]
            after = tuple(rest[at + 1 : at + 3])
            size = 2 if _at(after, 0) == "AS" else int(is_name(_at(after, 0)))
            aliases.append(str(after[size - 1]) if size else "")
            del rest[at + 1 : at + 1 + size]
            table = str(rest[at]) if is_name(rest[at]) else DERIVED
            self.usage.add_source(table, aliases[-1], size == 2, len(source_places(items)))
        kept, sources = tuple(rest), []
        for at, token, alias in zip(source_places(kept), source_names(kept), reversed(aliases), strict=True):
            if isinstance(table_or_query := kept[at], str):
                sources.append(Source(alias or table_or_query.rpartition(":")[2], token))
            else:
                sources.append(Source(alias, token, _named_fields(selects(table_or_query)[0])))
        return sources, kept

    def _query(self, items: Item, outer: tuple[Scope, ...]) -> Items:
        parts = selects(tuple(items))
        return tuple([item for one in parts for item in unsplit(self._select(one, outer, len(parts) > 1))])

    def _items(self, items: Items, scopes: tuple[Scope, ...], clause: str) -> Items:
        if is_query(items):
            return self._query(items, scopes)
        done: list[Item] = []
        at = 0
        while at < len(items):
            item, before, size = items[at], _at(items, at - 1), 1
            if isinstance(item, tuple):
                item = self._items(item, () if before == "USING" else scopes, clause)
            elif not (scopes and is_name(item)) or before == ".":
                pass
            elif _at(items, at + 1) == ".":
                if column := self._qualified(item, str(_at(items, at + 2)), scopes):
                    item, size = column, 3
            elif before == "AS":
                self.usage.aliases[FIELD, item] += 1
                item = self._field(item, scopes[0].fields)
            elif not (isinstance(before, tuple) or is_name(before)):  # or it is an alias without AS
                item = self._bare(item, scopes[0], clause)
            done.append(item)
            at += size
        return tuple(done)

    def _field(self, name: str, fields: Sequence[str]) -> str:
        numbered = [one for one in fields if self.is_numbered(one)]
        return f"@{numbered.index(name) + 1}" if name in numbered else name

    def _qualified(self, qualifier: str, name: str, scopes: tuple[Scope, ...]) -> str:
        for level, scope in enumerate(scopes):
            for source in scope.sources:
                if source.name == qualifier:
                    self.usage.votes["qualified", True] += (
                        len(scope.sources) == 1 and not level and source.token != DERIVED
                    )
                    return f"{'^' * level}{source.token}.{self._field(name, source.fields)}"
        return ""

    def _bare(self, name: str, scope: Scope, clause: str) -> str:
        if name in scope.fields and clause in ("GROUP_BY", "HAVING", "ORDER_BY"):
            return self._field(name, scope.fields)
        owners = scope.sources
        self.usage.votes["qualified", False] += len(owners) == 1 and owners[0].token != DERIVED
        if len(owners) > 1:
            owners = [
                one for one in owners if name in one.fields or f"{one.token.split('#')[0]}.{name}" in self.columns
            ]
        return f"{owners[0].token}.{self._field(name, owners[0].fields)}" if len(owners) == 1 else name


_NEW = "\t"
"""Starts an alias that is still to be named. They are numbered last, in the order of their definitions."""


class Restorer:
    def __init__(self, shape: Shape, style: Style) -> None:
        self._shape, self._style = shape, style
        self._kinds: dict[str, str] = {}
        outer = {parts[2] for item in shape if (parts := column_parts(item)) and parts[0]}
        self._shadowed = {table for table in outer if shape.count(table) > 1}

    def restore(self) -> Shape:
        """The lexemes, in which an alias is already spelled and stands after a space."""
        shape = flat(self._items(nest(self._shape), ()))
        counts: Counter[str] = Counter()
        names: dict[str, str] = {}
        taken = {item for item in shape if is_name(item)}
        for item, after in zip(shape, (*shape[1:], ""), strict=True):
            if item in self._kinds and after != "." and item not in names:
                names[item] = self._style.alias(self._kinds[item], counts, taken)
        return tuple([f" {names[item]}" if item in names else item for item in shape])

    def _new(self, kind: str) -> str:
        self._kinds[alias := f"{_NEW}{len(self._kinds)}"] = kind
        return alias

    def _query(self, items: Items, outer: tuple[Scope, ...]) -> tuple[Items, Sequence[str]]:
        """Also the aliases of its numbered result columns."""
        parts = [self._select(select, outer) for select in selects(items)]
        return tuple([item for select, _ in parts for item in unsplit(select)]), parts[0][1]

    def _select(self, select: Clauses, outer: tuple[Scope, ...]) -> tuple[Clauses, Sequence[str]]:
        items = select.get("FROM", ())
        tokens, sources, written = source_names(items), [], {}
        for at, token in zip(source_places(items), tokens, strict=True):
            table, fields = items[at], ()
            if isinstance(table, tuple):
                table, fields = self._query(table, outer)  # type: ignore[assignment]
            kind = token.split("#")[0]
            is_needed = kind in self._shadowed or f"{kind}#2" in tokens
            if is_needed or self._style.has_alias(kind, len(tokens)):
                sources.append(Source(self._new(kind), token, fields))
                written[at] = (table, *(("AS",) if self._style.writes("as") else ()), sources[-1].name)
            else:
                sources.append(Source(kind, token, fields))
                written[at] = (table,)
        own = [self._new(FIELD) for name in _named_fields(select) if name[0] == "@"]
        scopes = (Scope(sources, own), *outer)
        done = {
            keyword: self._items(inside, scopes if keyword else ())
            for keyword, inside in select.items()
            if keyword != "FROM"
        }
        if "FROM" in select:
            parts = (written.get(at) or self._items((item,), scopes) for at, item in enumerate(items))
            done["FROM"] = tuple([item for part in parts for item in part])
        return done, own

    def _items(self, items: Items, scopes: tuple[Scope, ...]) -> Items:
        if is_query(items):
            return self._query(items, scopes)[0]
        done: list[Item] = []
        for item in items:
            if isinstance(item, tuple):
                done.append(self._items(item, scopes))
            elif parts := column_parts(item):
                done += self._column(parts[0], parts[1], parts[3], scopes)
            else:
                done.append(_numbered(item, scopes[0].fields if scopes else ()))
        return tuple(done)

    def _column(self, level: int, token: str, name: str, scopes: tuple[Scope, ...]) -> Shape:
        sources = scopes[level].sources if level < len(scopes) else ()
        for source in sources:
            if source.token == token:
                name = _numbered(name, source.fields)
                is_plain = len(sources) == 1 and not (
                    level or token == DERIVED or name == "*" or self._style.writes("qualified")
                )
                return (name,) if is_plain or source.name == DERIVED else (source.name, ".", name)
        raise IllFormedError


def _numbered(item: str, fields: Sequence[str]) -> str:
    if item[0] != "@" or not item[1:].isdecimal():
        return item
    if not 0 < int(item[1:]) <= len(fields):
        raise IllFormedError
    return fields[int(item[1:]) - 1]
