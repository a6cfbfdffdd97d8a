"""Tells a pairing that training happens to lack from one that training speaks against."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict

Counts = dict[str, dict[str, int]]
"""By place and symbol, how often training has that symbol there."""


class Pairings:
    """Judges symbols in places, such as `person` as the argument of `manager`, by their latent types.

    Two symbols are of one type if they share a place, and few places take only one of them. A symbol may stand wherever
    another of its type does. So one missing pairing is no evidence, however common both of its halves are.
    """

    def __init__(self, counts: Counts) -> None:
        self._symbols = counts
        self._places: Counts = defaultdict(dict)
        for place, symbols in counts.items():
            for symbol, count in symbols.items():
                self._places[symbol][place] = count
        self._uses = {symbol: sum(places.values()) for symbol, places in self._places.items()}
        self._uses_by_places: Counter[frozenset[str]] = Counter()
        for symbol, places in self._places.items():
            self._uses_by_places[frozenset(places)] += self._uses[symbol]
        self.doubt = functools.lru_cache(100_000)(self._doubt)

    def _doubt(self, place: str, symbol: str) -> float:
        """How many uses training lacks that it would have if the place took the symbol's type.

        Chance leaves out d expected uses with probability exp(-d), so this is also the evidence in nats.
        """
        taken, own = self._symbols.get(place), self._places.get(symbol)
        if not (taken and own) or symbol in taken:
            return 0
        alike = self._uses_by_places[frozenset(own)]  # a rare name counts together with the others of its places
        missing = sum(taken.values()) * alike / (alike + sum(self._uses[other] for other in taken))
        related = (other for other in taken if not own.keys().isdisjoint(self._places[other]))
        return min([missing, *(self._difference(symbol, other, place) for other in related)])

    def _difference(self, one: str, other: str, ignored: str) -> float:
        """How many uses training lacks if two symbols are of one type, apart from the largest gap."""
        gaps = [
            count * self._uses[absent] / (self._uses[one] + self._uses[other])
            for present, absent in ((one, other), (other, one))
            for place, count in self._places[present].items()
            if place != ignored and place not in self._places[absent]
        ]
        return sum(sorted(gaps)[:-1])
