"""Drops or adds an optional slot with the words that introduce it, as `on Monday` in `a bus to Rome on Monday`.

No word may be left that announces a dropped slot. One is added only if it could be dropped from another sentence of
that function, and fits its new neighbours.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.trees import LIST, Tree
from fairseq_compgen.domains.slots.classes import COMMON
from fairseq_compgen.domains.slots.derivations import placeholder
from fairseq_compgen.domains.slots.edits.sentences import Items, Part, Sentence, Unit, remembered
from fairseq_compgen.domains.slots.edits.usage import Usage, has_unsaid_values
from fairseq_compgen.notations.schema import Schema, holders
from fairseq_compgen.spans.derivation import Rule
from fairseq_compgen.spans.eligible import Hole
from fairseq_compgen.spans.loops import Chance, pick

MARGINS = sorted(((before, after) for before in range(5) for after in range(3)), key=sum)
"""How many words before and after a value may go with it. The fewest that will do are taken."""

FREQUENT = 6
"""A slot with this many uses is added only with words that bring it in twice."""


class SlotPhrase(NamedTuple):
    words: Items
    tokens: Items
    part: Part
    name: str
    hole: Hole
    """The hole that the part has in training, which says what other values may replace it."""

    @property
    def frame(self) -> Items:
        return tuple([placeholder(self.part.role) if item is self.part else item for item in self.words])


class OptionalSlots:
    def __init__(
        self, train: Sequence[tuple[Sentence, Rule]], usage: Usage, schema: Schema, vary: Callable[..., Part]
    ) -> None:
        """`vary(part, hole, chance)` draws another part that fits the hole."""
        self._usage, self._schema, self._vary = usage, schema, vary
        self._removable, self._open_holders = remembered(self._find_removable), remembered(self._find_open_holders)
        self._phrases: dict[tuple[str, str], dict[str, list[SlotPhrase]]] = defaultdict(lambda: defaultdict(list))
        for sentence, rule in progress(train, "finding optional slots"):
            for number, (at, part) in enumerate(sentence.parts):
                if found := self._removable(sentence, at, part):
                    start, stop, unit = found
                    tokens = sentence.tokens[unit.start : unit.stop]
                    phrase = SlotPhrase(sentence.words[start:stop], tokens, part, unit.name, (rule, number))
                    self._phrases[sentence.function, unit.owner][unit.name].append(phrase)
        uses = Counter(part.role for sentence, _ in train for _, part in sentence.parts)
        frames = Counter(one.frame for own in self._phrases.values() for one in chain(*own.values()))
        for phrases in (phrases for own in self._phrases.values() for phrases in own.values()):
            phrases[:] = [one for one in phrases if frames[one.frame] > 1 or uses[one.part.role] < FREQUENT]

    def _is_optional(self, unit: Unit) -> bool:
        return not self._schema.get(unit.owner, {}).get(unit.name, (1,))[0]

    def _unit_of(self, sentence: Sentence, part: Part) -> Unit | None:
        """Finds the optional unit around a part. That is all of `filter={"min": 3}` if `filter` is never empty.

        An item of a list is never left empty beside others: the words that asked for it may go with its last value.
        """
        units = list(sentence.units(part))
        for unit, outer in zip_longest(units, units[1:]):
            if outer and outer.holder.kind == LIST and len(outer.holder.children) > 1:
                continue
            is_left_out = outer and unit.holder.key is not None and self._is_optional(outer)
            if self._is_optional(unit) and not (is_left_out and 0 not in self._usage.sizes[unit.owner]):
                # With every key in every row, only a given schema can have said that this one is optional.
                has_all = len(unit.holder.children) == len(self._schema[unit.owner])
                return unit if has_all or self._usage.varies_in_size(unit.owner) else None
        return None

    def _find_removable(self, sentence: Sentence, at: int, part: Part) -> tuple[int, int, Unit] | None:
        """Finds the words that go with an optional part. They must be common, and the words around them must join."""
        words, usage = sentence.words, self._usage
        if not (unit := self._unit_of(sentence, part)):
            return None
        # Without `on Friday`, the `on Monday` of `Lyon on Friday and Oslo on Monday` would be said of both.
        if any(one.tree.key == unit.name and one.parent is not unit.holder for one in sentence.arguments):
            return None
        for before, after in MARGINS:
            start, stop = at - before, at + 1 + after
            own = words[max(start, 0) : at] + words[at + 1 : stop]
            if start < 1 or stop > len(words) or not all(isinstance(w, str) and usage.uses[w] >= COMMON for w in own):
                continue
            if usage.own_words(sentence.function, part.role).intersection(own):
                continue
            if usage.value_words.intersection(own) and has_unsaid_values(sentence):  # `own` may be their wording
                continue
            if own and not (str(own[-1])[-1].isalnum() and all(str(word)[-1] not in ".?!" for word in own)):
                continue
            if usage.joins(words[:start], words[stop:], sentence.function) and usage.keeps_cues(
                sentence, sentence.without(start, stop, unit)
            ):
                return start, stop, unit
        return None

    def dropped(self, sentence: Sentence, chance: Chance) -> Sentence | None:
        found = self._removable(sentence, *pick(sentence.parts, chance)) if sentence.parts else None
        return found and sentence.without(*found)

    def added(self, sentence: Sentence, chance: Chance) -> Sentence | None:
        """Adds an optional slot. Every slot is equally likely, however rare it is in training."""
        function, words = sentence.function, sentence.words
        if not (open_ones := self._open_holders(sentence)):
            return None
        owner, holder = pick(open_ones, chance)
        phrases = pick(list(self._phrases[function, owner].values()), chance)
        if not phrases or any(part.role == phrases[0].part.role for _, part in sentence.parts):
            return None
        phrase = pick(phrases, chance)
        part = self._vary(phrase.part, phrase.hole, chance)
        new_words, tokens = (tuple([part if item is phrase.part else item for item in side]) for side in phrase[:2])
        places = [
            at
            for at in _places(sentence, holder)
            if self._usage.joins(words[:at], new_words, function)
            and self._usage.joins(words[:at] + new_words, words[at:], function)
        ]
        new = sentence.adding(pick(places, chance), new_words, tokens, holder) if places else None
        # Dropping the slot again must remove exactly the words that were added.
        found = new and self._find_removable(new, new.words.index(part), part)
        return new if new and found and new.words[found[0] : found[1]] == new_words else None

    def _find_open_holders(self, sentence: Sentence) -> list[tuple[str, Tree]]:
        """Lists the calls and objects that can take another slot. One that occurs twice is ambiguous, and cannot."""
        tree = sentence.tree
        if tree.kind == LIST and len(tree.children) > 1:
            return []
        owners = [owner for owner, _ in holders(tree)]
        named = zip(owners, (node for node in tree.walk() if not node.is_leaf), strict=False)
        return [
            (owner, node)
            for owner, node in named
            if (sentence.function, owner) in self._phrases
            and owners.count(owner) == 1
            and owner not in self._usage.reordered
        ]


@remembered
def _places(sentence: Sentence, holder: Tree) -> list[int]:
    return [at for at in range(1, len(sentence.words) + 1) if not _splits(sentence, at, holder)]


def _splits(sentence: Sentence, at: int, holder: Tree) -> bool:
    """Whether an argument of `holder` at this word would part values that belong together, as `corn | and rice` do."""
    before, after = ([part for place, part in sentence.parts if (place < at) == side] for side in (True, False))
    if not (before and after):
        return False
    both = [sentence.tokens.index(part) for part in (before[-1], after[0])]
    around = [node for node in sentence.tree.walk() if all(node.start <= token < node.stop for token in both)]
    return before[-1].role == after[0].role or not around[-1].start <= holder.start < around[-1].stop
