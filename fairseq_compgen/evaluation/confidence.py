"""Reads and writes a run's confidence.json, and scores its confidences against the test set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fairseq_compgen.core.files import damaged
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.stored.versions import CONFIDENCE_FORMAT

CONFIDENCE = "confidence.json"

BINS = 10


@dataclass(frozen=True)
class Confidence:
    calibration: Calibration
    """It is fitted on rows that were held out of training."""
    test: list[float]
    """The confidence of each test row's prediction."""
    doubt: dict[str, Any] | None = None
    """What `runtime.doubt.Doubt` has learned from training. A run of an earlier release has none."""

    @classmethod
    def find(cls, run: Path) -> Confidence | None:
        if not (run / CONFIDENCE).is_file():
            return None
        stored = CONFIDENCE_FORMAT.read(run / CONFIDENCE)
        with damaged(run / CONFIDENCE):
            fitted = {name: float(value) for name, value in stored["calibration"].items()}
            calibration = Calibration(fitted["sharpness"], fitted["slope"], fitted["bias"], int(fitted["rows"]))
            return cls(calibration, list(map(float, stored["test"])), stored["doubt"])

    def save(self, run: Path) -> None:
        CONFIDENCE_FORMAT.write(run / CONFIDENCE, asdict(self))

    def scores(self, right: Sequence[bool]) -> dict[str, float]:
        """The calibration error is the mean gap between confidence and accuracy, over ten bins of equal width."""
        confidences, outcomes = np.array(self.test), np.array(right, dtype=float)
        bins = np.minimum((confidences * BINS).astype(int), BINS - 1)
        half = outcomes[np.argsort(-confidences, kind="stable")][: (len(outcomes) + 1) // 2]
        return {
            "calibration_error": float(np.abs(np.bincount(bins, confidences - outcomes)).sum() / len(outcomes)),
            "confident_half": float(100 * half.mean()),
        }

    def cut_at(self, threshold: float, right: Sequence[bool]) -> Cut:
        answered = [is_right for one, is_right in zip(self.test, right, strict=True) if one >= threshold]
        return Cut(threshold, 100 * len(answered) / len(right), 100 * sum(answered) / max(len(answered), 1))


class Cut(NamedTuple):
    """What a program gets if it acts only on predictions of at least this confidence. Both shares are per cent."""

    threshold: float
    answered: float
    right: float
