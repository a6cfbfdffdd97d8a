"""A question's split as training sees it: where its inner spans are, and what each must mean."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from fairseq_compgen.models.lasp.composition import Composition
from fairseq_compgen.models.lasp.trajectory import Question, Span, Trajectory, trajectory_of, tree_of
from fairseq_compgen.pairs import Words
from fairseq_compgen.spans.derivation import Pattern


class Piece(NamedTuple):
    start: int
    stop: int
    meaning: Words


Split = tuple[Piece, ...]
SpanPair = tuple[Span, Pattern]


class Example(NamedTuple):
    question: Question
    gold: Words
    composition: Composition

    def trajectory(self, split: Split) -> Trajectory | None:
        return trajectory_of(self.question, (piece[:2] for piece in split))

    def span_pairs(self, split: Split) -> list[SpanPair]:
        """Each span with its sub-form, the outermost last. None of them unless they compose to the gold form."""
        if (trajectory := self.trajectory(split)) is None:
            return []
        meanings = {piece[:2]: piece.meaning for piece in split} | {(0, len(self.question)): self.gold}
        pairs = []
        for start, span in tree_of(self.question, trajectory).walk():
            inner = [meanings[at, at + part.width] for at, part in span.placed(start)]
            sub_form = self.composition.outer(meanings[start, start + span.width], inner)
            adds_nothing = sub_form == (0,) and span.width < len(self.question)
            if sub_form is None or adds_nothing:
                return []
            pairs.append((span, sub_form))
        return pairs

    def allows(self, split: Split, max_span: int) -> bool:
        pairs = self.span_pairs(split)
        return bool(pairs) and all(len(span) <= max_span for span, _ in pairs[:-1])

    def fitted(self, pieces: Iterable[Piece], max_span: int) -> Split:
        """Those that go with the ones before them."""
        split: Split = ()
        for piece in pieces:
            split = (*split, piece) if self.allows((*split, piece), max_span) else split
        return split
