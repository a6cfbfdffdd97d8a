"""Draws one or two of the edits."""

from __future__ import annotations

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.progress import progress
from fairseq_compgen.domains.slots.derivations import SENTENCE
from fairseq_compgen.domains.slots.edits.filler import Filler
from fairseq_compgen.domains.slots.edits.joins import Joins
from fairseq_compgen.domains.slots.edits.lists import Lists
from fairseq_compgen.domains.slots.edits.optional import OptionalSlots
from fairseq_compgen.domains.slots.edits.sentences import Part, Sentence, remembered
from fairseq_compgen.domains.slots.edits.usage import Usage
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.notations.worded import is_filler
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.eligible import Hole, Site, Span
from fairseq_compgen.spans.loops import Chance, pick

TRIES = 4
MAX_EDITS = 2


class Editor:
    """Edits derivations of the slots aligner. It is falsy if the bank has none."""

    share = 0.5
    """The share of the draws that edit. The others exchange spans."""
    step = "edit"

    def __init__(self, bank: SpanBank, notation: Typed) -> None:
        self._bank, self._notation = bank, notation
        self._opened = remembered(self._open)
        self._train = [
            (found, tree.rule) for tree in progress(bank.examples, "preparing edits") if (found := self._opened(tree))
        ]
        sentences = [sentence for sentence, _ in self._train]
        usage = Usage(sentences)
        optional, filler = OptionalSlots(self._train, usage, notation.roles, self._varied), Filler(sentences, usage)
        lists = Lists(self._train, usage, notation.roles, self._varied)
        self._edits = [optional.added, optional.added, optional.dropped, lists.resized, filler.crossed, filler.led_in]
        if joins := Joins(sentences):
            self._edits.append(joins.joined)

    def __bool__(self) -> bool:
        return bool(self._train)

    def _open(self, tree: Node) -> Sentence | None:
        """Opens a derivation for editing, unless it is of one of two kinds.

        Filler that stands in the target would have to be edited there too. And a target with variables is a logical
        form, whose terms depend on each other: `for 20 euros` cannot be added to a question for the price.
        """
        if tree.rule.type != SENTENCE:
            return None
        target = (sentence := Sentence.of(tree)).tree
        has_filler = self._notation.has_words and any(map(is_filler, target.children))
        return None if has_filler or any(node.is_variable for node in target.walk()) else sentence

    def _varied(self, part: Part, hole: Hole, chance: Chance) -> Part:
        pool = self._bank.pools[self._bank.pool_at(Site(Span(part.node, part.node.source), (), hole))]
        return Part(self._bank.spans[pick(pool, chance)].top if pool else part.node, part.role)

    def reshaped(self, example: Node, chance: Chance) -> Pair | None:
        if not (sentence := self._opened(example)):
            return None
        made, wanted = None, 1 + int(chance.random() * MAX_EDITS)
        for _ in range(TRIES):
            new = pick(self._edits, chance)(sentence, chance)
            if new and (node := self._bank.admitted(new.node, example)):
                sentence, made, wanted = new, node.pair, wanted - 1
            if not wanted:
                break
        return made
