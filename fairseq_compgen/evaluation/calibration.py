"""Turns the scores of an n-best list into the chance that each entry is right.

It is a softmax over the entries and one outcome more, that none is right. An entry's logit is its log probability
times a `sharpness`. That of none is linear in the log of the probability that the list leaves over.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

LEAST_LEFT = 1e-4
"""The least probability that a list is taken to leave over, so that its logarithm is finite."""

LOWEST = -50.0
"""A lower score counts as this, so that a broken entry has a finite logit."""


class Prior(NamedTuple):
    """What the sharpness, the slope and the bias are expected to be. A dozen rows would otherwise give any line."""

    means: tuple[float, float, float]
    spreads: tuple[float, float, float]


ANY_MODEL = Prior((0.5, 0.6, -0.8), (0.5, 0.5, 0.5))

ENCODER = Prior((0.3, 0.55, -0.9), (0.1, 0.2, 0.5))
"""The fits of `--model encoder` differ little from one data set to another, so few rows are needed."""

LEAST_SHARPNESS = 0.05


@dataclass(frozen=True)
class Calibration:
    """With 1, 1 and 0 a confidence is the model's probability."""

    sharpness: float = ANY_MODEL.means[0]
    slope: float = ANY_MODEL.means[1]
    bias: float = ANY_MODEL.means[2]
    rows: int = 0
    """The number of rows that it was fitted on."""

    @classmethod
    def fit(
        cls, lists: Sequence[Sequence[float]], right: Sequence[int | None], prior: Prior = ANY_MODEL
    ) -> Calibration:
        """Finds the likeliest values, from each list's scores and the place of its first right entry, if any."""
        features = [_features(scores) for scores in lists]
        outcomes = [-1 if place is None else place for place in right]
        means, firmness = np.array(prior.means), np.array(prior.spreads) ** -2

        def loss(weights: np.ndarray) -> float:
            logits = (own @ weights for own in features)
            surprise = sum(np.logaddexp.reduce(own) - own[at] for own, at in zip(logits, outcomes, strict=True))
            return float(surprise + firmness @ (weights - means) ** 2 / 2)

        weights = means
        for _ in range(25):  # Newton's method, on a convex loss
            gradient, hessian = firmness * (weights - means), np.diag(firmness)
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
