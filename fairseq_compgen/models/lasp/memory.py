"""The trajectory memory (section 3.1)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from fairseq_compgen.models.lasp.pieces import Piece, Split
from fairseq_compgen.pairs import Pair

QUESTIONS = 30_000
"""Beyond this many, the one that was stored longest ago is forgotten."""


class Memory:
    """For each training pair, its best trajectories with their repaired meanings, the best first."""

    def __init__(self, size: int, questions: int = QUESTIONS) -> None:
        self._size, self._questions = size, questions
        self._splits: dict[Pair, list[Split]] = {}

    def get(self, pair: Pair) -> list[Split] | None:
        return self._splits.get(pair)

    def store(self, pair: Pair, ranked: Sequence[Split]) -> None:
        self._splits.pop(pair, None)
        self._splits[pair] = list(dict.fromkeys(ranked))[: self._size]
        if len(self._splits) > self._questions:
            del self._splits[next(iter(self._splits))]

    def state_dict(self) -> list[Any]:
        """In plain types, which `weights_only` reads."""
        return [
            (str(pair), [[(start, stop, " ".join(meaning)) for start, stop, meaning in split] for split in splits])
            for pair, splits in self._splits.items()
        ]

    def load_state_dict(self, state: list[Any]) -> None:
        for text, splits in state:
            ranked = [tuple(Piece(start, stop, tuple(form.split())) for start, stop, form in split) for split in splits]
            self.store(Pair.from_text(*text.split("\t")), ranked)
