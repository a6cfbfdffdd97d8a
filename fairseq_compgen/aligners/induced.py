"""Learns derivations from the pairs alone."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.aligners.flat import grammar
from fairseq_compgen.aligners.trees.projection import project
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.pairs import Pair
from fairseq_compgen.spans.derivation import Node

CLASSES = "auto"


def align(pairs: Sequence[Pair], notation: Notation) -> list[Node]:
    """Learns a grammar for flat targets. Nested ones, and those that no grammar explains, are projected."""
    if not notation.nested:
        trees = grammar.align(pairs)
        if 2 * sum(tree.explained for tree in trees) >= len(pairs):
            return trees
    return project(pairs, notation)
