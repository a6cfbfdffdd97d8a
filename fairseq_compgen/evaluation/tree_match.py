"""The scores that need a notation: whether a prediction means what its reference does, and whether it parses."""

from __future__ import annotations

from fairseq_compgen.core.markers import NEVER_RIGHT
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.evaluation.exact_match import is_whole, matches
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.notations import PARSED
from fairseq_compgen.notations.protocol import Notation


def is_same(row: Row, notation: Notation) -> bool:
    """Whether the prediction means what the reference does. In `calls` and `flat` it must match exactly."""
    if notation.title not in PARSED:
        return matches(row.reference, row.prediction)
    reference, predicted = Pair.as_written(row.source, row.reference), whole_prediction(row)
    if predicted is None or not NEVER_RIGHT.isdisjoint(predicted.target):
        return False
    return notation.same(reference, predicted.target)


def is_well_formed(row: Row, notation: Notation) -> bool:
    predicted = whole_prediction(row)
    return predicted is not None and notation.well_formed(predicted)


def whole_prediction(row: Row) -> Pair | None:
    """The source and its prediction, or None if that is missing, or marked as cut off or ill-formed."""
    pair = Pair.as_written(row.source, row.prediction)
    return pair if is_whole(pair.target) else None
