"""What an edit of one slot may not do to the others."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

from fairseq_compgen.aligners.slots.classes import SHARED
from fairseq_compgen.aligners.slots.derivations import END, START
from fairseq_compgen.notations.schema import holders
from fairseq_compgen.notations.trees import LIST, Tree
from fairseq_compgen.offline.edits.sentences import Part, Sentence, remembered
from fairseq_compgen.pairs import Words

USES, NEARLY_ALL = 4, 0.97
"""One argument decides another if it does so in this share of each size's rows, and two outcomes have this many."""

Arguments = dict[str, Tree]


class Companions:
    """Arguments that follow from whether another is there, or from its length.

    `unit="celsius"` may come just when `temperature` does, and `seats` may be the number of `guests`.
    """

    def __init__(self, train: Sequence[Sentence]) -> None:
        calls: dict[str, list[tuple[Arguments, int]]] = defaultdict(list)
        for tree, times in Counter(sentence.tree for sentence in train).items():
            for owner, own in _arguments(tree):
                calls[owner].append((own, times))
        self._rules = {owner: list(_rules(own)) for owner, own in calls.items()}
        self._are_obeyed = remembered(self._check)

    def allow(self, sentence: Sentence) -> bool:
        return self._are_obeyed(sentence.tree)

    def _check(self, tree: Tree) -> bool:
        return all(
            (_size(own.get(cause)), _outcome(own.get(effect))) in seen
            for owner, own in _arguments(tree)
            for cause, effect, seen in self._rules.get(owner, ())
        )


def _arguments(tree: Tree) -> Iterator[tuple[str, Arguments]]:
    return ((owner, {one.name: one.tree for one in own}) for owner, own in holders(tree))


def _size(argument: Tree | None) -> int | None:
    return None if argument is None else len(argument.children) if argument.kind == LIST else 1


def _outcome(argument: Tree | None) -> str | None:
    """All parts have one text."""
    return None if argument is None else argument.text


def _rules(calls: list[tuple[Arguments, int]]) -> Iterator[tuple[str, str, set[tuple[int | None, str | None]]]]:
    """Each as two names, and the sizes of the one that go with outcomes of the other."""
    for cause, effect in permutations(dict.fromkeys(name for own, _ in calls for name in own), 2):
        seen: Counter[tuple[int | None, str | None]] = Counter()
        for own, times in calls:
            seen[_size(own.get(cause)), _outcome(own.get(effect))] += times
        usual = {size: (outcome, times) for (size, outcome), times in reversed(seen.most_common())}
        cases = Counter(size for size, _ in seen.elements())
        outcomes = {outcome for outcome, times in usual.values() if times >= USES}
        if len(outcomes) > 1 and all(times >= NEARLY_ALL * cases[size] for size, (_, times) in usual.items()):
            yield cause, effect, {(size, outcome) for size, (outcome, _) in usual.items()}


class _Place(NamedTuple):
    """Of a part: its role, those of the parts around it, and the word before it."""

    function: str
    word: str
    before: str
    role: str
    after: str


class Rivals:
    """Roles that take the same values after the same word, so that the slots around them tell them apart.

    `at 5` is an arrival after `arriving on Friday`, and a departure after `leaving on Friday`.
    """

    def __init__(self, train: Sequence[Sentence]) -> None:
        self._values: dict[str, set[Words]] = defaultdict(set)
        self._roles: dict[tuple[str, str], set[str]] = defaultdict(set)
        self._seen: set[_Place] = set()
        for sentence in train:
            for (_, part), place in zip(sentence.parts, _places(sentence), strict=True):
                self._values[part.role].add(part.node.source)
                self._roles[place.function, place.word].add(place.role)
                self._seen |= _halves(place)
        self._has_rival = remembered(self._find_rival)

    def allow(self, sentence: Sentence) -> bool:
        contested = (one for one in _places(sentence) if self._has_rival(one.function, one.word, one.role))
        return all(_halves(place) <= self._seen for place in contested)

    def _find_rival(self, function: str, word: str, role: str) -> bool:
        own = self._values[role]
        others = (self._values[other] for other in self._roles[function, word] if other != role)
        return any(len(own & theirs) >= max(2, SHARED * min(len(own), len(theirs))) for theirs in others)


def _places(sentence: Sentence) -> Iterator[_Place]:
    roles = [START, *(part.role for _, part in sentence.parts), END]
    for number, (at, _) in enumerate(sentence.parts):
        left = sentence.words[at - 1] if at else START
        word = left.role if isinstance(left, Part) else left.casefold()
        yield _Place(sentence.function, word, *roles[number : number + 3])


def _halves(place: _Place) -> set[_Place]:
    return {place._replace(before=""), place._replace(after="")}
