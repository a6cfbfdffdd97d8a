"""Where a token repeats, only the target's brackets can tell which of its words goes with which."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from fairseq_compgen.aligners.trees.links import Links
from fairseq_compgen.notations.terms import Term
from fairseq_compgen.pairs import Pair

MAX_TRIALS = 30
"""For one pair."""


def untangled(pair: Pair, top: Term, links: Links) -> Links:
    """The links, after each exchange between two like tokens that leaves fewer terms parted by another's words."""
    places: dict[str, list[int]] = defaultdict(list)
    for token in sorted({token for _, token in links}):
        places[pair.target[token]].append(token)
    exchanges = (both for like in places.values() for both in combinations(like, 2))
    terms = [(term.start, term.stop) for term in top.walk() if term.parts]
    parted = None
    for _, (one, other) in zip(range(MAX_TRIALS), exchanges, strict=False):
        parted = sum(_parted(terms, links)) if parted is None else parted
        if not parted:
            break
        trial = {(word, {one: other, other: one}.get(token, token)) for word, token in links}
        if (fewer := sum(_parted(terms, trial))) < parted:
            links, parted = trial, fewer
    return links


def _parted(terms: list[tuple[int, int]], links: Links) -> Iterator[bool]:
    linked = {word for word, _ in links}
    for start, stop in terms:
        if own := {word for word, token in links if start <= token < stop}:
            yield not own.issuperset(linked.intersection(range(min(own), max(own))))
