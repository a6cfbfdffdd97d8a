"""Reads a new sentence of a closed command language back with the grammar that was induced for it."""

from __future__ import annotations

import random
from collections import defaultdict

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


class Reader:
    def __init__(self, classes: SlotClasses) -> None:
        self._classes = classes
        self._rules = [rule for rule in classes.of_rule if not rule.opaque]
        self._parser, self._uses = Parser(self._rules, classes.allows), 0

    @classmethod
    def if_ambiguous(cls, bank: SpanBank) -> Reader | None:
        """None unless the rules are a flat grammar, which alone says all that a sentence can mean, and is ambiguous."""
        classes = bank.classes
        if not isinstance(classes, SlotClasses) or any(rule.types or rule.roles for rule in classes.of_rule):
            return None
        reader = cls(classes)
        return None if all(map(reader.agrees, reader._probes())) else reader

    def agrees(self, pair: Pair) -> bool:
        """Whether the grammar gives the source no other target."""
        self._uses += 1
        if not self._uses % CHART_USES:
            self._parser = Parser(self._rules, self._classes.allows)
        return self._parser.targets(pair.source) <= {pair.target}

    def _probes(self) -> list[Pair]:
        """Random derivations. A class is drawn before its rule, so that many words do not crowd out operators."""
        rng, members = random.Random(0), defaultdict[int, list[Rule]](list)
        for rule in self._rules:
            members[self._classes.of_rule[rule]].append(rule)

        def draw(hole: Hole, depth: int) -> Node | None:
            taken = sorted(members.keys() & self._classes.takes[hole])
            if not (taken and depth):
                return None
            rule = rng.choice(members[rng.choice(taken)])
            children = []
            for slot in range(rule.arity):
                if not (child := draw((rule, slot), depth - 1) or draw((rule, slot), depth - 1)):
                    return None
                children.append(child)
            node = Node(rule, tuple(children))
            return node if len(node.source) <= PROBE_WORDS else None

        return [tree.pair for _ in range(PROBES) if (tree := draw(None, PROBE_DEPTH))]
