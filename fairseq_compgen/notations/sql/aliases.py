"""Reads a query as items without aliases, so that a sub-query means the same wherever it is put.

SELECT T1.name FROM city AS T1 WHERE size > 5        SELECT city.name FROM city WHERE city.size > 5
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple

from fairseq_compgen.notations.sql.items import (
    DERIVED,
    IllFormedError,
    Shape,
    column_parts,
    is_name,
    with_whole_keywords,
    words_in,
)
from fairseq_compgen.notations.sql.lexemes import syntax_in, word_of
from fairseq_compgen.notations.sql.syntax import Column, Scope, Source

TABLE, COLUMN, FIELD = "table", "column", "@field"
"""The kinds of part. A field is the alias of a result column, and a sub-query in FROM is a table."""


class Part(NamedTuple):
    """One item, with the places of the lexemes that it stands for."""

    item: str
    places: range
    kind: str = ""
    alias: str = ""
    """The lexeme that names a table or a field, or that qualifies a column."""
    is_joined: bool = False
    """Whether its FROM has several tables."""


class Table(NamedTuple):
    name: str
    """`city`, `shop:sales` for `shop.sales`, or DERIVED."""
    token: str
    """What the items of its columns call it: `city`, `city#2`."""
    source: Source


def tables_in(words: Sequence[str], scope: Scope) -> list[Table]:
    tables: list[Table] = []
    for source in scope.sources:
        name = DERIVED if words[source.places[0]] == "(" else ":".join(words[at] for at in source.places[::2])
        times = 1 + sum(table.name == name for table in tables)
        if name == DERIVED or is_name(name):
            tables.append(Table(name, name if times == 1 else f"{name}#{times}", source))
    return tables


def owner(name: str, tables: list[Table], words: Sequence[str], columns: Container[str]) -> Table | None:
    """Finds the table of a column without a qualifier. In a join, only one may be known to have it."""
    if len(tables) > 1:
        tables = [t for t in tables if f"{t.name}.{name}" in columns or name in (words[at] for at in t.source.fields)]
    return tables[0] if len(tables) == 1 else None


class Reader:
    """Reads a query's parts. `is_numbered` says which fields become `@1`, `@2`: `c1` does, and `total` does not."""

    def __init__(self, lexemes: Shape, columns: Container[str], is_numbered: Callable[[str], bool]) -> None:
        if not (syntax := syntax_in(lexemes)):
            raise IllFormedError
        self._lexemes, self._syntax, self._columns = lexemes, syntax, columns
        self._words = [word_of(lexeme, at in syntax.names) for at, lexeme in enumerate(lexemes)]
        self._tables = {start: tables_in(self._words, scope) for start, scope in syntax.scopes.items()}
        # The result columns of a WITH are used by name, as those of any table.
        self._is_numbered = is_numbered if self._words[0] != "WITH" else lambda _: False

    def parts(self) -> list[Part]:
        """Returns them in order, without a final semicolon."""
        special = {part.places.start: part for start in self._tables for part in self._definitions(start)}
        for at, column in self._syntax.columns.items():
            if column.scope is not None and is_name(self._words[at]) and (part := self._column(at, column)):
                special[at] = part._replace(is_joined=len(self._tables[column.scope]) > 1)
        parts: list[Part] = []
        at = 0
        for item in with_whole_keywords(self._words):
            places = range(at, at := at + len(words_in(item)))
            if item != ";" and not (parts and places.start < parts[-1].places.stop):
                parts.append(special.get(places.start) or Part(item, places))
        aliases = {self._words[part.places[-1]] for part in parts if part.kind == TABLE and part.alias}
        if any(one.item in aliases and after.item == "." for one, after in itertools.pairwise(parts)):
            raise IllFormedError  # the alias is used in a way that sqlglot does not take for a column
        return parts

    def _definitions(self, start: int) -> list[Part]:
        """The alias of a sub-query goes with its closing bracket."""
        fields, tables = self._syntax.scopes[start].fields, self._tables[start]
        parts = [
            Part(self._field(self._words[at], fields), range(at, at + 1), FIELD, self._lexemes[at]) for at in fields
        ]
        for name, _, (places, alias, _) in tables:
            item, first = (")", places[-1]) if name == DERIVED else (name, places[0])
            last, text = (places[-1], "") if alias is None else (alias, self._lexemes[alias])
            parts.append(Part(item, range(first, last + 1), TABLE, text, len(tables) > 1))
        return parts

    def _field(self, name: str, fields: Sequence[int]) -> str:
        numbered = [self._words[at] for at in fields if self._is_numbered(self._words[at])]
        return f"@{numbered.index(name) + 1}" if name in numbered else name

    def _column(self, at: int, column: Column) -> Part | None:
        assert column.scope is not None
        words, scope = self._words, self._syntax.scopes[column.scope]
        if not column.is_qualified:
            if column.sees_fields and words[at] in (words[field] for field in scope.fields):
                return Part(self._field(words[at], scope.fields), range(at, at + 1))
            table = owner(words[at], self._tables[column.scope], words, self._columns)
            item = f"{table.token}.{self._field(words[at], table.source.fields)}" if table else words[at]
            return Part(item, range(at, at + 1), COLUMN)
        for level, start in enumerate(scope.visible):
            for _, token, (places, alias, fields) in self._tables[start]:
                if words[at] == words[places[-1] if alias is None else alias]:
                    item = f"{'^' * level}{token}.{self._field(words[at + 2], fields)}"
                    return Part(item, range(at, at + 3), COLUMN, self._lexemes[at]) if column_parts(item) else None
        return None
