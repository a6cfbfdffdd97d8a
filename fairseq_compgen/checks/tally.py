"""Counts the pairs that each check rejects, and keeps the shortest as examples."""

from __future__ import annotations

from collections import Counter, defaultdict

from fairseq_compgen.core.pairs import Pair

EXAMPLES = 3


class Tally:
    def __init__(self) -> None:
        self.passed = 0
        self.rejected: Counter[str] = Counter()
        """By the check's name. A pair counts for the first check that it fails."""
        self.examples: dict[str, list[Pair]] = defaultdict(list)

    @property
    def drawn(self) -> int:
        return self.passed + self.rejected.total()

    def reject(self, check: str, pair: Pair) -> None:
        self.rejected[check] += 1
        if pair not in (shown := self.examples[check]):
            shown[:] = sorted([*shown, pair], key=lambda one: len(one.source) + len(one.target))[:EXAMPLES]
