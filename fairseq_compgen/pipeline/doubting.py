"""Learns a model's doubt: the calibration from rows that it was not trained on, and the rest from those that it was."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.stored.prepared import Prepared

MOST_ROWS = 1000


def dev_rows(prepared: Prepared) -> list[Pair]:
    """The dev rows, or none if they are the training set, which says nothing about new rows."""
    return [] if prepared.fingerprints["valid"] == prepared.fingerprints["train"] else prepared.pairs("valid")


def fit_calibration(parser: Parser, prepared: Prepared, held_out: Sequence[Pair]) -> Calibration:
    if not held_out:
        return Calibration()
    rows, notation = held_out[:: -(-len(held_out) // MOST_ROWS)], prepared.notation()
    lists = [one.candidates for one in parser.search([" ".join(pair.source) for pair in rows], parser.form)]
    right = [
        next((at for at, one in enumerate(found) if is_same(Row.of(pair, one.target), notation)), None)
        for pair, found in zip(rows, lists, strict=True)
    ]
    return Calibration.fit([[one.score for one in found] for found in lists], right)
