"""What a parser has learned about when to doubt itself. It holds no training sentence."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.confidence import CONFIDENCE, Confidence


@dataclass(frozen=True)
class Doubt:
    calibration: Calibration = field(default_factory=Calibration)

    @classmethod
    def load(cls, folder: Path) -> Doubt:
        if not (stored := Confidence.find(folder)):
            raise CompgenError(f"{folder} has no {CONFIDENCE}")
        return cls(stored.calibration)

    def save(self, folder: Path) -> None:
        Confidence(self.calibration, []).save(folder)
