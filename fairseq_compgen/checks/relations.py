"""Rejects a call whose values break an order or an inequality that always holds in training."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations, pairwise

from fairseq_compgen.core.trees import LIST, Tree
from fairseq_compgen.notations.schema import holders

USES = 8
"""How many examples are needed before an order is enforced. By chance, 8 agree once in 128 times."""

MAX_VALUES = 30
"""Only this many values of a call are compared."""

_NUMBER = re.compile(r"-?[0-9]+(?:\.[0-9]+)?")
_TIME = re.compile(r"[0-9]{1,4}(?:[-:t ][0-9]{2})+z?")
_NO_VALUE = ("true", "false", "none", "null")

Roles = tuple[str, ...]
"""An owner, and the names of two of its arguments. For the items of a list, its role alone."""


class Relations:
    """A minimum stays below its maximum, nothing is both wanted and excluded, and a sorted list stays so."""

    def __init__(self, train: Sequence[Tree]) -> None:
        seen: dict[Roles, set[str]] = defaultdict(set)
        uses: Counter[Roles] = Counter()
        for tree in train:
            found = set(_relations(tree))
            uses.update({roles for roles, _ in found})
            for roles, relation in found:
                seen[roles].add(relation)
        self._allowed = {roles: own for roles, own in seen.items() if uses[roles] >= USES}

    def allow(self, tree: Tree) -> bool:
        found = _relations(tree) if self._allowed else ()
        return all(relation in self._allowed.get(roles, (relation,)) for roles, relation in found)


def _relations(tree: Tree) -> Iterator[tuple[Roles, str]]:
    for owner, own in holders(tree):
        if len(own) < 2:
            continue
        values = [(one.name, text) for one in own for text in _values(one.tree)]
        if own[0].parent.kind == LIST:
            for (_, one), (_, other) in pairwise(values) if all(item.tree.is_leaf for item in own) else ():
                yield (owner,), _order(one, other) or ("<" if one <= other else ">")
        else:
            for (name, one), (other_name, other) in combinations(sorted(values)[:MAX_VALUES], 2):
                if name != other_name:
                    yield (owner, name, other_name), _order(one, other) or ("=" if one == other else "≠")


def _values(argument: Tree) -> list[str]:
    """Lists an argument's own value, or the values directly inside it."""
    leaves = [argument] if argument.is_leaf else [one for one in argument.children if one.is_leaf and one.key is None]
    return [text for leaf in leaves if (text := leaf.text.casefold()) not in _NO_VALUE]


def _order(one: str, other: str) -> str:
    """Compares two numbers, dates or times. For anything else it returns ""."""
    if _NUMBER.fullmatch(one) and _NUMBER.fullmatch(other):
        first, second = [Decimal(one)], [Decimal(other)]
    elif _TIME.fullmatch(one) and _TIME.fullmatch(other):
        first, second = (list(map(Decimal, re.findall("[0-9]+", text))) for text in (one, other))
    else:
        return ""
    return "<" if first < second else ">" if first > second else "="
