"""Reads a new sentence of a closed command language back with the grammar that was induced for it."""

from __future__ import annotations

import random
from collections import defaultdict
from collections.abc import Callable

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole
from fairseq_compgen.spans.parser import Parser

PROBES, PROBE_DEPTH, PROBE_WORDS = 1500, 5, 16
"""A grammar counts as unambiguous if none of this many random sentences, at most so deep and long, has two targets."""

CHART_USES = 20_000
"""The parser's chart is emptied after this many sentences, so that its memory stays bounded."""


def learn_grammar(bank: SpanBank) -> Callable[[Pair, Pair], bool] | None:
    """The check `grammar` applies to an ambiguous flat grammar. No other rules say all that a sentence can mean."""
    classes = bank.classes
    if not isinstance(classes, SlotClasses) or any(rule.types or rule.roles for rule in classes.of_rule):
        return None
    rules = [rule for rule in classes.of_rule if not rule.opaque]
    parser, uses = Parser(rules, classes.allows), 0

    def has_no_other_target(pair: Pair, before: Pair | None = None) -> bool:
        nonlocal parser, uses
        if not (uses := uses + 1) % CHART_USES:
            parser = Parser(rules, classes.allows)
        return parser.targets(pair.source) <= {pair.target}

    return None if all(map(has_no_other_target, _random_pairs(rules, classes))) else has_no_other_target


def _random_pairs(rules: list[Rule], classes: SlotClasses) -> list[Pair]:
    """A class is drawn before its rule, so that many words do not crowd out the operators."""
    rng, members = random.Random(0), defaultdict[int, list[Rule]](list)
    for rule in rules:
        members[classes.of_rule[rule]].append(rule)

    def draw(hole: Hole, depth: int) -> Node | None:
        taken = sorted(members.keys() & classes.takes[hole])
        if not (taken and depth):
            return None
        rule = rng.choice(members[rng.choice(taken)])
        children = []
        for number in range(rule.arity):
            if not (child := draw((rule, number), depth - 1) or draw((rule, number), depth - 1)):
                return None
            children.append(child)
        node = Node(rule, tuple(children))
        return node if len(node.source) <= PROBE_WORDS else None

    return [tree.pair for _ in range(PROBES) if (tree := draw(None, PROBE_DEPTH))]
