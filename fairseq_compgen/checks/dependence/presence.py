"""Ties between the arguments of a call: one never comes without another, or never with it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from itertools import combinations

from fairseq_compgen.checks.dependence.rows import Row, Tie, Training
from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.trees import LIST
from fairseq_compgen.notations.schema import properties

NEARLY_ALL, CHANCE = 0.97, 0.02
"""A needs B if NEARLY_ALL calls with A have B, and chance gives that less often than CHANCE."""

EXPECTED, SELDOM = 3, 0.25
"""Two slots avoid each other if chance would join them EXPECTED times, and training has under SELDOM of that."""

SLIP = 10
"""If only one call lacks an argument that this many have, that call is taken for a mistake."""

OFTEN = 0.25
"""A word tells two slots' places apart if it stands on one side of each in this share of their rows."""

Feature = tuple[str, ...]
"""An argument's name, or its name and its value. Every call has the empty feature."""


def company(training: Training) -> Tie:
    """`unit="celsius"` may come just when `temperature` does. For a value without words, one row is evidence enough.

    Two slots that avoid each other and have the same place in the sentence are alternatives: `daily` or `on Monday`.
    """
    calls: dict[str, list[set[Feature]]] = defaultdict(list)
    is_unsaid: dict[tuple[str, Feature], bool] = defaultdict(lambda: True)
    for row in training.rows:
        said = {slot.argument.tree.start for slot in row.said}
        for owner, features in _calls(row):
            calls[owner].append({(), *features})
            for feature, start in features.items():
                is_unsaid[owner, feature] &= start >= 0 and start not in said
    needs: dict[str, dict[Feature, set[Feature]]] = {}
    avoiding: dict[str, list[set[Feature]]] = {}
    for owner, own in calls.items():
        counts = Counts(zip(own, own, strict=True))
        unsaid = {feature for feature in counts.symbols if is_unsaid[owner, feature]}
        needs[owner] = _needs(counts, unsaid, properties(training.form.tools, owner))
        avoiding[owner] = [{a, b} for a, b in _seldom_together(counts) if _share_a_place(training.rows, owner, *a, *b)]
    fewest = {owner: min(map(_size, own)) for owner, own in calls.items() if len(own) >= SLIP}

    def holds(owner: str, features: set[Feature]) -> bool:
        if _size(features) < fewest.get(owner, 0):  # `dim the lounge` needs a level, a colour or a switch
            return False
        is_whole = all(needs.get(owner, {}).get(cause, features) <= features for cause in ((), *features))
        return is_whole and not any(both <= features for both in avoiding.get(owner, ()))

    return lambda new, old: all(holds(owner, set(features)) for owner, features in _calls(new))


def _needs(
    counts: Counts[Feature, Feature], unsaid: set[Feature], declared: Container[str]
) -> dict[Feature, set[Feature]]:
    """For each feature of one function's calls, the features that must come with it. No value needs another value."""
    needs = {
        cause: {
            effect
            for effect in counts.predicted_by(cause, NEARLY_ALL)
            if len(cause) + len(effect) < 4 and (share := counts.symbols[effect] / counts.rows) < 1
            if share**uses < CHANCE or cause in unsaid or effect in unsaid
        }
        for cause, uses in counts.words.items()
        if len(cause) < 2 or uses > 1
    }
    undeclared = (one for one in counts.symbols if len(one) == 1 and one[0] not in declared)
    return needs | {(): {one for one in undeclared if counts.rows - 1 == counts.symbols[one] >= SLIP}}


def _seldom_together(counts: Counts[Feature, Feature]) -> Iterator[tuple[Feature, Feature]]:
    for one, other in combinations((feature for feature in counts.symbols if len(feature) == 1), 2):
        expected = counts.symbols[one] * counts.symbols[other] / counts.rows
        if expected >= EXPECTED and counts.together(one)[other] < SELDOM * expected:
            yield one, other


def _size(features: set[Feature]) -> int:
    return sum(len(feature) == 1 for feature in features)


def _calls(row: Row) -> Iterator[tuple[str, dict[Feature, int]]]:
    """Yields each call and object with its features, and where each one's value starts in the target, or -1."""
    for owner, own in row.holders:
        if not (own and own[0].parent.kind == LIST):
            names: dict[Feature, int] = {(one.name,): one.tree.start if one.tree.is_leaf else -1 for one in own}
            yield owner, names | {(one.name, one.tree.text): one.tree.start for one in own if one.tree.is_leaf}


def _share_a_place(rows: list[Row], owner: str, *names: str) -> bool:
    """False if some word or slot often stands before one and after the other, as `rolls` in `big rolls at noon`."""
    sides: Counter[tuple[str, str, bool]] = Counter()
    uses: Counter[str] = Counter()
    for row in rows:
        for one in (one for holder, own in row.holders if holder == owner for one in own if one.name in names):
            inside = [slot for slot in row.said if one.tree.start <= slot.argument.tree.start < one.tree.stop]
            others = [*enumerate(row.words), *((slot.start, slot.key) for slot in row.said if slot not in inside)]
            sides.update({(one.name, item, at < inside[0].start) for at, item in others if item and inside})
            uses[one.name] += 1

    def is_only(name: str, item: str, side: bool) -> bool:
        return sides[name, item, side] >= OFTEN * uses[name] and not sides[name, item, not side]

    return not any(is_only(names[0], item, side) and is_only(names[1], item, not side) for _, item, side in sides)
