"""`--scoring exact_match`."""

from __future__ import annotations

from dataclasses import dataclass

from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from fairseq_compgen.evaluation.exact_match import Score


@dataclass
class ExactMatchConfig(FairseqDataclass):
    pass


@register_scorer("exact_match", dataclass=ExactMatchConfig)
class ExactMatchScorer(BaseScorer):
    skipped = 0
    """Rows that fairseq left out for their length. A scorer never hears of them, so the task reports them here."""

    def score(self) -> float:
        return self._score().percent

    def result_string(self) -> str:
        return str(self._score())

    def _score(self) -> Score:
        return Score.of(zip(self.ref, self.pred, strict=True), missing=self.skipped)
