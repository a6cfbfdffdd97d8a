"""Holds a pair as the words of its question and the items of its query, and makes rules of it.

A rule's type is a set of features, such as `value string city.name`. A hole's type names the features that its
filler must have, and with a minus sign those that it must not.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.sql.english import ENDS
from fairseq_compgen.notations.sql.clauses import Select, all_selects
from fairseq_compgen.notations.sql.items import Shape, column_of, is_literal
from fairseq_compgen.notations.sql.literals import Query, folded, mentions
from fairseq_compgen.notations.sql.pointing import leaves
from fairseq_compgen.notations.sql.shorthand import join_of
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import with_holes
from fairseq_compgen.values.fresh import Site
from fairseq_compgen.values.roles import Roles


class QueryRow(NamedTuple):
    source: Words
    words: Words
    """The same tokens, in lower case and without joiners."""
    query: Query
    read: tuple[tuple[Words, Site], ...] = ()
    """The literals that a reader finds in the sentence, as it finds 3 in `three`."""

    @classmethod
    def of(cls, source: Words, query: Query, roles: Roles | None = None) -> QueryRow:
        read = []
        if roles:
            for literal, leaf in zip(query.literals, leaves(query), strict=True):
                read += [(literal.value, Site(leaf, source, at)) for at in roles.pointers(leaf, source)]
        return cls(source, folded(source), query, tuple(read))

    def places(self, value: Words) -> list[range]:
        """Where the sentence has a literal, or else the words from which it is read."""
        spelled = [range(start, start + len(value)) for start in mentions(value, self.source)]
        read = (range(site.pointer.start, site.pointer.stop) for own, site in self.read if own == value)
        return spelled or list(dict.fromkeys(read))

    def site(self, words: range) -> Site | None:
        return next((one for _, one in self.read if range(one.pointer.start, one.pointer.stop) == words), None)

    @property
    def shape(self) -> Shape:
        return self.query.shape

    @property
    def stop(self) -> int:
        """Where the sentence ends, without its final marks."""
        return next((at + 1 for at in reversed(range(len(self.words))) if self.words[at] not in ENDS), 0)

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""


class Hole(NamedTuple):
    """A part of a pair that can be exchanged. `filler` is what it holds now."""

    words: Sequence[range]
    items: Sequence[range]
    """Each side may have it several times."""
    filler: Node
    wants: str
    is_value: bool = False
    """The quotes of a value stay outside its hole."""

    def is_within(self, words: range, items: range) -> bool:
        return all(covers(words, one) for one in self.words) and all(covers(items, one) for one in self.items)

    def touches(self, words: range, items: range) -> bool:
        return any(overlap(words, one) for one in self.words) or any(overlap(items, one) for one in self.items)


def covers(outer: range, inner: range) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop


def overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def features(*names: str | bool) -> str:
    """Joins features. False and "" are left out, so that one can be written `is_plural and "plural"`."""
    return " ".join(dict.fromkeys(name for name in names if isinstance(name, str) and name))


@functools.cache
def _asked(wants: str) -> tuple[frozenset[str], frozenset[str]]:
    names = wants.split()
    return frozenset(n for n in names if n[0] != "-"), frozenset(n[1:] for n in names if n[0] == "-")


def fits(wants: str, has: Iterable[str]) -> bool:
    needed, refused = _asked(wants)
    return needed.issubset(has) and refused.isdisjoint(has)


def leaf(source: Words, target: Words, kind: str) -> Node:
    return Node(Rule(source, target, types=(kind,)))


def node(row: QueryRow, words: range, items: range, kind: str, holes: Sequence[Hole]) -> Node:
    """Makes a rule of some words and items, with the fillers of its holes as children."""
    holes = sorted(holes, key=lambda hole: hole.words[0].start)
    said = (((one.start, one.stop), number) for number, hole in enumerate(holes) for one in hole.words)
    source = with_holes(row.source, (words.start, words.stop), said)
    hole_of_item = {at: (number, one) for number, hole in enumerate(holes) for one in hole.items for at in one}
    target: list[str | int] = []
    for at in items:
        if at not in hole_of_item:
            target += row.query.tokens(at, at + 1)
        elif at == hole_of_item[at][1].start:
            number = hole_of_item[at][0]
            literal = row.query.literal(at) if holes[number].is_value else None
            target += (literal.opening, number, literal.closing) if literal and literal.opening else (number,)
    wants = tuple([hole.wants for hole in holes])
    rule = Rule(source, tuple(target), types=(kind, *wants), roles=wants)
    return Node(rule, tuple([hole.filler for hole in holes]))


def selects_in(shape: Shape) -> list[Select]:
    """Returns outer ones first. Those that a UNION or the like combines are left out."""
    whole = (one for one in all_selects(shape) if not one.start or shape[one.start - 1] == "(")
    return [one for one in whole if shape[one.stop : one.stop + 1] in ((), (")",))]


def columns_in(items: Iterable[str]) -> list[str]:
    parts = (part for item in items if not is_literal(item) for part in join_of(item) or (item,))
    return [column for part in parts if (column := column_of(part))]


def table_of(column: str) -> str:
    return column.partition(".")[0]
