"""Learns a model's doubt: the calibration from rows that it was not trained on, and the rest from those that it was."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.calibration import ANY_MODEL, ENCODER, Calibration
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.runtime.doubt import Doubt
from fairseq_compgen.stored.prepared import Prepared

if TYPE_CHECKING:
    from fairseq_compgen.tasks.predictor import Predictor

MOST_ROWS = 1000


def dev_rows(prepared: Prepared) -> list[Pair]:
    """The dev rows, or none if they are the training set, which says nothing about new rows."""
    return [] if prepared.fingerprints["valid"] == prepared.fingerprints["train"] else prepared.pairs("valid")


def learn_doubt(predictor: Predictor, calibration: Calibration) -> Doubt:
    """A run that was shipped without its train.tsv has only the calibration."""
    learned = Doubt.learn(predictor.task._stored_pairs(), predictor.task._decoded_form, predictor.vectors)
    return replace(learned, calibration=calibration)


def fit_calibration(predictor: Predictor, prepared: Prepared, held_out: Sequence[Pair]) -> Calibration:
    """Leaves out the rows whose best target has a fault or ignores something, as those are unsure in any case."""
    parser = predictor.parser(Doubt.learn(predictor.task._stored_pairs(), predictor.task._decoded_form, lambda _: None))
    rows, notation = held_out[:: -(-len(held_out) // MOST_ROWS) or 1], prepared.notation()
    lists, right = [], []
    for pair, one in zip(rows, parser.search([" ".join(pair.source) for pair in rows], parser.form), strict=True):
        answer = parser.answer(one, parser.form)
        if not (answer.faults or answer.unused):
            are_right = [is_same(Row.of(pair, candidate.target), notation) for candidate in one.candidates]
            lists.append([candidate.score for candidate in one.candidates])
            right.append(are_right.index(True) if any(are_right) else None)
    return Calibration.fit(lists, right, ENCODER if predictor.reader else ANY_MODEL)
