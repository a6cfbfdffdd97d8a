"""Writes items as SQL: with aliases, and with the text of an origin wherever that query has the same items.

origin   select s.name /* all */ from staff s where s.city = N'Lima'
items    SELECT staff.age FROM staff WHERE staff.city = "0
result   select s.age /* all */ from staff s where s.city = N'Oslo'
"""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from fairseq_compgen.notations.sql.aliases import COLUMN, FIELD, TABLE, Part, Table, owner, tables_in
from fairseq_compgen.notations.sql.items import (
    AS_IT_IS,
    DERIVED,
    IllFormedError,
    Shape,
    column_parts,
    depths,
    is_literal,
    is_name,
    is_numbered_field,
    unescaped,
    words_in,
)
from fairseq_compgen.notations.sql.lexemes import Lexed, name_in, opening_of, syntax_in, syntax_of_items
from fairseq_compgen.notations.sql.style import Style
from fairseq_compgen.notations.sql.syntax import Scope


class Origin(NamedTuple):
    lexed: Lexed
    parts: Sequence[Part]


NO_ORIGIN = Origin(Lexed((), ("",), (), ()), ())


class Template:
    """The text of a shape without shorthand, with a hole for each literal."""

    def __init__(self, long: Shape, style: Style, columns: Container[str], origin: Origin = NO_ORIGIN) -> None:
        self._style, self._old = style, origin.lexed
        matched = _matched(long, origin.parts)
        lexemes: list[str] = []
        places: list[int | None] = []
        for at, own in enumerate(_Speller(long, style, columns, matched).lexemes()):
            lexemes += own
            places += matched[at].places if at in matched and len(matched[at].places) == len(own) else [None] * len(own)
        if style.writes("semicolon"):
            lexemes.append(";")
            places.append(len(self._old.lexemes) - 1 if self._old.lexemes else None)
        if not syntax_in(tuple(lexemes)):
            raise IllFormedError
        self._pieces = list(zip(self._gaps(lexemes, places), map(self._kept, lexemes, places), places, strict=True))

    def filled(self, values: Sequence[str], roles: Sequence[str]) -> str:
        """`roles` has the column that each literal is compared with."""
        texts = (
            gap + (self._literal(one, values[int(one[1:])], roles[int(one[1:])], place) if is_literal(one) else one)
            for gap, one, place in self._pieces
        )
        return "".join(texts) + self._old.gaps[-1]

    def _literal(self, item: str, value: str, role: str, place: int | None) -> str:
        old, text = ("", "") if place is None else (self._old.lexemes[place], self._old.texts[place])
        if old[:1] == item[0] and self._old.values[int(old[1:])] == value:
            return text
        return self._style.quoted(value, role, opening_of(text)) if item[0] == '"' else value

    def _kept(self, lexeme: str, place: int | None) -> str:
        """Returns the origin's spelling of the same keyword or name."""
        old = "" if place is None or is_literal(lexeme) else self._old.lexemes[place]
        return old if old and not is_literal(old) and name_in(old) == name_in(lexeme) else lexeme

    def _gaps(self, lexemes: list[str], places: list[int | None]) -> Iterator[str]:
        """At the edge of a change, the origin's gap stays if it is more than a space: a line break, a comment."""
        gaps = self._old.gaps
        yield gaps[0]
        for at, depth in enumerate(depths(lexemes[:-1]), 1):
            before, place = places[at - 1 : at + 1]
            is_inside = before is not None and before + 1 == place
            if place is None and before is not None and before + 1 not in (*places, len(gaps) - 1):
                place = before + 1
            is_kept = place and (is_inside or gaps[place] not in ("", " "))
            yield gaps[place or 0] if is_kept else self._style.gap(lexemes[at - 1], lexemes[at], depth)


def _matched(long: Shape, parts: Sequence[Part]) -> dict[int, Part]:
    """Gives items the origin's parts in whose place they stand. Any column matches any other, and so do literals."""

    def keys(items: Sequence[str]) -> list[tuple[int, str]]:
        kinds = (COLUMN.title() if column_parts(item) else "" if is_literal(item) else item for item in items)
        return list(zip(depths(items), kinds, strict=True))

    matcher = difflib.SequenceMatcher(None, keys(long), keys([part.item for part in parts]), autojunk=False)
    return {new + at: parts[old + at] for new, old, size in matcher.get_matching_blocks() for at in range(size)}


