"""Rejects a call in which an argument contradicts another's presence or length, where training ties the two."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from fairseq_compgen.core.trees import LIST, Tree
from fairseq_compgen.notations.schema import holders

USES, NEARLY_ALL = 4, 0.97
"""One argument decides another if NEARLY_ALL calls of each size agree, and two outcomes have USES calls each."""

MAX_OUTCOMES = 20

Arguments = dict[str, Tree]
Feature = Callable[[Tree | None], Hashable]
Groups = dict[Hashable, int]
"""For each outcome, the calls that have it, as the bits of a number."""


class _Rule(NamedTuple):
    cause: str
    effect: str
    feature: Feature
    outcomes: dict[Hashable, Hashable]
    """For each size of the cause, the feature of the effect."""

    def holds(self, own: Arguments) -> bool:
        return (_size(own.get(self.cause)), self.feature(own.get(self.effect))) in self.outcomes.items()


class Companions:
    """`unit="celsius"` may come just when `temperature` does, and `seats` may be the number of `guests`."""

    def __init__(self, train: Sequence[Tree]) -> None:
        calls: dict[str, list[Arguments]] = defaultdict(list)
        for owner, own in (call for tree in train for call in _calls(tree)):
            calls[owner].append(own)
        self._rules = {owner: rules for owner, own in calls.items() if (rules := list(_rules(own)))}

    def allow(self, tree: Tree) -> bool:
        calls = _calls(tree) if self._rules else ()
        return all(rule.holds(own) for owner, own in calls for rule in self._rules.get(owner, ()))


def _calls(tree: Tree) -> Iterator[tuple[str, Arguments]]:
    return ((owner, {one.name: one.tree for one in own}) for owner, own in holders(tree))


def _size(argument: Tree | None) -> Hashable:
    return None if argument is None else len(argument.children) if argument.kind == LIST else 1


def _text(argument: Tree | None) -> Hashable:
    return None if argument is None else argument.text


def _is_there(argument: Tree | None) -> Hashable:
    return argument is not None


def _groups(calls: list[Arguments], feature: Feature) -> dict[str, Groups]:
    """Groups the calls by each argument's feature, for the arguments in which it varies."""
    found: dict[str, dict[Hashable, list[int]]] = defaultdict(lambda: defaultdict(list))
    for number, own in enumerate(calls):
        for name, argument in own.items():
            found[name][feature(argument)].append(number)
    groups = {}
    for name, outcomes in found.items():
        if len(outcomes) <= MAX_OUTCOMES:
            bits = {outcome: sum(1 << number for number in numbers) for outcome, numbers in outcomes.items()}
            absent = (1 << len(calls)) - 1 - sum(bits.values())
            groups[name] = bits | ({feature(None): absent} if absent else {})
    return {name: own for name, own in groups.items() if sum(bits.bit_count() >= USES for bits in own.values()) > 1}


def _rules(calls: list[Arguments]) -> Iterator[_Rule]:
    sizes = _groups(calls, _size)
    for feature in (_text, _is_there):
        effects = _groups(calls, feature)
        for cause, effect in permutations(sizes | effects, 2):
            if cause in sizes and effect in effects and (outcomes := _decided(sizes[cause], effects[effect])):
                yield _Rule(cause, effect, feature, outcomes)


def _decided(sizes: Groups, effects: Groups) -> dict[Hashable, Hashable] | None:
    outcomes, well_known = {}, set()
    for size, calls in sizes.items():
        counts = {outcome: (calls & own).bit_count() for outcome, own in effects.items()}
        usual = outcomes[size] = max(counts, key=counts.__getitem__)
        if counts[usual] < NEARLY_ALL * calls.bit_count():
            return None
        well_known |= {usual} if counts[usual] >= USES else set()
    return outcomes if len(well_known) > 1 else None
