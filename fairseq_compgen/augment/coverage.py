"""Measures how much of the training set substitution can reach."""

from __future__ import annotations

from typing import NamedTuple, cast

from fairseq_compgen.core.trees import from_tokens
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.bank import Choice, SpanBank
from fairseq_compgen.spans.derivation import Node, Path
from fairseq_compgen.spans.eligible import places

COUNTED = 2000


class Coverage(NamedTuple):
    rows: float
    """The per cent that have an exchangeable part."""
    units: float
    """The per cent of the targets' units that are in such a part."""
    unit: str
    """`values` for targets that are slots, else `symbols`."""


def coverage(bank: SpanBank) -> Coverage:
    slots = cast(Typed, bank.form) if domain_of(bank.form).is_intent_with_values else None
    rows, units = [], []
    for example in bank.examples[:: -(-len(bank.examples) // COUNTED)]:
        choices = bank.choices(example)
        rows.append(any(choice.site.path for choice in choices))
        is_covered = _marks(example, (), _exchangeable(choices))
        if slots and (tree := from_tokens(example.target)):
            units += [is_covered[leaf.stop - 1] for leaf in slots.checked(tree).walk() if leaf.is_leaf]
        elif not slots:
            units += [mark for mark, token in zip(is_covered, example.target, strict=True) if _is_symbol(token)]
    return Coverage(
        100 * sum(rows) / len(rows), 100 * sum(units) / max(len(units), 1), "values" if slots else "symbols"
    )


def _exchangeable(choices: list[Choice]) -> set[Path]:
    """The nodes of the spans. A whole sentence is no part, and a node that the aligner left opaque is not aligned."""
    paths: set[Path] = set()
    for (span, path, _), _ in choices:
        if path or span.open_slots:
            own = places(span.detached().top)
            paths.update((*path, *below) for node, below, _ in own if node.source and not node.rule.opaque)
    return paths


def _marks(node: Node, path: Path, exchangeable: set[Path]) -> list[bool]:
    """For each token of the node's target, whether an exchangeable node writes it."""
    below = [_marks(child, (*path, hole), exchangeable) for hole, child in enumerate(node.children)]
    own = [path in exchangeable]
    return [mark for symbol in node.rule.target for mark in (own if isinstance(symbol, str) else below[symbol])]


def _is_symbol(token: str) -> bool:
    return any(map(str.isalnum, token))
