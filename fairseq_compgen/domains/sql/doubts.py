"""Finds the rows that may be mislabelled. No new pair keeps the part that is in doubt."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.domains.sql.columns import is_measured
from fairseq_compgen.domains.sql.english import is_superlative
from fairseq_compgen.domains.sql.rows import QueryRow, columns_in
from fairseq_compgen.notations.sql.literals import folded

QUANTIFIERS = frozenset({"ALL", "ANY", "SOME"})

USUAL, SHAPES = 0.8, 6
"""`smallest town` means a column if at least SHAPES query shapes have the words, and USUAL of them measure it."""


def doubted(rows: Collection[QueryRow]) -> set[QueryRow]:
    """Such a row has `smallest town` without its usual column, or the only `> ALL (…)`, which SQLite lacks."""
    shapes = {(words, row.shape): row for row in rows for words in _superlatives(row)}
    counts = Counts(
        ([words], columns_in(item for at, item in enumerate(shape) if is_measured(row, at)))
        for (words, shape), row in shapes.items()
    )
    usual = {words: counts.predicted_by(words, USUAL) for words, count in counts.words.items() if count >= SHAPES}
    quantified = {row.shape for row in rows if not QUANTIFIERS.isdisjoint(row.shape)}
    odd = {row for row in rows for one in _superlatives(row) if usual.get(one, set()).difference(columns_in(row.shape))}
    return odd | {row for row in rows if quantified == {row.shape}}


def may_be_doubted(words: Words, items: Iterable[object]) -> bool:
    """Says whether a part of a row has anything that `doubted` looks at."""
    return not QUANTIFIERS.isdisjoint(items) or any(is_superlative(folded(words), at) for at in range(len(words)))


def _superlatives(row: QueryRow) -> list[Words]:
    return [row.words[at : at + 2] for at in range(len(row.words)) if is_superlative(row.words, at)]
