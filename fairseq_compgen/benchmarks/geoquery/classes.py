"""The classes of SpanSub's paper for GeoQuery."""

from __future__ import annotations

from collections.abc import Sequence

from fairseq_compgen.benchmarks.geoquery.forms import ANSWER, program
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.end_classes import EndClasses, filtered_holes, with_ends

CLUSTERS = (
    "highest major largest smallest shortest lowest longest",
    "mountain state city river place lake",
    "loc_2 traverse_2",
    "countryid cityid stateid placeid",
    "traverse_1 loc_1 capital_2",
    "largest_one smallest_one",
    "area_1 density_1 population_1",
    "size high_point_1",
    "most fewest",
)
"""The predicates that its authors' model of contexts groups (appendix A.2). Any other is a class of its own."""


def learn_end_classes(derivations: Sequence[Node]) -> EndClasses:
    """Equation 1, with both noise filters. No word expresses `answer`, so it is no end of a span."""
    calls = (tree.target[term.head] for tree in derivations for term in program(tree.target).walk() if term.parts)
    kinds = {symbol: symbol for symbol in calls if symbol != ANSWER}
    kinds |= {symbol: cluster for cluster in CLUSTERS for symbol in cluster.split()}
    return with_ends(filtered_holes(derivations), kinds)
