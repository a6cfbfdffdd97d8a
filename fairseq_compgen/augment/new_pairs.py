"""What every augmenter shares: its new pairs are distinct, and no source has two targets."""

from __future__ import annotations

import bisect
import itertools
import logging
import random
from collections.abc import Iterable, Iterator, Sequence

from fairseq_compgen.checks import Checks
from fairseq_compgen.core.limits import fault
from fairseq_compgen.core.pairs import MAX_WORDS, Pair, Words
from fairseq_compgen.notations.forms import Form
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
    """Collects new pairs whose sources training lacks. A source that comes with two targets is dropped for good."""

    def __init__(self, bank: SpanBank) -> None:
        self._bank, self._checks = bank, Checks(bank)
        self.by_source: dict[Words, NewPair] = {}
        self._clashes: dict[Words, tuple[Words, Words]] = {}

    def __len__(self) -> int:
        return len(self.by_source)

    def add(self, source: Words, target: Words, origin: Pair | None, before: Pair) -> NewPair | None:
        """Returns the pair if it was added. `before` is the pair that it was made from."""
        if source in self._clashes or self._bank.in_training(source):
            return None
        known = self.by_source.get(source)
        if (known and known.target == target) or not self._checks.passes(Pair(source, target), before):
            return None
        if known is None:
            return self.by_source.setdefault(source, NewPair.of(source, target, origin))
        if not self._are_one(source, known.target, target):
            self._clashes[source] = (self.by_source.pop(source).target, target)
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


def in_notation(made: Pair, form: Form, row: Pair | None = None) -> Pair | None:
    """The pair in the data's own notation, or None if that is ill-formed or reads back differently.

    `row` is the training row that it began as, as the file has it.
    """
    official = form.rewritten(made, row) if row else form.decode(made)
    if not official or len(official.target) > MAX_WORDS:
        return None
    return official if not form.is_own or (form.reads_back(made, official) and _is_readable(official)) else None


def _is_readable(pair: Pair) -> bool:
    return not (fault("source", pair.source) or fault("target", pair.target))


def first_new(bank: SpanBank, candidates: Iterable[NewPair | None], count: int) -> list[NewPair]:
    new = NewPairs(bank)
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
