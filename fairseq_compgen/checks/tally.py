"""Counts the pairs that each check has seen and rejected, and keeps the shortest as examples."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from pathlib import Path

from fairseq_compgen.core.files import damaged
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.stored.versions import CHECKS_FORMAT

TALLY = "checks.json"
EXAMPLES = 3


class Tally:
    def __init__(self) -> None:
        self.seen: Counter[str] = Counter()
        """By the check's name. A check sees only the pairs that have passed those before it."""
        self.rejected: Counter[str] = Counter()
        self.examples: dict[str, list[Pair]] = defaultdict(list)

    def reject(self, check: str, pair: Pair) -> None:
        self.rejected[check] += 1
        if pair not in (shown := self.examples[check]):
            shown[:] = sorted([*shown, pair], key=lambda one: len(one.source) + len(one.target))[:EXAMPLES]

    def share(self, check: str) -> float:
        """The share that it rejects of the pairs that it sees."""
        return self.rejected[check] / self.seen[check]

    @property
    def passing(self) -> float:
        """The share of the drawn pairs that pass every check."""
        return math.prod(1 - self.share(check) for check in self.seen)

    def save(self, folder: Path) -> None:
        checks = {
            name: {"seen": seen, "rejected": self.rejected[name], "examples": self.examples[name]}
            for name, seen in self.seen.items()
        }
        CHECKS_FORMAT.write(folder / TALLY, {"checks": checks})

    @classmethod
    def find(cls, folder: Path) -> Tally | None:
        if not (folder / TALLY).is_file():
            return None
        tally = cls()
        with damaged(folder / TALLY):
            for name, own in CHECKS_FORMAT.read(folder / TALLY)["checks"].items():
                tally.seen[name], tally.rejected[name] = max(int(own["seen"]), 1), int(own["rejected"])
                tally.examples[name] = [Pair(tuple(source), tuple(target)) for source, target in own["examples"]]
        return tally
