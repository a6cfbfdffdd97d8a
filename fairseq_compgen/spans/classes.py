"""Classes say which span may stand where."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from fairseq_compgen.spans.derivation import Rule
from fairseq_compgen.spans.eligible import Hole, Site, Span


class Classes(Protocol):
    @property
    def name(self) -> str:
        """How they were learned: the value of --classes."""

    def of_span(self, span: Span) -> Hashable:
        """Spans with equal results fit the same sites."""

    def of_site(self, site: Site) -> Hashable:
        """Sites with equal results take the same spans."""

    def fits(self, site_class: Any, span_class: Any) -> bool: ...

    def allows(self, hole: Hole, rule: Rule) -> bool:
        """Whether substitution could ever put this rule in this hole."""

    def members(self) -> list[list[Rule]]:
        """Lists the classes, the largest first and its shortest rules first. A word is a rule without a target."""


@dataclass(frozen=True)
class SlotClasses:
    """Each rule has a class, and each hole takes some classes. What fits one hole need not fit another."""

    of_rule: dict[Rule, int]
    takes: dict[Hole, frozenset[int]]
    name: str = "slots"

    def of_span(self, span: Span) -> tuple[Any, ...]:
        """The class of the span's top, and what its open holes take."""
        if not span.open_slots:
            return self.of_rule[span.top.rule], ()
        bottom = span.top.at(span.bottom).rule
        return self.of_rule[span.top.rule], tuple([self.takes[bottom, hole] for hole in span.open_slots])

    def of_site(self, site: Site) -> tuple[Any, ...]:
        """What the site's hole takes, and the classes of the subtrees that the new span must hold."""
        return self.takes[site.slot], tuple([self.of_rule[node.rule] for node in site.span.dependents])

    def fits(self, site_class: Any, span_class: Any) -> bool:
        (takes, dependents), (top, open_slots) = site_class, span_class
        return (
            top in takes
            and len(dependents) == len(open_slots)
            and all(dependent in hole for dependent, hole in zip(dependents, open_slots, strict=True))
        )

    def allows(self, hole: Hole, rule: Rule) -> bool:
        return (hole is None and rule.opaque) or self.of_rule.get(rule) in self.takes.get(hole, ())

    def members(self) -> list[list[Rule]]:
        explained = (rule for rule in self.of_rule if not rule.opaque)
        return grouped({Rule(rule.source, rule.target): self.of_rule[rule] for rule in explained})


@dataclass(frozen=True)
class WordClasses:
    """The paper's rule: a span's class is the classes of its first and last word (equation 1).

    The two special cases of section 3.2: a single word has its class at both ends, and a subtree is
    also exchangeable with the subtrees whose root word has the class of its own.
    """

    name: ClassVar[str] = "words"
    of_word: dict[str, int]
    by_root: bool
    """Whether the second special case applies. It is for whole trees, not for phrases in an opaque frame."""

    def of_span(self, span: Span) -> tuple[tuple[int, int], int, int | None]:
        """The classes at the two ends, the number of open holes, and the class of a subtree's root word."""
        root_words = span.top.rule.words if self.by_root and not span.open_slots else ()
        root = self.of_word[root_words[0]] if len(root_words) == 1 else None
        return (self.of_word[span.words[0]], self.of_word[span.words[-1]]), len(span.open_slots), root

    def of_site(self, site: Site) -> tuple[tuple[int, int], int, int | None]:
        return self.of_span(site.span)

    def fits(self, site_class: Any, span_class: Any) -> bool:
        root = site_class[2]
        return site_class[:2] == span_class[:2] or (root is not None and root == span_class[2])

    def allows(self, hole: Hole, rule: Rule) -> bool:
        return hole is None or not rule.opaque

    def members(self) -> list[list[Rule]]:
        return grouped({Rule((word,), ()): number for word, number in self.of_word.items()})


def grouped(numbers: dict[Rule, int]) -> list[list[Rule]]:
    groups: dict[int, list[Rule]] = {}
    for rule in sorted(numbers, key=lambda rule: (len(name := str(rule)), name)):
        groups.setdefault(numbers[rule], []).append(rule)
    return sorted(groups.values(), key=len, reverse=True)
