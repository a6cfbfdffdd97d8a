"""Balances substitution over depth. Uniform draws almost never nest deeply, and a model fails where they stop."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol, TypeVar

from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Path, Rule, opaque
from fairseq_compgen.spans.eligible import Hole, places

PAPER_SAMPLER = "paper"
SAMPLERS = ("balanced", "uniform", PAPER_SAMPLER)

DEEP_SHARE = 0.25
"""The share of balanced draws that nest. The others are uniform."""

MAX_LOOPS = 40

_MARK = opaque(Pair(("\t",), ("\t",)))
"""Marks the open hole when a loop is rendered. It is a tab, which no word contains."""

Item = TypeVar("Item")


class Chance(Protocol):
    def random(self) -> float: ...


class Loop(NamedTuple):
    """A loop is a span with one open hole that takes the span's own class, such as "the manager of $1"."""

    number: int
    """The number of its class."""
    source: list[Words]
    target: list[Words]
    """The words between the occurrences of the hole: `$1 twice → $1 $1` has [(), ("twice",)] and [(), (), ()]."""


class Loops:
    """Holds the loops of a bank. It is falsy if the data has no recursion."""

    share = DEEP_SHARE
    step = "nesting"

    def __init__(self, bank: SpanBank) -> None:
        self._bank = bank
        self._loops: dict[tuple[int, frozenset[int]], list[Loop]] = defaultdict(list)
        if isinstance(bank.classes, SlotClasses):
            self._classes = bank.classes
            for span in bank.spans:
                if len(span.open_slots) == 1:
                    top, (inside,) = bank.classes.of_span(span)[:2]
                    if top in inside:
                        self._loops[top, inside].append(Loop(top, *map(_cut, span.filled([_MARK]).pair)))
        self._tops = frozenset(top for top, _ in self._loops)
        self._around = functools.cache(self._find_around)
        self._kind = functools.cache(self._find_kind)

    def __bool__(self) -> bool:
        return bool(self._loops)

    def reshaped(self, example: Node, chance: Chance) -> Pair | None:
        """Wraps loops around one subtree, until the example reaches a length drawn uniformly up to the limit.

        The kind of nesting, such as clauses or noun phrases, is drawn before the subtree. So a kind with many places
        in the example is no likelier than one with few.
        """
        kinds: dict[frozenset[int], list[tuple[Node, Path]]] = defaultdict(list)
        for node, path, hole in places(example) if example.explained else ():
            if tops := self._kind(hole, node.rule):
                kinds[tops].append((node, path))
        if not kinds:
            return None
        tops = pick(list(kinds), chance)
        node, path = pick(kinds[tops], chance)
        number, source, target = self._classes.of_rule[node.rule], node.source, node.target
        share = chance.random()
        longest_source = len(source) + share * (self._bank.max_source - len(example.source))
        longest_target = len(target) + share * (self._bank.max_target - len(example.target))
        for level in range(MAX_LOOPS):
            number, source_parts, target_parts = pick(self._around(tops, number), chance)
            deeper = _joined(source_parts, source), _joined(target_parts, target)
            if level and (len(deeper[0]) > longest_source or len(deeper[1]) > longest_target):
                break
            source, target = deeper
        new = self._bank.admitted(example.replaced(path, opaque(Pair(source, target))), example)
        return new.pair if new else None

    def _find_kind(self, hole: Hole, rule: Rule) -> frozenset[int] | None:
        """Returns the classes of the loops that the hole takes, if any of them can hold the rule."""
        tops = self._classes.takes[hole] & self._tops
        return tops if self._around(tops, self._classes.of_rule[rule]) else None

    def _find_around(self, tops: frozenset[int], number: int) -> list[Loop]:
        """Lists the loops that are of one of the classes `tops` and can hold the class `number`."""
        fitting = (loops for (top, inside), loops in self._loops.items() if top in tops and number in inside)
        return [loop for loops in fitting for loop in loops]


def _cut(words: Words) -> list[Words]:
    marks = [-1, *occurrences(_MARK.source, words), len(words)]
    return [words[before + 1 : after] for before, after in pairwise(marks)]


def _joined(parts: list[Words], filler: Words) -> Words:
    words = parts[0]
    for part in parts[1:]:
        words += filler + part
    return words


def pick(items: Sequence[Item], chance: Chance) -> Item:
    return items[int(chance.random() * len(items))]
