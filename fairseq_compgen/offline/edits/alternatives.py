"""Keeps an edit from adding a slot beside one that it stands in for, as `every day` does for `on Monday`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations

from fairseq_compgen.notations.schema import holders
from fairseq_compgen.offline.edits.sentences import Part, Sentence

EXPECTED, RARELY = 5, 0.1
"""Two slots are alternatives if chance would bring them together so many times, and at most this share of that came."""


class Alternatives:
    def __init__(self, train: Sequence[Sentence]) -> None:
        calls: dict[str, list[set[str]]] = defaultdict(list)
        for owner, names in (call for sentence in train for call in _calls(sentence)):
            calls[owner].append(names)
        self._of: dict[tuple[str, str], set[str]] = defaultdict(set)
        for owner, own in calls.items():
            for one, other in _kept_apart(own):
                self._of[owner, one].add(other)

    def allow(self, sentence: Sentence, owner: str, name: str) -> bool:
        """Whether this slot may be added."""
        others = self._of.get((owner, name))
        return not others or all(others.isdisjoint(names) for holder, names in _calls(sentence) if holder == owner)


def _calls(sentence: Sentence) -> Iterator[tuple[str, set[str]]]:
    """Each owner with the names of its arguments. A part may hold its own name, which its role then gives."""
    for owner, own in holders(sentence.tree):
        found = ((one.name, sentence.tokens[one.tree.start]) for one in own)
        yield (
            owner,
            {first.role.removeprefix(f"{owner}.") if isinstance(first, Part) else name for name, first in found},
        )


def _kept_apart(calls: list[set[str]]) -> Iterator[tuple[str, str]]:
    """Only slots that do come with other optional ones count. Rows with one slot each say nothing against two."""
    uses = Counter(name for names in calls for name in names)
    optional = {name for name, count in uses.items() if count < (1 - RARELY) * len(calls)}
    together = Counter(both for names in calls for both in permutations(names & optional, 2))

    def by_chance(one: str, other: str) -> float:
        return uses[one] * uses[other] / len(calls)

    mixing = {both[0] for both, count in together.items() if count > max(1, RARELY * by_chance(*both))}
    frequent = (both for both in permutations(mixing, 2) if by_chance(*both) >= EXPECTED)
    return (both for both in frequent if together[both] <= RARELY * by_chance(*both))
