"""Exact match against raw references."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from fairseq_compgen.core.markers import CUT_OFF, ILL_FORMED, NEVER_RIGHT


def is_whole(words: Sequence[str]) -> bool:
    """Whether a prediction is there, and is marked neither as cut off nor as ill-formed."""
    return bool(words) and {CUT_OFF, ILL_FORMED}.isdisjoint(words)


def matches(reference: str, prediction: str) -> bool:
    words = prediction.split()
    return bool(words) and words == reference.split() and NEVER_RIGHT.isdisjoint(words)


@dataclass(frozen=True)
class Score:
    correct: int
    total: int

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str]], missing: int = 0) -> Score:
        """Scores (reference, prediction) rows. `missing` counts the references that got no prediction."""
        results = [matches(*row) for row in rows]
        return cls(sum(results), len(results) + missing)

    @property
    def percent(self) -> float:
        return 100 * self.correct / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.correct} of {self.total} correct, exact_match {self.percent:.2f}"
