"""These have moved to `runtime/constraint.py`."""

from fairseq_compgen.runtime.constraint import Constraint, PieceConstraint

__all__ = ["Constraint", "PieceConstraint"]
