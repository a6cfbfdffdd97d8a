"""Holds a training row back, rebuilds its sentence from other rows, and compares the target that this gives."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from fairseq_compgen.augment.estimate.checks import spread
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Site, Span, places, substitute

FRAMES = 1000
"""Rows that are searched for the rest of a sentence, at most."""

HELD_BACK = 300

_GAP = "\t"
_HOLE = Node(Rule((_GAP,), ()))


class Rebuilt(NamedTuple):
    row: Pair
    target: Words
    """What substitution gives the row's sentence. Both are written as in the file."""
    agrees: bool


def rebuilt_rows(bank: SpanBank, notation: Notation) -> list[Rebuilt]:
    """The rows that one substitution can make from two other rows.

    `fly to Rome` is rebuilt from `fly to Oslo` and `a hotel in Rome`. The generator drops such a pair, because training
    has its sentence. It is made just as those that are kept, and here its right target is known.
    """
    examples = spread(bank.examples, FRAMES)
    uses = Counter(node.pair for tree in examples for node in set(tree.walk()))
    spans: dict[Words, list[Span]] = defaultdict(list)
    for span in bank.spans:
        if not span.open_slots:
            spans[span.words].append(span)
    frames: dict[tuple[Words, Words], list[tuple[Node, Site]]] = defaultdict(list)
    for example in examples:
        for node, path, hole in places(example):
            if path and not node.rule.opaque and (holed := example.replaced(path, _HOLE).source).count(_GAP) == 1:
                at = holed.index(_GAP)
                frames[holed[:at], holed[at + 1 :]].append((example, Site(Span(node, node.source), path, hole)))
    befores = {before for before, _ in frames}

    def made(row: Node) -> Iterator[Pair]:
        words, own = row.source, {node.pair for node in row.walk()}
        for start in (start for start in range(len(words)) if words[:start] in befores):
            for stop in (stop for stop in range(start + 1, len(words) + 1) if words[start:stop] in spans):
                for span in spans[words[start:stop]]:
                    if span.top.pair in own and uses[span.top.pair] < 2:
                        continue
                    for example, site in frames.get((words[:start], words[stop:]), ()):
                        fits = bank.classes.fits(bank.classes.of_site(site), bank.classes.of_span(span))
                        if fits and example.source != words:
                            yield substitute(example, site, span).pair

    found = []
    for tree in spread(examples, HELD_BACK):
        new = next((bank.form.decode(pair) for pair in made(tree) if bank.form.admits(pair)), None)
        if new and (row := bank.form.decode(tree.pair)):
            found.append(Rebuilt(row, new.target, new.target == row.target or notation.same(row, new.target)))
    return found
