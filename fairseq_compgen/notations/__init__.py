"""A notation is a way of writing targets. Nothing outside this package parses one."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.notations.calls import Calls, Flat
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.notations.tokens import mostly_bracketed
from fairseq_compgen.pairs import Pair


def calls_or_flat(train: Sequence[Pair]) -> Notation:
    """The pairs may be in words or in tokens."""
    return (Calls if mostly_bracketed(pair.target for pair in train) else Flat).learn(train)
