"""A split of a question (its inner spans, each with its required meaning), and the memory of the best splits."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.models.lasp.composition import Composition
from fairseq_compgen.models.lasp.trajectory import Question, Span, Trajectory, trajectory_of, tree_of
from fairseq_compgen.spans.derivation import Pattern

MAX_QUESTIONS = 30_000
"""The memory holds this many questions, and then forgets the one that it stored longest ago."""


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
        """Lists each span with its sub-form, the outermost last, or nothing if they do not compose to the gold form."""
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
        """Takes the pieces in order, and skips each that would make the split invalid."""
        split: Split = ()
        for piece in pieces:
            split = (*split, piece) if self.allows((*split, piece), max_span) else split
        return split


class Memory:
    """The trajectory memory (section 3.1): for each training pair its best splits, the best first."""

    def __init__(self, size: int, questions: int = MAX_QUESTIONS) -> None:
        self._size, self._questions = size, questions
        self._splits: dict[Pair, list[Split]] = {}
        self._changes: dict[Pair, list[Split]] = {}

    def get(self, pair: Pair) -> list[Split] | None:
        return self._splits.get(pair)

    def store(self, pair: Pair, ranked: Sequence[Split]) -> None:
        self._changes[pair] = list(dict.fromkeys(ranked))[: self._size]
        self.update({pair: self._changes[pair]})

    def take_changes(self) -> dict[Pair, list[Split]]:
        """Returns what has been stored since the last call, for the other workers' `update`."""
        changes, self._changes = self._changes, {}
        return changes

    def update(self, entries: Mapping[Pair, list[Split]]) -> None:
        for pair, splits in entries.items():
            self._splits.pop(pair, None)
            self._splits[pair] = splits
            if len(self._splits) > self._questions:
                del self._splits[next(iter(self._splits))]

    def state_dict(self) -> list[Any]:
        """Returns the memory in plain types, which `weights_only` reads."""
        return [
            (str(pair), [[(start, stop, " ".join(meaning)) for start, stop, meaning in split] for split in splits])
            for pair, splits in self._splits.items()
        ]


def read_memory(state: list[Any]) -> dict[Pair, list[Split]]:
    """Reads what `Memory.state_dict` returned."""
    return {
        Pair.from_text(*text.split("\t")): [
            tuple(Piece(start, stop, tuple(form.split())) for start, stop, form in split) for split in splits
        ]
        for text, splits in state
    }
