"""Equation 1 on trees: a span's class is that of its first and its last symbol (section 3.2)."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from fairseq_compgen.spans.classes import SlotClasses, grouped
from fairseq_compgen.spans.context_classes import Inner, Noise, head_symbol
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole, Site, Span, places

ENDS = "ends"


@dataclass(frozen=True)
class EndClasses(SlotClasses):
    """Two spans are exchanged if their ends have the same classes, and the holes take what they are given.

    `oldest $1` and `oldest book in the newest $1` both begin and end with a superlative. A subtree's class is
    that of its root alone, which the target writes first.
    """

    name: str = ENDS
    of_symbol: dict[str, int] = field(default_factory=dict)
    """The class of each target token that is a unit of meaning."""

    def ends(self, span: Span) -> tuple[int, ...]:
        units = [self.of_symbol[token] for token in span.detached().top.target if token in self.of_symbol]
        return (*units[:1], *units[-1:]) if span.open_slots else tuple(units[:1])

    def of_span(self, span: Span) -> tuple[Any, ...]:
        return *super().of_span(span), self.ends(span)

    def of_site(self, site: Site) -> tuple[Any, ...]:
        return *super().of_site(site), self.ends(site.span)

    def fits(self, site_class: Any, span_class: Any) -> bool:
        return bool(site_class[2]) and site_class[2] == span_class[2] and super().fits(site_class[:2], span_class[:2])

    def members(self) -> list[list[Rule]]:
        return grouped({Rule((symbol,), ()): number for symbol, number in self.of_symbol.items()})


def with_ends(holes: SlotClasses, kinds: Mapping[str, Hashable]) -> EndClasses:
    """Adds equation 1 to what the holes take. Symbols of the same kind are one class."""
    numbers: dict[Hashable, int] = {}
    of_symbol = {symbol: numbers.setdefault(kind, len(numbers)) for symbol, kind in kinds.items()}
    return EndClasses(holes.of_rule, holes.takes, of_symbol=of_symbol)


def filtered_holes(derivations: Sequence[Node]) -> SlotClasses:
    """Each hole takes every rule of its type, except what the two noise filters of appendix C.1 forbid."""
    numbers: dict[tuple[str, Hashable], int] = {}
    of_rule: dict[Rule, int] = {}
    seen: dict[Hole, set[int]] = defaultdict(set)
    for tree in derivations:
        for node, _, hole in places(tree):
            if not (rule := node.rule).opaque:
                of_rule[rule] = numbers.setdefault((rule.type if hole else "sentence", head_symbol(rule)), len(numbers))
                seen[hole].add(of_rule[rule])
    inner: dict[Inner, set[int]] = {hole: classes for hole, classes in seen.items() if hole}
    noise, takes = Noise(inner), {hole: frozenset(classes) for hole, classes in seen.items()}
    for hole in inner:
        of_type = {number for (type_, _), number in numbers.items() if type_ == hole[0].types[hole[1] + 1]}
        takes[hole] |= of_type - noise.other_sense(hole) - noise.other_wording(hole)
    return SlotClasses(of_rule, takes)
