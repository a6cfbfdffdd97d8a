"""Learns the database from the training queries: its columns, the type of value that each holds, and the values."""

from __future__ import annotations

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from fairseq_compgen.core.pairs import Words, words_of
from fairseq_compgen.core.text import cut, join
from fairseq_compgen.notations.copying import CASES, is_shown
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.sql.aliases import tables_in
from fairseq_compgen.notations.sql.clauses import select_at
from fairseq_compgen.notations.sql.items import (
    COMPARISONS,
    DERIVED,
    EQUALITIES,
    Shape,
    column_of,
    column_parts,
    is_name,
    name_of,
)
from fairseq_compgen.notations.sql.lexemes import syntax_of_items
from fairseq_compgen.notations.sql.literals import Query, folded, mentions, uses
from fairseq_compgen.notations.sql.shorthand import EXTREMES, expanded, join_of

SHARED = 0.5
"""Two columns of one name are of one type if they share this much of the smaller one's values."""

PLAIN = 4
"""A word is plain if sentences have it this many times more often than values do."""

OFTEN = 0.1
"""A value is optional if queries leave it out this often, for each time that they have it."""

_NUMERIC_TYPE = re.compile(r"INT|REAL|FLOA|DOUB|NUM|DEC", re.I)


@dataclass(frozen=True)
class Schema:
    types: dict[str, str] = field(default_factory=dict)
    """Each `table.column` with its type, which is named after one of the columns that have it."""
    equated: list[list[str]] = field(default_factory=list)
    """Columns of two types that some training query equates all the same."""
    numeric: list[str] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    """Tables, and the names that belong to no known table."""
    values: dict[str, list[str]] = field(default_factory=dict)
    """By type, the strings that sentences mention."""
    plain_words: list[str] = field(default_factory=list)
    """Words of sentences that are seldom or never part of a value."""
    constants: dict[str, list[str]] = field(default_factory=dict)
    """By role, the literals that a query has although its sentence does not."""
    cases: dict[str, str] = field(default_factory=dict)
    """The types whose values are in one case, however a sentence writes them."""
    unjoined: list[str] = field(default_factory=list)
    """The FROM clauses of training whose tables are not all joined."""
    optional: list[str] = field(default_factory=list)
    """Values that sentences often have and their queries do not, such as `Korea` where the query says 'KR'."""
    databases: list[list[str]] = field(default_factory=list)
    """If the rows say that they are about several, the tables, columns and strings of each."""

    @classmethod
    def learn(cls, rows: Sequence[tuple[Words, Query]], guide: Guide) -> Schema:
        shapes = [(shape, expanded(shape)) for shape in dict.fromkeys(query.shape for _, query in rows)]
        given = {
            f"{name_of(table)}.{name_of(column)}": kind
            for table, columns in guide.tables.items()
            for column, kind in columns.items()
        }
        numeric = {column for column, kind in given.items() if _NUMERIC_TYPE.search(kind)}
        numeric.update(column for shape, _ in shapes for column in _measured(shape))
        said: dict[str, set[tuple[str, str]]] = defaultdict(set)
        constants: dict[str, set[str]] = defaultdict(set)
        written: dict[str, set[str]] = defaultdict(set)
        plain = _plain_words(rows) - {word for one in guide.values for word in folded(cut(words_of(one.wording)))}
        for source, query in rows:
            for at, role, _ in uses(query.shape):
                literal = query.literal(at)
                written[role].add(literal.core)
                if not literal.opening and column_of(role):
                    numeric.add(role)
                if not (starts := mentions(literal.value, source)):
                    constants[role].add(literal.core)
                elif literal.opening and role and not plain.issuperset(folded(literal.value)):
                    said[role].add((literal.core, " ".join(join(source[starts[0] :][: len(literal.value)]))))
        columns = {*given, *(column for _, long in shapes for item in long if (column := column_of(item)))}
        equated = Counter(link for shape, _ in shapes for link in dict.fromkeys(links(shape)))
        types = _types(sorted(columns), equated, said)
        for slot, value, wording in guide.values:
            for column in columns_called(slot, types):
                if value.casefold() != wording.casefold():
                    constants[column].add(value)
                elif column not in numeric:
                    said[column].add((value, wording))
        by_type: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for role, spellings in said.items():
            by_type[types.get(role, role)] |= spellings
        texts: dict[str, set[str]] = defaultdict(set)
        for role, own in (*constants.items(), *written.items()):
            texts[types.get(role, role)] |= own
        schema = cls(
            types,
            [[one, other] for one, other in sorted(equated) if types[one] != types[other]],
            sorted(numeric),
            sorted({*map(name_of, guide.tables), *(item for _, long in shapes for item in long if is_name(item))}),
            {kind: sorted({value for value, _ in spellings}) for kind, spellings in sorted(by_type.items())},
            sorted(plain),
            {role: sorted(found) for role, found in sorted(constants.items())},
            {kind: case for kind, spellings in sorted(by_type.items()) if (case := _case(spellings, texts[kind]))},
            sorted({tables for _, long in shapes for tables in unjoined(long)}),
        )
        omitted = Counter(value for source, query in rows for value in schema.omitted(query, source))
        used = Counter(literal.core.casefold() for _, query in rows for literal in query.literals)
        return replace(schema, optional=sorted(one for one, times in omitted.items() if times > OFTEN * used[one]))

    def omitted(self, query: Query, source: Words) -> Iterator[str]:
        """Yields the known values that a sentence has and its query lacks."""
        found = ((start, len(one.value)) for one in query.literals for start in mentions(one.value, source))
        used, words = {at for start, size in found for at in range(start, start + size)}, folded(source)
        for start, word in enumerate(words):
            for value, text in self._by_first_word.get(word, ()):
                if words[start : start + len(value)] == value and not used.issuperset(range(start, start + len(value))):
                    yield text

    @functools.cached_property
    def _by_first_word(self) -> dict[str, list[tuple[Words, str]]]:
        found = defaultdict(list)
        for text in self.types_of_value:
            if value := folded(cut(words_of(text))):
                found[value[0]].append((value, text))
        return dict(found)

    def type_of(self, role: str) -> str:
        return self.types.get(role, role)

    def may_equal(self, one: str, other: str) -> bool:
        """Says whether a query may equate two columns, which are given in alphabetical order."""
        return self.type_of(one) == self.type_of(other) or [one, other] in self.equated

    def cased(self, text: str, role: str) -> str:
        case = self.cases.get(self.type_of(role))
        return CASES[case](text) if case else text

    def is_plain(self, value: Words) -> bool:
        """Says whether the words are ordinary ones, such as the `town` of `shops in town`, and seldom a value."""
        return bool(value) and self._plain_words.issuperset(folded(value))

    @functools.cached_property
    def _plain_words(self) -> frozenset[str]:
        return frozenset(self.plain_words)

    @functools.cached_property
    def types_of_value(self) -> dict[str, set[str]]:
        found = defaultdict(set)
        for kind, values in self.values.items():
            for value in values:
                found[value.casefold()].add(kind)
        return dict(found)