class _Speller:
    """Gives each item its lexemes. Tables and fields keep the origin's aliases, and others get new ones."""

    def __init__(self, long: Shape, style: Style, columns: Container[str], old: dict[int, Part]) -> None:
        self._long, self._style, self._columns = long, style, columns
        self._syntax = syntax_of_items(long)
        self._tables = {start: tables_in(long, scope) for start, scope in self._syntax.scopes.items()}
        # `name` may do without a qualifier for one table, but not where a swap has joined another.
        joined = {at: len(self._tables[start]) > 1 for at, start in self._syntax.names.items() if start is not None}
        self._old = {at: one for at, one in old.items() if one.kind == FIELD or joined.get(at) != (not one.is_joined)}
        self._kinds: dict[int, str] = {}
        """The places of the tables and fields that have an alias."""
        outer = {parts[2] for item in long if (parts := column_parts(item)) and parts[0]}
        for start, tables in self._tables.items():
            self._kinds |= dict.fromkeys(self._numbered(self._syntax.scopes[start].fields), FIELD)
            for name, _, source in tables:
                is_needed = (name in outer and long.count(name) > 1) or sum(one.name == name for one in tables) > 1
                part = self._old_part(source.places[-1], TABLE)
                if part.alias if part else is_needed or style.has_alias(name, len(tables) > 1):
                    self._kinds[source.places[-1]] = name

    def lexemes(self) -> list[list[str]]:
        """New aliases are numbered in the order in which they first stand other than as a qualifier."""
        found = [self._of_item(at, item) for at, item in enumerate(self._long)]
        kept = ((at, self._old_part(at, FIELD if kind == FIELD else TABLE)) for at, kind in self._kinds.items())
        aliases = {at: part.alias for at, part in kept if part}
        taken = {name_in(one) for own in found for one in (*own, *aliases.values()) if isinstance(one, str)}
        counts: Counter[str] = Counter()
        for *_, last in found:
            if isinstance(last, int) and last not in aliases:
                aliases[last] = self._style.alias(self._kinds[last], counts, taken)
        return [[aliases[one] if isinstance(one, int) else one for one in own] for own in found]

    def _old_part(self, at: int, kind: str) -> Part | None:
        return part if (part := self._old.get(at)) and part.kind == kind else None

    def _of_item(self, at: int, item: str) -> Sequence[str | int]:
        """A number stands for the alias that is defined at that place."""
        start = self._syntax.names.get(at)
        scope = Scope((), (), ()) if start is None else self._syntax.scopes[start]
        if parts := column_parts(item):
            return self._of_column(at, scope, parts[0], parts[1], parts[3])
        if is_numbered_field(item):
            return [self._field(item, scope.fields)]
        if not (is_name(item) or item[0].isalpha() or item == ")"):
            return [unescaped(item.lstrip(AS_IT_IS))]
        if not is_name(item) and item != ")":
            return [self._style.keyword(word) for word in words_in(item)]
        is_table = any(table.source.places[-1] == at for tables in self._tables.values() for table in tables)
        own = [item] if item == ")" else self._style.table(item) if is_table else [self._style.spelled(item)]
        if at not in self._kinds:
            return own
        part = self._old_part(at, TABLE)
        has_as = len(part.places) > len(own) + 1 if part else self._style.writes("as")
        return [*own, *[self._style.keyword("AS")] * has_as, at]

    def _numbered(self, fields: Sequence[int]) -> list[int]:
        return [at for at in fields if is_numbered_field(self._long[at])]

    def _field(self, item: str, fields: Sequence[int]) -> int:
        numbered = self._numbered(fields)
        if not 0 < int(item[1:]) <= len(numbered):
            raise IllFormedError
        return numbered[int(item[1:]) - 1]

    def _of_column(self, at: int, scope: Scope, level: int, token: str, name: str) -> Sequence[str | int]:
        tables: list[Table] = self._tables[scope.visible[level]] if level < len(scope.visible) else []
        table = next((one for one in tables if one.token == token), None)
        if not table:
            raise IllFormedError
        own = self._field(name, table.source.fields) if name[0] == "@" else self._style.spelled(name, table.name)
        part, place = self._old_part(at, COLUMN), table.source.places[-1]
        wants_bare = not part.alias if part else self._style.is_bare(name, len(tables) > 1 or token == DERIVED)
        if wants_bare and not level and name != "*" and owner(name, tables, self._long, self._columns) == table:
            return [own]
        if place in self._kinds:
            return [place, ".", own]
        qualifier = self._style.table(table.name) if table.name != DERIVED else []
        return [*qualifier[-1 if part else 0 :], ".", own] if qualifier else [own]
