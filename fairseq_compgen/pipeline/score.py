"""Scores predictions that were made elsewhere, in the notation of their references."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq_compgen.evaluation.predictions import read_predictions, respelled
from fairseq_compgen.evaluation.scores import scores_of
from fairseq_compgen.notations import AUTO, learn_notation
from fairseq_compgen.notations.calls import Flat
from fairseq_compgen.pairs import Pair


def score(predictions: Path, test: Sequence[Pair] | None = None, title: str = AUTO) -> dict[str, Any]:
    rows = read_predictions(predictions, test)
    references = [pair for row in rows if (pair := Pair.from_text(row.source, row.reference)).target]
    notation = learn_notation(title, references) if references else Flat()
    return scores_of(respelled(rows, notation) if test else rows, notation)
