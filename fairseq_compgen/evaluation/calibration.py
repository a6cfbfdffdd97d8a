"""Turns the scores of an n-best list into the chance that each entry is right.

It is a softmax over the entries and one outcome more, that none is right. An entry's logit is its log probability
times a `sharpness`. That of none is linear in the log of the probability that the list leaves over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

LEAST_LEFT = 1e-4
"""The least probability that a list is taken to leave over, so that its logarithm is finite."""

LOWEST = -50.0

PRIOR_ROWS = 4.0
"""How firmly a fit keeps to the default values. A dev set of a dozen rows would otherwise give any line at all."""

LEAST_SHARPNESS = 0.05


@dataclass(frozen=True)
class Calibration:
    """The defaults are near the fits on several dev sets. With 1, 1 and 0 a confidence is the model's probability."""

    sharpness: float = 0.5
    slope: float = 0.6
    bias: float = -0.8
    rows: int = 0
    """The number of rows that it was fitted on."""

    @classmethod
    def fit(cls, lists: Sequence[Sequence[float]], right: Sequence[int | None]) -> Calibration:
        """Fits by maximum likelihood, from each list's scores and the place of its first right entry, if any."""
        features = [_features(scores) for scores in lists]
        outcomes = [-1 if place is None else place for place in right]

        def loss(weights: np.ndarray) -> float:
            logits = (own @ weights for own in features)
            surprise = sum(np.logaddexp.reduce(own) - own[at] for own, at in zip(logits, outcomes, strict=True))
            return float(surprise + PRIOR_ROWS / 2 * np.sum((weights - prior) ** 2))

        weights = prior = cls()._weights
        for _ in range(25):  # Newton's method, on a convex loss
            gradient, hessian = PRIOR_ROWS * (weights - prior), PRIOR_ROWS * np.eye(3)
            for own, outcome in zip(features, outcomes, strict=True):
                chances = _softmax(own @ weights)
                centred = own - chances @ own
                gradient, hessian = gradient - centred[outcome], hessian + (centred.T * chances) @ centred
            step, before = np.linalg.solve(hessian, gradient), loss(weights)
            while loss(weights - step) > before and np.abs(step).max() > 1e-4:
                step /= 2
            weights = weights - step
            if np.abs(step).max() <= 1e-4:
                break
        return cls(max(float(weights[0]), LEAST_SHARPNESS), float(weights[1]), float(weights[2]), len(lists))

    def confidences(self, scores: Sequence[float], further: Sequence[float] = ()) -> list[float]:
        """The chance of each entry. The chances never rise along the list, and add up to at most 1.

        `further` are entries from a wider search than the fit's. They share the chance that none of `scores` is right.
        """
        *chances, none = _softmax(_features(scores) @ self._weights).tolist()
        left = max(_left_over(scores), sum(map(math.exp, further)))
        chances += [none * math.exp(score) / left for score in further]
        chances = [chance * (score > -math.inf) for chance, score in zip(chances, (*scores, *further), strict=True)]
        return list(map(float, np.minimum.accumulate(chances)))

    @property
    def _weights(self) -> np.ndarray:
        return np.array([self.sharpness, self.slope, self.bias])


def _left_over(scores: Sequence[float]) -> float:
    return max(1 - sum(map(math.exp, scores)), LEAST_LEFT)


def _features(scores: Sequence[float]) -> np.ndarray:
    return np.array([*((max(score, LOWEST), 0, 0) for score in scores), (0, math.log(_left_over(scores)), 1)])


def _softmax(logits: np.ndarray) -> np.ndarray:
    chances: np.ndarray = np.exp(logits - np.logaddexp.reduce(logits))
    return chances


distinct = list  # until pipeline/train.py calls pipeline/evaluate.py
