"""Classes for bracketed targets, from the contexts that their symbols share (appendices A.2 and C.1).

A rule's class is the symbol that heads its target. A slot's context is the symbol whose argument it is.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import BRACKETS, Node, Rule
from fairseq_compgen.spans.eligible import Slot, places

LIKELY = 1.0
"""A context takes a head that it predicts with at least this many times that head's overall frequency."""


class Head(NamedTuple):
    symbol: str | int | None
    whole: bool
    """Whether the rule brings the symbol's arguments too."""
    start: Hashable
    """How its source starts, which tells "the largest $1" from "largest $1" and "$1 runs through"."""


Use = tuple[Slot, Rule]


def learn_context_classes(derivations: Sequence[Node], sense: bool = False, wording: bool = False) -> SlotClasses:
    """`sense` and `wording` turn on the two noise filters."""
    trees = list(dict.fromkeys(derivations))
    uses = Counter((slot, node.rule) for tree in trees for node, _, slot in places(tree) if not node.rule.opaque)
    numbers: dict[Head, int] = {}
    of_rule = {rule: numbers.setdefault(head(rule), len(numbers)) for _, rule in uses}
    seen: dict[Slot, set[int]] = defaultdict(set, {None: set()})
    for slot, rule in uses:
        seen[slot].add(of_rule[rule])
    inner = {slot: heads for slot, heads in seen.items() if slot}
    predicted = _predicted(Counter((_surroundings(slot), of_rule[rule]) for slot, rule in uses.elements() if slot))
    noise = _Noise(inner)
    takes: dict[Slot, frozenset[int]] = {None: frozenset(seen[None])}
    for slot, heads in inner.items():
        doubtful = (noise.other_sense(slot) if sense else set()) | (noise.other_wording(slot) if wording else set())
        takes[slot] = frozenset(heads | (predicted[_surroundings(slot)] - doubtful))
    return SlotClasses(of_rule, takes, "+".join(["contexts", *["sense"] * sense, *["wording"] * wording]))


def head(rule: Rule) -> Head:
    return Head(
        next((symbol for symbol in rule.target if symbol not in BRACKETS), None), len(rule.target) > 1, _edge(rule, 0)
    )


def _edge(rule: Rule, at: int) -> Hashable:
    """A word that expresses nothing, else whether there is a slot or the rule's own wording."""
    symbol = rule.source[at]
    return isinstance(symbol, int) if isinstance(symbol, int) or (rule.label and symbol in rule.wording) else symbol


def _surroundings(slot: tuple[Rule, int]) -> Hashable:
    """The context, and what precedes the slot in the source."""
    at = slot[0].source.index(slot[1])
    return _context(slot), _edge(slot[0], at - 1) if at else None


def _context(slot: tuple[Rule, int]) -> Hashable:
    """The symbol before the slot's innermost open bracket, and whether the slot opens a bracket of its own."""
    rule, number = slot
    target = ("", *rule.target, "")
    at = target.index(number) if number in target else 0
    depth, opening = 0, at
    while opening > 1 and depth <= 0:
        opening -= 1
        depth += BRACKETS.get(target[opening], 0)
    symbol = target[opening - 1] if depth > 0 else None
    return symbol if isinstance(symbol, str) else rule.target, BRACKETS.get(target[at + 1]) == 1


def _predicted(counts: Counter[tuple[Hashable, int]]) -> dict[Hashable, set[int]]:
    """Masks the head and predicts it: from a context to its heads, to their other contexts, to the heads of those."""
    contexts = {context: row for row, context in enumerate(dict.fromkeys(context for context, _ in counts))}
    heads = sorted({number for _, number in counts})
    table = np.zeros((len(contexts), len(heads)))
    for (context, number), count in counts.items():
        table[contexts[context], heads.index(number)] = np.log1p(count)
    forward = table / table.sum(axis=1, keepdims=True)
    backward = (table / table.sum(axis=0)).T
    likely = (forward @ backward @ forward >= LIKELY * table.sum(axis=0) / table.sum()) | (table > 0)
    return {context: {heads[column] for column in np.flatnonzero(likely[row])} for context, row in contexts.items()}


class _Noise:
    """The filters of appendix C.1, as heads that a slot does not take unless its own wording and context had them."""

    def __init__(self, seen: dict[tuple[Rule, int], set[int]]) -> None:
        self._own: dict[Hashable, set[int]] = defaultdict(set)
        self._of_wording: dict[Hashable, set[int]] = defaultdict(set)
        self._of_context: dict[Hashable, set[int]] = defaultdict(set)
        for slot, heads in seen.items():
            self._own[_wording(slot), _context(slot)] |= heads
            self._of_wording[_wording(slot)] |= heads
            self._of_context[_context(slot)] |= heads

    def other_sense(self, slot: tuple[Rule, int]) -> set[int]:
        """Heads before which these words meant another symbol: "largest river" is `longest ( river`."""
        return self._of_wording[_wording(slot)] - self._own[_wording(slot), _context(slot)]

    def other_wording(self, slot: tuple[Rule, int]) -> set[int]:
        """Heads before which this symbol had other words: `largest_one ( area_1` is never "most area"."""
        return self._of_context[_context(slot)] - self._own[_wording(slot), _context(slot)]


def _wording(slot: tuple[Rule, int]) -> Hashable:
    return slot[0].wording
