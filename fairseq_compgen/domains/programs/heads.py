"""Exchanges one function and its word, and leaves the words around them.

From "the weight of emma" and "the price of emma", "the book with the lowest price" gets "weight".
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.domains.programs.frames import Frames
from fairseq_compgen.domains.programs.inflections import Inflections
from fairseq_compgen.domains.programs.sorts import Sorts
from fairseq_compgen.domains.programs.surroundings import Use, uses_of
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node, Path
from fairseq_compgen.spans.loops import Chance, pick

SHARED = 0.2
"""A head can replace another if this share of its function's uses are between words that the other has had."""

KNOWN = 10
"""A function with this many uses has shown which sorts it takes. A rarer one takes those of the head it replaces."""


class Head(NamedTuple):
    words: Words
    function: str


class Place(NamedTuple):
    """Where a head of one argument stands in a derivation."""

    head: Head
    path: Path
    beside: tuple[Hashable, Hashable]
    """The word before it and the word after it."""
    argument: Hashable
    """The sort of its argument."""


class Heads:
    share = 0.15
    step = "edit"

    def __init__(self, bank: SpanBank) -> None:
        self._bank, self._sorts = bank, Sorts(bank.examples)
        roots, inflection = uses_of(bank.examples, self._sorts), Inflections(bank.examples).of
        frames = Frames([use for root in roots for use in root.walk() if use.parts], self._sorts)
        places = [place for root in roots for place in self._places(root, ())]
        self._uses = Counter(place.head.function for place in places)
        self._takes: dict[str, set[Hashable]] = defaultdict(set)
        between: dict[Hashable, Counter[Head]] = defaultdict(Counter)
        for head, _, beside, argument in places:
            between[beside, inflection(head.words[-1]), self._sorts.modifies(head.function)][head] += 1
            self._takes[head.function] |= frames.like(argument)
        shared: dict[Head, Counter[Head]] = defaultdict(Counter)
        for heads in between.values():
            for head in heads:
                shared[head].update(heads)
        self._alike = {
            head: [
                other
                for other, count in others.items()
                if other.function != head.function and count >= SHARED * self._uses[other.function]
                if shared[other][head] > 1
                if self._takes[head.function] & self._takes[other.function] & frames.things
            ]
            for head, others in shared.items()
            if head.function not in frames.things
        }

    def __bool__(self) -> bool:
        return any(self._alike.values())

    def reshaped(self, example: Node, chance: Chance) -> Pair | None:
        options = [
            (place, other)
            for place in self._places(uses_of([example], self._sorts)[0], ())
            if self._is_free(example, place)
            for other in self._alike.get(place.head, ())
            if place.argument in self._takes[other.function] or self._uses[other.function] < KNOWN
            if other.function not in example.target
        ]
        if not options:
            return None
        place, other = pick(options, chance)
        node = example.at(place.path)
        source, target, at = node.rule.source, node.rule.target, node.rule.head
        start = occurrences(place.head.words, source)[0]
        source = (*source[:start], *other.words, *source[start + len(place.head.words) :])
        rule = node.rule._replace(source=source, target=(*target[:at], other.function, *target[at + 1 :]))
        new = self._bank.admitted(example.replaced(place.path, Node(rule, node.children)), example)
        return new.pair if new else None

    def _is_free(self, example: Node, place: Place) -> bool:
        """Whether no function above depends on the head's sort."""
        if example.at(place.path).rule.is_bare or self._sorts.modifies(place.head.function):
            return True
        return all(example.at(place.path[:size]).rule.target in self._sorts.wrappers for size in range(len(place.path)))

    def _places(self, use: Use, path: Path) -> Iterator[Place]:
        rule = use.node.rule
        for function, arity, argument in rule.calls:
            if arity != 1 or not isinstance(argument, int) or use.parts[argument].node.rule.is_bare:
                continue
            own, where = (use.parts[function], (*path, function)) if isinstance(function, int) else (use, path)
            source, words = own.node.rule.source, tuple(own.node.rule.label.split())
            symbol = own.node.rule.target[own.node.rule.head]
            if (
                words
                and not rule.type
                and (found := occurrences(words, source))
                and (own is not use or symbol == function)
            ):
                padded = (own.setting.before[-1], *source, own.setting.after)
                beside = padded[found[0]], padded[found[0] + len(words) + 1]
                yield Place(Head(words, str(symbol)), where, beside, use.parts[argument].sort)
        for at, part in enumerate(use.parts):
            yield from self._places(part, (*path, at))
