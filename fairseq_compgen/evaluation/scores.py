"""Every score of a set of predictions, as result.json holds them and as the commands print them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from fairseq_compgen.evaluation.exact_match import Score
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.slots import slot_scores
from fairseq_compgen.evaluation.tree_match import is_same, is_well_formed
from fairseq_compgen.notations.protocol import Notation

FURTHER = ("tree_match", "well_formed", "intent_accuracy", "slot_f1")
"""The scores beside exact match. Only notations with slots have the last two."""


def scores_of(rows: Sequence[Row], notation: Notation) -> dict[str, Any]:
    """Computes every score that the notation has. `correct` counts exact matches."""
    exact = Score.of((row.reference, row.prediction) for row in rows)
    return {
        "exact_match": exact.percent,
        "correct": exact.correct,
        "total": exact.total,
        "tree_match": Score(sum(is_same(row, notation) for row in rows), len(rows)).percent,
        "well_formed": Score(sum(is_well_formed(row, notation) for row in rows), len(rows)).percent,
    } | slot_scores(rows, notation)


def tree_score(scores: Mapping[str, Any]) -> Score:
    """The rows that `tree_match` counts."""
    return Score(round(scores["tree_match"] * scores["total"] / 100), scores["total"])


def as_line(scores: Mapping[str, Any]) -> str:
    further = (f"{name} {scores[name]:.2f}" for name in FURTHER if name in scores)
    return ", ".join([str(Score(scores["correct"], scores["total"])), *further])
