"""Balances substitution over depth. Uniform draws almost never nest deeply, and a model fails where they stop."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol, TypeVar

from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Path
from fairseq_compgen.spans.eligible import Span, places

SAMPLERS = ("balanced", "uniform")

DEEP_SHARE = 0.25
"""The share of balanced draws that nest. The others are uniform."""

MAX_LOOPS = 40

Item = TypeVar("Item")


class Chance(Protocol):
    def random(self) -> float: ...


class Loops:
    """The spans with one open slot that takes their own class, such as "Emma said that $1". False if there are none."""

    def __init__(self, bank: SpanBank, sampler: str) -> None:
        self._bank = bank
        self._loops: dict[tuple[int, frozenset[int]], list[tuple[Span, int]]] = defaultdict(list)
        if sampler == "balanced" and isinstance(bank.classes, SlotClasses):
            self._classes = bank.classes
            for span in bank.spans:
                if len(span.open_slots) == 1:
                    top, (inside,) = bank.classes.of_span(span)
                    if top in inside:
                        self._loops[top, inside].append((span, top))
        self._tops = frozenset(top for top, _ in self._loops)
        self._around = functools.cache(self._find_around)

    def __bool__(self) -> bool:
        return bool(self._loops)

    def deepened(self, example: Node, chance: Chance) -> Node | None:
        """The example with loops around one of its subtrees, until it has a uniform share of the length limit.

        Every kind of nesting that the example allows is equally likely, however many places it has.
        """
        kinds: dict[frozenset[int], list[tuple[Node, Path, int]]] = defaultdict(list)
        for node, path, slot in places(example) if example.explained else ():
            tops = self._classes.takes[slot] & self._tops
            if tops and self._around(tops, number := self._classes.of_rule[node.rule]):
                kinds[tops].append((node, path, number))
        if not kinds:
            return None
        tops = _pick(list(kinds), chance)
        node, path, number = _pick(kinds[tops], chance)
        share = chance.random()
        longest_source = len(node.source) + share * (self._bank.max_source - len(example.source))
        longest_target = len(node.target) + share * (self._bank.max_target - len(example.target))
        for level in range(MAX_LOOPS):
            span, number = _pick(self._around(tops, number), chance)
            deeper = span.filled([node])
            if level and (len(deeper.source) > longest_source or len(deeper.target) > longest_target):
                break
            node = deeper
        return self._bank.admitted(example.replaced(path, node), example)

    def _find_around(self, tops: frozenset[int], number: int) -> list[tuple[Span, int]]:
        """The loops, each with its class, that are of one of the classes `tops` and can hold the class `number`."""
        fitting = (loops for (top, inside), loops in self._loops.items() if top in tops and number in inside)
        return [loop for loops in fitting for loop in loops]


def _pick(items: Sequence[Item], chance: Chance) -> Item:
    return items[int(chance.random() * len(items))]
