"""Derivations for GeoQuery, projected from the leaves of its gold span trees."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path

from fairseq_compgen.aligners.links import Links
from fairseq_compgen.aligners.projection import project
from fairseq_compgen.benchmarks import geoquery
from fairseq_compgen.benchmarks.geoquery_anchors import GoldSpans, Leaf, Lexicon, anchors
from fairseq_compgen.benchmarks.geoquery_forms import ENTITIES, Official, parse
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.spans.derivation import Node

CLASSES = "contexts"


class SpanTreeAligner:
    CLASSES = CLASSES

    def __init__(self, trees: Mapping[Pair, GoldSpans]) -> None:
        self._trees = {Official().encode(pair) or pair: spans for pair, spans in trees.items()}

    @classmethod
    def read(cls, split: str, root: Path | None) -> SpanTreeAligner:
        return cls(geoquery.read_span_trees(split, root))

    def align(self, pairs: Sequence[Pair]) -> list[Node]:
        lexicon = Lexicon({pair: self._trees[pair] for pair in pairs if pair in self._trees})
        return project(pairs, [_links(pair, anchors(pair, self._trees.get(pair), lexicon)) for pair in pairs])


def _links(pair: Pair, leaves: Mapping[int, Leaf | None]) -> Links:
    """A leaf's words go with its predicate, or with the whole of an entity."""
    links = set()
    for start, leaf in leaves.items():
        stop = parse(pair.target, start).stop if pair.target[start] in ENTITIES else start + 1
        links |= set(product(range(leaf.start, leaf.stop), range(start, stop))) if leaf else set()
    return links