def columns_called(slot: str, columns: dict[str, str]) -> list[str]:
    """Finds the columns that a user means by `column` or `table.column`."""
    name = ".".join(map(name_of, slot.split(".")))
    return [column for column in columns if name in (column, column.partition(".")[2])]


def links(shape: Shape) -> Iterator[tuple[str, str]]:
    """Yields the columns that a query equates: by a join, or as in `a IN ( SELECT b`."""
    for at, item in enumerate(shape):
        if join_columns := join_of(item):
            left, right = map(column_of, join_columns)
        elif item in EQUALITIES and shape[at + 1 : at + 3] == ("(", "SELECT"):
            left, right = column_of(shape[at - 1]), column_of(shape[at + 3 + (shape[at + 3] == "DISTINCT")])
        else:
            continue
        if left and right and DERIVED not in (left[0], right[0]):
            yield min(left, right), max(left, right)


def unjoined(long: Shape) -> Iterator[str]:
    """Yields each FROM of a query without shorthand in which some table is compared with no other."""
    for start, scope in syntax_of_items(long).scopes.items():
        sources, items = [table.token for table in tables_in(long, scope)], long[start : select_at(long, start).stop]
        if len(sources) < 2 or "USING" in items or any(item.startswith(("NATURAL", "CROSS")) for item in items):
            continue
        met = set()
        for left, operator, right in zip(items, items[1:], items[2:], strict=False):
            one, other = column_parts(left), column_parts(right)
            if one and other and one[1] != other[1] and operator in COMPARISONS:
                met |= {one[1], other[1]}
        if not met.issuperset(sources):
            yield " ".join(sorted(sources))


def _plain_words(rows: Sequence[tuple[Words, Query]]) -> set[str]:
    uses_of: Counter[str] = Counter()
    in_values: Counter[str] = Counter()
    for source, query in rows:
        words = set(folded(source))
        uses_of.update(words)
        in_values.update(words.intersection(word for literal in query.literals for word in folded(literal.value)))
    return {word for word, count in uses_of.items() if word.isalpha() and count - 1 > PLAIN * in_values[word]}


def _measured(shape: Shape) -> Iterator[str]:
    for at, item in enumerate(shape):
        is_summed = at > 1 and shape[at - 1] == "(" and shape[at - 2] in ("SUM", "AVG", "MAX", "MIN")
        if (is_summed or shape[at - 1] in EXTREMES) and column_of(item):
            yield column_of(item)


def _types(
    columns: list[str], equated: Counter[tuple[str, str]], said: dict[str, set[tuple[str, str]]]
) -> dict[str, str]:
    """Gives two columns one type if they have one name and share values, or if queries equate them.

    Shared values alone are not enough, since many streets have the names of towns. If only one query equates two
    columns, they must also share values.
    """
    values = {column: {value for value, _ in said[column]} for column in columns if column in said}
    alike = [
        (one, other)
        for one, other in itertools.combinations(values, 2)
        if one.partition(".")[2] == other.partition(".")[2] and _are_shared(values[one], values[other])
    ]
    types = {column: column for column in columns}
    for one, other in (*alike, *(link for link, _ in equated.most_common())):
        kept, dropped = sorted((types[one], types[other]))
        ours, theirs = values.get(kept, set()), values.get(dropped, set())
        if equated[one, other] != 1 or _are_shared(ours, theirs):
            types = {column: kept if kind == dropped else kind for column, kind in types.items()}
            values[kept] = ours | theirs
    return types


def _are_shared(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) >= SHARED * min(len(ours), len(theirs))


def _case(spellings: set[tuple[str, str]], texts: set[str]) -> str:
    """Finds the rule that turns each wording into its value, and changes none of the type's texts."""
    both = spellings | {(text, text) for text in texts}
    fitting = (name for name, case in CASES.items() if all(case(wording) == value for value, wording in both))
    return next((name for name in fitting if is_shown(name, spellings)), "same").removeprefix("same")
