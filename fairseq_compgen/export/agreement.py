"""Measures how far an export's answers are from its run's."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.runtime.answer import Answer

MOST_SENTENCES = 300

MOST_CHANGED = 0.02
MOST_GAP = 0.02
"""An export is close if at most that share of its answers changed, and its confidence is at most this far off."""


class Agreement(NamedTuple):
    sentences: int
    changed: int
    """The answers with another target, of which the run or the export is sure."""
    gap: float
    """The mean difference in confidence."""

    @classmethod
    def of(cls, run: Sequence[Answer], export: Sequence[Answer]) -> Agreement:
        both = list(zip(run, export, strict=True))
        changed = sum(one.target != other.target and (one.sure or other.sure) for one, other in both)
        return cls(len(both), changed, sum(abs(one.confidence - other.confidence) for one, other in both) / len(both))

    @property
    def is_close(self) -> bool:
        return self.changed <= MOST_CHANGED * self.sentences and self.gap <= MOST_GAP

    def __str__(self) -> str:
        return (
            f"of {self.sentences} sentences, {self.changed} get another sure answer than from the run,"
            f" and the confidence differs by {self.gap:.3f} on average"
        )


def sentences_to_compare(dev: Sequence[Pair], train: Sequence[Pair]) -> list[str]:
    """The dev sentences that the model did not train on. Training sentences fill up, each without one of its words.

    A model is so sure of its own rows that even a poor copy of it would agree on them.
    """
    known = dict.fromkeys(pair.source for pair in train)
    unseen = [source for source in dict.fromkeys(pair.source for pair in dev) if source not in known]
    if len(unseen) < MOST_SENTENCES // 3:
        gapped = [(*words[: (at := row % len(words))], *words[at + 1 :]) or words for row, words in enumerate(known)]
        unseen += gapped[:: -(-len(gapped) // (MOST_SENTENCES // 2))]
    return [" ".join(words) for words in unseen[:: -(-len(unseen) // MOST_SENTENCES)]]
