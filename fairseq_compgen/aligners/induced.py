"""Learns derivations from the pairs alone."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.aligners import grammar
from fairseq_compgen.aligners.projection import project
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.terms import BRACKETS
from fairseq_compgen.spans.derivation import Node

CLASSES = "auto"


def align(pairs: Sequence[Pair]) -> list[Node]:
    """Brackets give a target's tree. Flat targets get a grammar, unless none explains most of them."""
    if 2 * sum(not BRACKETS.keys().isdisjoint(pair.target) for pair in pairs) < len(pairs):
        trees = grammar.align(pairs)
        if 2 * sum(tree.explained for tree in trees) >= len(pairs):
            return trees
    return project(pairs)
