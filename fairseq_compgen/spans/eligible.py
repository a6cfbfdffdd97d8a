"""Eligible spans (Definition 1) and their substitution."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from fairseq_compgen.corpus.pairs import MAX_WORDS, Words
from fairseq_compgen.spans.derivation import Node, Path, Rule

Slot = tuple[Rule, int] | None
"""A rule's numbered slot, or None for the place of a whole sentence."""

OPEN = Node(Rule((), ()))
"""Stands in an open slot of a span that has been cut out of its example."""


class Span(NamedTuple):
    """A connected piece of the tree under `top`, whose source is contiguous.

    The piece is all of that tree but the children in `open_slots` of the one node at `bottom`.
    """

    top: Node
    words: Words
    bottom: Path = ()
    open_slots: tuple[int, ...] = ()

    @property
    def dependents(self) -> list[Node]:
        """The subtrees that hang in the open slots."""
        children = self.top.at(self.bottom).children
        return [children[slot] for slot in self.open_slots]

    def filled(self, dependents: list[Node]) -> Node:
        """The tree made of this span with other subtrees in its open slots."""
        if not self.open_slots:
            return self.top
        node = self.top.at(self.bottom)
        children = list(node.children)
        for slot, dependent in zip(self.open_slots, dependents, strict=True):
            children[slot] = dependent
        return self.top.replaced(self.bottom, Node(node.rule, tuple(children)))

    def detached(self) -> Span:
        """This span without its dependents, so that it equals the same span of any other example."""
        return self._replace(top=self.filled([OPEN] * len(self.open_slots)))

    def __str__(self) -> str:
        marks = [Node(Rule((f"${number + 1}",), (f"${number + 1}",))) for number in range(len(self.open_slots))]
        tree = self.filled(marks)
        return f"{' '.join(tree.source)} → {' '.join(tree.target)}"


class Site(NamedTuple):
    """A span where it stands in one example."""

    span: Span
    path: Path
    slot: Slot


def eligible_spans(top: Node, max_open_words: int = MAX_WORDS) -> Iterator[Span]:
    """Definition 1: the spans whose highest node is `top`.

    An open slot amid the words would part them, so slots are opened at the two ends of the source only,
    and all from one node. A span with open slots has at most `max_open_words`.
    """
    if top.rule.opaque:
        return
    yield Span(top, top.source)
    nodes: list[tuple[Node, Path, bool, bool]] = [(top, (), True, True)]
    for node, path, is_first, is_last in nodes:
        leading = _end_slots(node.rule, +1) if is_first else []
        trailing = _end_slots(node.rule, -1) if is_last else []
        for left in range(len(leading) + 1):
            start = sum(len(node.children[slot].source) for slot in leading[:left])
            for right in range(len(trailing) + 1):
                stop = len(top.source) - sum(len(node.children[slot].source) for slot in trailing[:right])
                if (left or right) and 0 < stop - start <= max_open_words:
                    yield Span(top, top.source[start:stop], path, (*leading[:left], *trailing[:right][::-1]))
        for slot in sorted({*leading[:1], *trailing[:1]}):
            child = node.children[slot]
            if child.children and len(top.source) - len(child.source) <= max_open_words:
                nodes.append((child, (*path, slot), [slot] == leading[:1], [slot] == trailing[:1]))


def _end_slots(rule: Rule, direction: int) -> list[int]:
    """The slots at one end of a rule's source, outermost first. One that repeats there cannot be opened."""
    slots = []
    for symbol in rule.source[::direction]:
        if not isinstance(symbol, int) or rule.source.count(symbol) > 1:
            break
        slots.append(symbol)
    return slots


def places(node: Node, path: Path = (), slot: Slot = None) -> Iterator[tuple[Node, Path, Slot]]:
    """Every node of a derivation with where it stands."""
    yield node, path, slot
    for number, child in enumerate(node.children):
        yield from places(child, (*path, number), (node.rule, number))


def substitute(example: Node, out: Site, span_in: Span) -> Node:
    """The example with `span_in` where `out` was. What hung from the old span now hangs from the new one."""
    return example.replaced(out.path, span_in.filled(out.span.dependents))
