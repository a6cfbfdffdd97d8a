"""A run's result.json."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fairseq_compgen.evaluation.comparison import Difference
from fairseq_compgen.evaluation.confidence import Confidence
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.scores import scores_of
from fairseq_compgen.evaluation.splits import SPLITS, read_splits, split_share
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.stored.rows import read_rows
from fairseq_compgen.stored.versions import RESULT_FORMAT

RESULT = "result.json"
AUGMENTED = "augmented.tsv"
PREDICTIONS = "predictions.tsv"
PLAIN = "none"
REFIT = "refit"
CALIBRATION = "calibration"
CHECKPOINT = "checkpoints/checkpoint_best.pt"


def write_result(
    folder: Path,
    rows: Sequence[Row],
    notation: Notation,
    cases: Mapping[str, list[int]],
    signature: dict[str, Any],
    confidence: Confidence,
) -> None:
    result = scores_of(rows, notation) | confidence.scores([is_same(row, notation) for row in rows])
    if cases:
        result["by_case"] = {
            case: scores_of([rows[row] for row in numbers], notation) for case, numbers in cases.items()
        }
    if (folder / AUGMENTED).exists():
        generated = set(map(tuple, read_rows(folder / AUGMENTED)))
        rebuilt = sum(row[:2] in generated for row in rows)
        result.update(generated_pairs=len(generated), test_pairs_generated=100 * rebuilt / len(rows))
    if (folder / SPLITS).exists():
        result["split_share"] = split_share(read_splits(folder / SPLITS))
    RESULT_FORMAT.write(folder / RESULT, {**result, "signature": signature})


def add_comparison(folder: Path, plain: Sequence[Row], notation: Notation, difference: Difference) -> None:
    comparison = {
        "none": scores_of(plain, notation),
        "difference": difference.points,
        "interval": [difference.low, difference.high],
    }
    RESULT_FORMAT.write(folder / RESULT, read_result(folder) | {"comparison": comparison})


def add_refit(folder: Path, rows: int) -> None:
    """Marks the run as refitted, after which `predict` uses the model in `folder/refit`."""
    refit = {"rows": rows, "scores": "of the model that was trained without the dev and test rows"}
    RESULT_FORMAT.write(folder / RESULT, read_result(folder) | {"refit": refit})


def read_result(folder: Path) -> dict[str, Any]:
    return RESULT_FORMAT.read(folder / RESULT)
