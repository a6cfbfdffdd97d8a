"""Writes a new pair in the data's own notation, and reads that text back."""

from __future__ import annotations

from fairseq_compgen.core.limits import fault
from fairseq_compgen.core.pairs import MAX_WORDS, Pair
from fairseq_compgen.notations.forms import Form


def in_notation(made: Pair, form: Form, row: Pair | None = None) -> Pair | None:
    """The pair in the data's own notation, or None if that is ill-formed or reads back differently.

    `row` is the training row that it began as, as the file has it.
    """
    official = form.rewritten(made, row) if row else form.decode(made)
    if not official or len(official.target) > MAX_WORDS:
        return None
    return official if not form.is_own or (form.reads_back(made, official) and _is_readable(official)) else None


def _is_readable(pair: Pair) -> bool:
    return not (fault("source", pair.source) or fault("target", pair.target))
