"""Keeps what always holds in training between two values of one call."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise, product
from typing import Any

from fairseq_compgen.notations.schema import holders
from fairseq_compgen.notations.trees import LIST, Tree, from_tokens
from fairseq_compgen.pairs import Words

USES = 8
"""So many are all in one order by chance once in 128 times."""

_NUMBER = re.compile(r"-?\d{1,18}(?:\.\d+)?")
_CLOCK_OR_DATE = re.compile(r"\d{1,4}(?:[:-]\d\d)+")

Roles = tuple[str, ...]
"""An owner, and the names of two of its arguments. For the items of a list, its role alone."""


class Relations:
    """A minimum stays below its maximum, nothing is both wanted and excluded, and a sorted list stays so."""

    def __init__(self, targets: Iterable[Words]) -> None:
        seen: dict[Roles, list[str]] = defaultdict(list)
        for roles, relation in (found for target in targets for found in _relations(target)):
            seen[roles].append(relation)
        self._allowed = {roles: set(own) for roles, own in seen.items() if len(own) >= USES}

    def allow(self, target: Words) -> bool:
        found = _relations(target) if self._allowed else ()
        return all(relation in self._allowed.get(roles, (relation,)) for roles, relation in found)


def _relations(target: Words) -> Iterator[tuple[Roles, str]]:
    tree = from_tokens(target)
    for owner, own in holders(tree) if tree else ():
        if len(own) > 1 and own[0].parent.kind == LIST and all(one.tree.is_leaf for one in own):
            for one, other in pairwise(one.tree.text.casefold() for one in own):
                yield (owner,), _order(one, other) or ("<" if one <= other else ">")
        elif len(own) > 1:
            for (name, values), (other_name, others) in combinations(
                sorted((one.name, _values(one.tree)) for one in own), 2
            ):
                for one, other in product(values, others) if name != other_name else ():
                    yield (owner, name, other_name), _order(one, other) or ("=" if one == other else "≠")


def _values(argument: Tree) -> list[str]:
    """Its own, or those of its list or label."""
    leaves = [argument] if argument.is_leaf else [one for one in argument.children if one.is_leaf and one.key is None]
    return [leaf.text.casefold() for leaf in leaves if leaf.text.casefold() not in ("true", "false", "none", "null")]


def _order(one: str, other: str) -> str:
    """Of two numbers, times or dates. It is empty for anything else."""
    keys: list[Any]
    if not (one[-1:].isdecimal() and other[-1:].isdecimal()):
        return ""
    if _NUMBER.fullmatch(one) and _NUMBER.fullmatch(other):
        keys = [float(one), float(other)]
    elif _CLOCK_OR_DATE.fullmatch(one) and _CLOCK_OR_DATE.fullmatch(other):
        keys = [list(map(int, re.split("[:-]", text))) for text in (one, other)]
    else:
        return ""
    return "<" if keys[0] < keys[1] else ">" if keys[0] > keys[1] else "="
