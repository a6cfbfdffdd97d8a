"""Measures how unlike training a sentence is, and turns that into the chance that the model was made for it.

There are two measures: the share of its words that are unknown and unused, and, with a pre-trained encoder, its
distance from the nearest training rows of the predicted function. Each training row is also measured against all
the others. A sentence is novel if its measures are far above theirs.
"""

from __future__ import annotations

import base64
import math
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairseq_compgen.runtime.outline import Outline, fact

NEIGHBOURS = 3

OTHER_FUNCTION = 0.3
"""What is added to the cosine distance from a row of another function."""

WEIGHTS = (0.5, 1.0)
"""Of the unknown words and of the distance, each in units of its standard deviation in training."""

LEAST_SPREADS = (0.08, 0.05)
"""Rows from a few templates hardly differ. Without these, one new word would make a sentence novel."""

LIMIT, SOFTNESS = 3.25, 0.4
"""A sentence loses half of its confidence at LIMIT standard deviations, and a tenth at 0.9 below that."""


@dataclass(frozen=True, eq=False)
class Novelty:
    weights: Sequence[float] = (0.0, 0.0)
    mean: float = 0.0
    """The weighted measures, less this, are the standard deviations above the mean of training."""
    vectors: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """The training rows' vectors, of length 1. There are none without an encoder."""
    rows: dict[str, list[int]] = field(default_factory=dict)
    """By function, the numbers of its vectors."""

    @classmethod
    def learn(cls, rows: Sequence[Outline], vectors: np.ndarray | None, counts: Counter[str]) -> Novelty:
        """`counts` has the number of training sentences with each word's fact."""
        in_others = {word for word, count in counts.items() if count > 1}
        measures = np.array([[_unknown_share(row, in_others), 0.0] for row in rows])
        found = cls()
        if vectors is not None and len(rows) > NEIGHBOURS:
            by_function: dict[str, list[int]] = {}
            for number, row in enumerate(rows):
                for function in row.functions:
                    by_function.setdefault(function, []).append(number)
            found = cls(vectors=_unit(_in_bytes(vectors)), rows=by_function)
            measures[:, 1] = [found._distance(row, vectors[number], number) for number, row in enumerate(rows)]
        weights = np.array(WEIGHTS) / np.maximum(measures.std(axis=0), LEAST_SPREADS)
        weights /= max((measures @ weights).std(), WEIGHTS[bool(found.rows)])
        return cls(weights.tolist(), float((measures @ weights).mean()), found.vectors, found.rows)

    def familiarity(self, row: Outline, vector: np.ndarray | None, facts: Container[str]) -> float:
        """From 0 to 1. It is 1 if every word is known or copied: new values and combinations are a parser's job."""
        if not (unknown := _unknown_share(row, facts)):
            return 1.0
        distance = self._distance(row, vector) if vector is not None and self.rows else 0.0
        excess = self.weights[0] * unknown + self.weights[1] * distance - self.mean
        return 1 / (1 + math.exp(min((excess - LIMIT) / SOFTNESS, 50)))

    def _distance(self, row: Outline, vector: np.ndarray, own: int | None = None) -> float:
        distances = 1 + OTHER_FUNCTION - self.vectors @ _unit(vector)
        distances[sorted({at for function in row.functions for at in self.rows.get(function, ())})] -= OTHER_FUNCTION
        if own is not None:
            distances[own] = np.inf
        return float(np.partition(distances, NEIGHBOURS - 1)[:NEIGHBOURS].mean())

    def as_stored(self) -> dict[str, Any]:
        packed = base64.b64encode(_in_bytes(self.vectors).tobytes()).decode()
        stored = {"weights": list(self.weights), "mean": self.mean, "rows": self.rows}
        return stored | {"shape": list(self.vectors.shape), "vectors": packed}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Novelty:
        vectors = np.frombuffer(base64.b64decode(stored["vectors"]), np.int8).reshape(stored["shape"])
        (words, distance), rows = map(float, stored["weights"]), dict(stored["rows"])
        return cls((words, distance), float(stored["mean"]), _unit(vectors), rows)


def _unknown_share(row: Outline, known: Container[str]) -> float:
    """The 2 keeps one word of a short sentence from counting as much as five of a long one."""
    words = row.words
    return sum(at not in row.used and fact(row.stems[at]) not in known for at in words) / (len(words) + 2)


def _unit(vectors: np.ndarray) -> np.ndarray:
    floats = vectors.astype(np.float32)
    unit: np.ndarray = floats / np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), 1e-9)
    return unit


def _in_bytes(vectors: np.ndarray) -> np.ndarray:
    scaled: np.ndarray = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9))
    return scaled.astype(np.int8)
