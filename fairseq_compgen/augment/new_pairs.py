"""What every augmenter shares: its new pairs are distinct, and no source has two targets."""

from __future__ import annotations

import bisect
import itertools
import logging
import random
from collections.abc import Iterable, Iterator, Sequence

from fairseq_compgen.checks import CONFLICT, Checks
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.spans.bank import SpanBank

logger = logging.getLogger(__name__)

TRIES = 20
"""How many candidates a baseline tries for each pair wanted, at most."""


class NewPair(Pair):
    """A generated pair, with the training pair that it began as. It compares equal to the plain pair."""

    origin: Pair | None = None
    """It is None where there is no spelling to keep, as in a benchmark. The pair then takes less memory."""

    @classmethod
    def of(cls, source: Words, target: Words, origin: Pair | None) -> NewPair:
        made = cls(source, target)
        if origin:
            made.origin = origin
        return made


class NewPairs:
    """Collects new pairs that pass the quick checks, and whose sources training lacks.

    A pair that fails once, and a source that comes with two targets, are dropped for good.
    """

    def __init__(self, bank: SpanBank, checks: Checks | None = None) -> None:
        self._bank, self._checks = bank, checks or Checks(bank)
        self._rejected: set[Pair] = set()
        self.by_source: dict[Words, NewPair] = {}
        self._clashes: dict[Words, tuple[Words, Words]] = {}

    def __len__(self) -> int:
        return len(self.by_source)

    def add(self, source: Words, target: Words, origin: Pair | None, before: Pair) -> NewPair | None:
        """Returns the pair if it was added. `before` is the pair that it was made from."""
        if source in self._clashes or self._bank.in_training(source):
            return None
        known, made = self.by_source.get(source), Pair(source, target)
        if (known and known.target == target) or (self._rejected and made in self._rejected):
            return None
        if not self._checks.passes(made, before):
            self._rejected.add(made)
            return None
        if known is None:
            return self.by_source.setdefault(source, NewPair.of(source, target, origin))
        if not self._are_one(source, known.target, target):
            self._clashes[source] = (self.by_source.pop(source).target, target)
            for pair in (made, known):
                self._checks.tally.reject(CONFLICT, pair)
        return None

    def _are_one(self, source: Words, *targets: Words) -> bool:
        """Whether two targets differ only in their tokens, as by the order of their keys."""
        form = self._bank.form
        return form.is_own and len({form.decode(Pair(source, target)) for target in targets}) == 1

    def finish(self) -> list[NewPair]:
        if self._clashes:
            source, targets = min(self._clashes.items(), key=lambda clash: len(clash[0]))
            one, other = (self._bank.form.decode(Pair(source, target)) or Pair(source, target) for target in targets)
            logger.warning(
                "left out %d sources with two targets: some exchange is unsound, or training writes one meaning in two"
                " ways. The shortest is %r: %r or %r",
                len(self._clashes),
                *map(" ".join, (one.source, one.target, other.target)),
            )
        return list(self.by_source.values())


def first_new(bank: SpanBank, candidates: Iterable[NewPair | None], count: int, checks: Checks | None) -> list[NewPair]:
    new = NewPairs(bank, checks)
    for pair in candidates:
        if pair and new.add(*pair, pair.origin, pair.origin or pair) and len(new) == count:
            break
    return new.finish()


def shuffled_options(sizes: Sequence[int], count: int, seed: int) -> Iterator[tuple[int, int]]:
    """(group, option) in random order, where group i has sizes[i] options: all, or enough for `count` pairs."""
    ends = [0, *itertools.accumulate(sizes)]
    for number in random.Random(seed).sample(range(ends[-1]), min(ends[-1], TRIES * count)):
        group = bisect.bisect(ends, number) - 1
        yield group, number - ends[group]
