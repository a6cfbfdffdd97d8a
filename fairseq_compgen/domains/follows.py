"""Tests whether one value determines another, as a city does its country."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable

OUTCOMES, CONFIRMED = 3, 5
"""A dependence needs OUTCOMES outcomes that a repeated value confirms, or CONFIRMED repeats outside the commonest."""

SLIPS = 0.1
"""For each confirming repeat, this many rows may disagree, as mislabelled ones do."""


def follows(rows: Iterable[tuple[Hashable, Hashable]], confirmed: int = CONFIRMED) -> bool:
    """Each row is a value and its outcome. Only a value that comes again is evidence."""
    by_value: dict[Hashable, Counter[Hashable]] = {}
    for value, outcome in rows:
        by_value.setdefault(value, Counter())[outcome] += 1
    repeats: Counter[Hashable] = Counter()
    slips = 0
    for outcomes in by_value.values():
        ((usual, times),) = outcomes.most_common(1)
        repeats[usual] += times - 1
        slips += outcomes.total() - times
    others = repeats.total() - max(repeats.values(), default=0)
    return slips <= SLIPS * others and (len(+repeats) >= OUTCOMES or others >= confirmed)
