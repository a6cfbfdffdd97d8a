"""Finds the values of a target: the runs of words that it copies from the sentence, each with the symbol before it.

    fly to Le Mans        book ( city=" Le Mans /"        the value `Le Mans`, labelled `city="`

It needs no notation, so the same holds for `town le mans` and for a string in SQL.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

Tokens = Sequence[Hashable]


class Value(NamedTuple):
    label: int
    """The position of its label in the target."""
    start: int
    stop: int
    """Where it is in the source."""


def find_values(source: Tokens, target: Tokens) -> list[Value]:
    """Finds the values. A repeated word is placed where it starts the longest run, or else after the last value."""
    values: list[Value] = []
    free: list[Hashable] = list(source)
    at, last = 1, 0
    while at < len(target):
        starts = [start for start, word in enumerate(free) if word == target[at]]
        if not starts:
            at += 1
            continue
        start = max(starts, key=lambda start: (_shared(free[start:], target[at:]), start >= last))
        last = start + _shared(free[start:], target[at:])
        values.append(Value(at - 1, start, last))
        free[start:last] = [None] * (last - start)
        at += last - start + 1
    return values


def positions(source: Tokens, target: Tokens) -> list[int]:
    """Returns the source position of each target token, or -1 if the source lacks it."""
    found = [source.index(token) if token in source else -1 for token in target]
    for label, start, stop in find_values(source, target):
        found[label + 1 : label + 1 + stop - start] = range(start, stop)
    return found


def _shared(one: Tokens, other: Tokens) -> int:
    return next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
