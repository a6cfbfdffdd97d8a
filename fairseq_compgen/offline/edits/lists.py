"""Grows or shrinks a list by one item, with the words that training puts between items: `ham, egg and corn`."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairseq_compgen.notations.schema import Schema
from fairseq_compgen.offline.edits.sentences import Items, Part, Sentence, Unit
from fairseq_compgen.spans.derivation import Rule
from fairseq_compgen.spans.eligible import Slot
from fairseq_compgen.spans.loops import Chance, pick

MAX_SEPARATOR = 2
SEPARATOR_USES = 2


class Item(NamedTuple):
    at: int
    part: Part
    unit: Unit
    frame: Items
    """Its unit without the part, which tells `topping ( … )` from `not ( topping ( … ) )`."""


class Lists:
    def __init__(self, train: Sequence[tuple[Sentence, Rule]], schema: Schema, vary: Callable[..., Part]) -> None:
        self._schema, self._vary = schema, vary
        seen: Counter[tuple[str, bool, Items]] = Counter()
        self._donors: dict[str, list[tuple[Part, Slot]]] = defaultdict(list)
        self._openers: set[tuple[str, Items]] = set()
        """The words that a list of several items has followed."""
        for sentence, rule in train:
            for run in self._runs(sentence, lambda role, between: 0 < len(between) <= MAX_SEPARATOR):
                role, slot_of = run[0].part.role, {part: slot for slot, (_, part) in enumerate(sentence.parts)}
                seen.update((role, b is run[-1], sentence.words[a.at + 1 : b.at]) for a, b in pairwise(run))
                self._donors[role] += [(item.part, (rule, slot_of[item.part])) for item in run[1:]]
                self._openers |= {(role, sentence.words[: run[0].at][-1:])} if len(run) > 1 else set()
        self._separators: dict[tuple[str, bool], list[Items]] = defaultdict(list)
        """By role, and by whether the last item follows."""
        for (role, is_last, between), count in seen.items():
            self._separators[role, is_last] += [between] * count * (count >= SEPARATOR_USES)

    def _runs(self, sentence: Sentence, separates: Callable[[str, Items], bool]) -> list[list[Item]]:
        """The parts that may repeat, those of one list together."""
        runs: list[list[Item]] = []
        last = None
        for at, part in sentence.parts:
            units = sentence.units(part, self._schema)
            unit = next((one for one in units if self._schema.get(one.owner, {}).get(one.name, (0, 0))[1] > 1), None)
            frame = tuple(t for t in sentence.tokens[unit.start : unit.stop] if t is not part) if unit else ()
            item = Item(at, part, unit, frame) if unit else None
            if item and last and _is_sibling(last, item) and separates(part.role, sentence.words[last.at + 1 : at]):
                runs[-1].append(item)
            elif item:
                runs.append([item])
            last = item
        return runs

    def _is_separator(self, role: str, between: Items) -> bool:
        return any(between in self._separators[role, is_last] for is_last in (True, False))

    def resized(self, sentence: Sentence, chance: Chance) -> Sentence | None:
        runs = [run for run in self._runs(sentence, self._is_separator) if self._separators[run[0].part.role, True]]
        if not runs:
            return None
        run = pick(runs, chance)
        role, words = run[0].part.role, sentence.words
        if len(run) > 1 and chance.random() < 0.5:
            gone, following = pick(list(pairwise(run)), chance)
            if following is run[-1] and gone is not run[0]:  # `a, b and c` keeps its `and`
                return sentence.without(run[-3].at + 1, gone.at + 1, gone.unit)
            return sentence.without(gone.at, following.at, gone.unit)
        if len(run) == 1 and (role, words[: run[0].at][-1:]) not in self._openers:
            return None
        part, first = self._vary(*pick(self._donors[role], chance), chance), run[0]
        tokens = tuple(part if t is first.part else t for t in sentence.tokens[first.unit.start : first.unit.stop])
        between = pick(self._separators[role, len(run) == 1] or self._separators[role, True], chance)
        return sentence.adding(first.at + 1, (*between, part), tokens, first.unit.holder)


def _is_sibling(one: Item, other: Item) -> bool:
    return (one.part.role, one.unit.holder.start, one.frame) == (other.part.role, other.unit.holder.start, other.frame)
