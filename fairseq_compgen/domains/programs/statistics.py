"""Finds the variables of a training set, the symbols that need no word, and how often each word is linked."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.terms import Kind, Term
from fairseq_compgen.domains.programs.links import Links

ALWAYS, MIN_USES = 0.97, 5
MOSTLY = 0.8
SELDOM = 0.1

_VARIABLE = re.compile(r"[$?]\w+")


class LinkedPair(NamedTuple):
    pair: Pair
    top: Term
    links: Links


def find_variables(pairs: Sequence[tuple[Pair, Term]]) -> frozenset[str]:
    """Finds the arguments that the source lacks, and that mostly look like `$0` or `?x` or occur twice in a target."""
    rows: Counter[str] = Counter()
    as_variable: Counter[str] = Counter()
    for (source, target), top in pairs:
        inside = (part for term in top.walk() if term.kind is Kind.CALL for part in term.parts)
        leaves = Counter(target[leaf.head] for part in inside for leaf in (part, *part.parts) if _is_leaf(part, leaf))
        rows.update(set(target))
        as_variable.update(t for t in leaves if t not in source and (target.count(t) > 1 or _VARIABLE.fullmatch(t)))
    return frozenset(token for token, count in as_variable.items() if count >= MOSTLY * rows[token])


def find_implied(pairs: Sequence[tuple[Pair, Term]]) -> frozenset[str]:
    """Finds the labels and functions that the call around them always has. A link to one would be by chance.

    In `call Ada → call ( who = Ada )`, `who` comes with every `call` and with nothing else, so it has no word.
    """
    uses: Counter[str] = Counter()
    under: Counter[tuple[str, str]] = Counter()
    for (_, target), top in pairs:
        for term in top.walk():
            if term.kind is not Kind.SEQUENCE:
                uses[target[term.head]] += 1
            if term.kind is Kind.CALL:
                inner = {target[part.head] for part in term.parts if part.kind in (Kind.CALL, Kind.LABELLED)}
                under.update((target[term.head], head) for head in inner)
    implied: Counter[str] = Counter()
    for (outer, head), count in under.items():
        if count >= ALWAYS * uses[outer]:
            implied[head] += count
    return frozenset(head for head, count in implied.items() if count >= max(MIN_USES, ALWAYS * uses[head]))


def _is_leaf(argument: Term, term: Term) -> bool:
    return term.kind is Kind.WORD and (term is argument or argument.kind is not Kind.CALL)


class Statistics:
    def __init__(self, rows: Sequence[LinkedPair]) -> None:
        self._uses: list[Counter[str]] = [Counter(), Counter()]
        self._linked: list[Counter[str]] = [Counter(), Counter()]
        for pair, _, links in rows:
            for side, words in enumerate(pair):
                self._uses[side].update(words)
                self._linked[side].update(words[at] for at in {link[side] for link in links})
        self.unordered_lists = _unordered_lists(rows)
        """Functions, such as `and`, whose arguments vary in number and do not follow the order of the words."""

    def uses(self, side: int, word: str) -> int:
        return self._uses[side][word]

    def linked_share(self, side: int, word: str) -> float:
        """Returns how often other pairs link a word (side 0) or token (side 1) that has no link in one pair."""
        return self._linked[side][word] / max(self._uses[side][word] - 1, 1)


def _unordered_lists(rows: Sequence[LinkedPair]) -> frozenset[str]:
    """Finds the functions whose arguments ignore the order of the words. A member is only exchanged within its head.

    Otherwise "to Rome from Oslo" could get both `and ( from … , to … )` and `and ( to … , from … )`.
    """
    orders: dict[str, Counter[int]] = defaultdict(Counter)
    shapes: dict[str, set[tuple[str, ...]]] = defaultdict(set)
    for (_, target), top, links in rows:
        for term in top.walk():
            if term.kind is not Kind.CALL:
                continue
            head = target[term.head]
            shapes[head].add(tuple([target[part.head] if part.kind is Kind.LABELLED else "" for part in term.parts]))
            if len(term.parts) > 1:
                linked = ([word for word, token in links if part.start <= token < part.stop] for part in term.parts)
                firsts = [min(words) for words in linked if words]
                if len(firsts) > 1:
                    orders[head][(firsts == sorted(firsts)) - (firsts == sorted(firsts, reverse=True))] += 1
    return frozenset(
        head
        for head, seen in orders.items()
        if len(shapes[head]) > 1 and max(seen[1], seen[-1]) < (1 - SELDOM) * seen.total()
    )
