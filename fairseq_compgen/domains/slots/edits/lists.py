"""Grows or shrinks a list by one item, with the words that training puts between items: `ham, egg and corn`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairseq_compgen.domains.slots.edits.sentences import Items, Part, Sentence, Unit
from fairseq_compgen.domains.slots.edits.usage import Usage
from fairseq_compgen.notations.schema import Schema
from fairseq_compgen.spans.derivation import Rule
from fairseq_compgen.spans.eligible import Hole
from fairseq_compgen.spans.loops import Chance, pick

MAX_SEPARATOR = 2
SEPARATOR_USES = 2

ItemKind = tuple[str, ...]
"""The roles of an item's first and last value. For an item of one value, its role and the tokens around it."""


class Item(NamedTuple):
    """An item of a list: one value, as `ham`, or several that form one object or call, as `two teas`."""

    start: int
    stop: int
    unit: Unit
    kind: ItemKind

    def of(self, sentence: Sentence) -> Sentence:
        return Sentence(sentence.words[self.start : self.stop], sentence.tokens[self.unit.start : self.unit.stop])


class Lists:
    def __init__(
        self, train: Sequence[tuple[Sentence, Rule]], usage: Usage, schema: Schema, vary: Callable[..., Part]
    ) -> None:
        self._usage, self._schema, self._vary = usage, schema, vary
        seen: Counter[tuple[ItemKind, bool, Items]] = Counter()
        self._donors: dict[ItemKind, list[tuple[Sentence, dict[Part, Hole]]]] = defaultdict(list)
        self._openers: set[tuple[ItemKind, Items]] = set()
        """The words that a list of several items has followed."""
        for sentence, rule in train:
            holes: dict[Part, Hole] = {part: (rule, hole) for hole, (_, part) in enumerate(sentence.parts)}
            for run in self._runs(sentence, lambda kind, between: 0 < len(between) <= MAX_SEPARATOR):
                kind = run[0].kind
                seen.update((kind, b is run[-1], sentence.words[a.stop : b.start]) for a, b in pairwise(run))
                self._donors[kind] += [(item.of(sentence), holes) for item in run[1:]]
                if len(run) > 1:
                    self._openers.add((kind, sentence.words[: run[0].start][-1:]))
        self._separators: dict[tuple[ItemKind, bool], list[Items]] = defaultdict(list)
        """The words between two items, by their kind and by whether the second is the last."""
        for (kind, is_last, between), count in seen.items():
            if count >= SEPARATOR_USES:
                self._separators[kind, is_last] += [between] * count

    def _may_repeat(self, owner: str, name: str) -> bool:
        is_open = self._usage.varies_in_size(owner) and owner not in self._usage.reordered
        return is_open and self._schema.get(owner, {}).get(name, (0, 0))[1] > 1

    def _values(self, sentence: Sentence) -> Iterator[Item]:
        for at, part in sentence.parts:
            if unit := next((one for one in sentence.units(part) if self._may_repeat(one.owner, one.name)), None):
                frame = (token for token in sentence.tokens[unit.start : unit.stop] if isinstance(token, str))
                yield Item(at, at + 1, unit, (part.role, *frame))

    def _objects(self, sentence: Sentence) -> Iterator[Item]:
        """Yields the objects and calls that may repeat, if all their values are parts with no other part among them."""
        for argument in sentence.arguments:
            tree = argument.tree
            if tree.is_leaf or not self._may_repeat(argument.owner, argument.name):
                continue
            own = [(at, part) for at, part in sentence.parts if part in sentence.tokens[tree.start : tree.stop]]
            if 1 < len(own) == sum(node.is_leaf for node in tree.walk()):
                (start, first), (end, last) = own[0], own[-1]
                if sum(start <= at <= end for at, _ in sentence.parts) == len(own):
                    unit = Unit(tree.start, tree.stop, argument.parent, argument.owner, argument.name)
                    yield Item(start, end + 1, unit, (first.role, last.role))

    def _runs(self, sentence: Sentence, separates: Callable[[ItemKind, Items], bool]) -> list[list[Item]]:
        """Groups the items that may repeat by the list that they are in."""
        runs: list[list[Item]] = []
        for items in (self._values(sentence), self._objects(sentence)):
            last = None
            for item in sorted(items, key=lambda one: one.start):
                between = sentence.words[last.stop : item.start] if last else ()
                if last and _follows(item, last, between) and separates(item.kind, between):
                    runs[-1].append(item)
                else:
                    runs.append([item])
                last = item
        return runs

    def _is_separator(self, kind: ItemKind, between: Items) -> bool:
        return any(between in self._separators[kind, is_last] for is_last in (True, False))

    def resized(self, sentence: Sentence, chance: Chance) -> Sentence | None:
        runs = [run for run in self._runs(sentence, self._is_separator) if self._separators[run[0].kind, True]]
        if not runs:
            return None
        run = pick(runs, chance)
        first, kind = run[0], run[0].kind
        is_smallest = len(first.unit.holder.children) <= min(self._usage.sizes[first.unit.owner])
        if len(run) > 1 and not is_smallest and chance.random() < 0.5:
            gone, following = pick(list(pairwise(run)), chance)
            if following is run[-1] and gone is not first:  # `a, b and c` keeps its `and`
                return sentence.without(run[-3].stop, gone.stop, gone.unit)
            return sentence.without(gone.start, following.start, gone.unit)
        if len(run) == 1 and (kind, sentence.words[: first.start][-1:]) not in self._openers:
            return None
        donor, holes = pick(self._donors[kind], chance)
        varied = {part: self._vary(part, holes[part], chance) for _, part in donor.parts}
        words, tokens = (tuple([varied[one] if isinstance(one, Part) else one for one in side]) for side in donor.sides)
        between = pick(self._separators[kind, len(run) == 1] or self._separators[kind, True], chance)
        return sentence.adding(first.stop, (*between, *words), tokens, first.unit.holder)


def _follows(item: Item, last: Item, between: Items) -> bool:
    is_sibling = (item.kind, item.unit.holder.start) == (last.kind, last.unit.holder.start)
    return is_sibling and all(isinstance(word, str) for word in between)
