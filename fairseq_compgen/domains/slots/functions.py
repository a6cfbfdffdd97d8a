"""Finds the functions that only their values tell apart: `when is the pool open` and `when is the library open`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import permutations

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.counts import SLIPS
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.slots.derivations import SENTENCE
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.values.roles import slot_of

NAMED = 5
"""A word names a function if it is in this many of its sentences, or in half of them, and in none of the other's."""


def told_by_values(derivations: Sequence[Node]) -> set[tuple[str, str]]:
    """Returns the pairs of roles that have one key and different values, where no other words name the functions."""
    values: dict[str, Counter[Words]] = defaultdict(Counter)
    frames: dict[str, list[Words]] = defaultdict(list)
    for tree in (one for one in derivations if one.rule.type == SENTENCE):
        for node, role in zip(tree.children, tree.rule.roles, strict=True):
            values[role][folded(node.source)] += 1
            frames[role].append(folded(tree.rule.words))
    words = {role: Counter(word for frame in own for word in set(frame)) for role, own in frames.items()}

    def is_told(*roles: str) -> bool:
        one, other = (values[role] for role in roles)
        repeats = one.total() - len(one) + other.total() - len(other)
        if (one & other).total() > SLIPS * repeats:
            return False
        return not set(frames[roles[0]]).isdisjoint(frames[roles[1]]) or not any(
            word not in words[theirs] and 2 * uses > repeats and uses >= min(NAMED, len(frames[own]) / 2)
            for own, theirs in permutations(roles)
            for word, uses in words[own].items()
        )

    return {roles for roles in permutations(values, 2) if slot_of(roles[0]) == slot_of(roles[1]) and is_told(*roles)}
