"""The bank: every distinct span of the training set, and for any example the sites where one can go."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import MAX_WORDS, Pair, Words
from fairseq_compgen.core.progress import progress
from fairseq_compgen.errors import NothingToSubstituteError
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.spans.classes import Classes, SlotClasses, WordClasses
from fairseq_compgen.spans.derivation import Node, Path, opaque
from fairseq_compgen.spans.eligible import Hole, Site, Span, eligible_spans, places, substitute
from fairseq_compgen.spans.matcher import Matcher
from fairseq_compgen.spans.parser import Parser

MAX_OPEN_WORDS = 6
"""The most words in a span that has open holes. Longer ones multiply the bank, and make nothing new."""

GROWTH = 4
"""How many times longer than the longest training example, on either side, a new one may be."""

CACHED_SIZE = 12
"""A subtree's sites are cached if its words plus its depth are at most this. A larger one seldom recurs."""


class Choice(NamedTuple):
    """A site, and the number of its pool: the spans that can be put in there."""

    site: Site
    pool: int


class SpanBank:
    def __init__(self, derivations: Sequence[Node], classes: Classes, form: Form | None = None) -> None:
        """`form` is that of the derivations. It has the schema that a new pair must obey."""
        self.classes, self.form = classes, form or Form()
        self.examples = list(dict.fromkeys(derivations))
        self.spans: list[Span] = []
        self.pools: list[list[int]] = []
        """Lists of indices into `spans`."""
        self._by_class: dict[Hashable, list[int]] = defaultdict(list)
        self._pool_of: dict[Hashable, int] = {}
        self._choices_at = functools.lru_cache(maxsize=50_000)(self._find_choices)
        self._targets: dict[Words, set[Words]] = defaultdict(set)
        for example in self.examples:
            self._targets[example.source].add(example.target)
        self.max_source = min(MAX_WORDS, GROWTH * max(len(example.source) for example in self.examples))
        self.max_target = min(MAX_WORDS, GROWTH * max(len(example.target) for example in self.examples))
        self._collect()

    @classmethod
    def unaligned(cls, pairs: Sequence[Pair], form: Form | None = None) -> SpanBank:
        """A bank without spans. It still knows what training has, and how long a new pair may be."""
        return cls([opaque(pair) for pair in pairs], WordClasses({}, by_root=False), form)

    def _collect(self) -> None:
        inner = dict.fromkeys((node, slot) for tree in self.examples for node, path, slot in places(tree) if path)
        sites = (Site(Span(node, node.source), (), slot) for node, slot in inner if not node.rule.opaque)
        homes = {(self.classes.of_site(site), self.classes.of_span(site.span)) for site in sites}
        inner_sites, at_home = {site for site, _ in homes}, {own for site, own in homes if self.classes.fits(site, own)}
        fits_inside = functools.cache(lambda own: own in at_home or any(self.classes.fits(s, own) for s in inner_sites))
        seen: set[Span] = set()
        used = {node.rule for node, _ in inner} | {tree.rule for tree in self.examples}
        known = self.classes.of_rule if isinstance(self.classes, SlotClasses) else ()
        # Bare heads and the values of --values can come in, although no derivation has them as nodes.
        extra = sorted(rule for rule in known if rule.is_bare or not (rule.arity or rule in used))
        nodes = dict.fromkeys([*(node for node, _ in inner), *self.examples, *map(Node, extra)])
        for node in progress(nodes, "collecting spans", "nodes"):
            for span in eligible_spans(node, MAX_OPEN_WORDS):
                span_class = self.classes.of_span(span)
                # A sentence that can only replace another sentence makes nothing new.
                if (span.open_slots or fits_inside(span_class)) and (span := span.detached()) not in seen:
                    seen.add(span)
                    self._by_class[span_class].append(len(self.spans))
                    self.spans.append(span)

    def choices(self, example: Node, at_least: int = 2) -> list[Choice]:
        """The sites of an example at which so many spans fit, its own included."""
        choices = []
        for node, path, slot in places(example):
            recurs = len(node.source) + len(path) <= CACHED_SIZE
            choices += (self._choices_at if recurs else self._find_choices)(node, path, slot, at_least)
        return choices

    def _find_choices(self, node: Node, path: Path, slot: Hole, at_least: int) -> list[Choice]:
        choices = []
        for span in eligible_spans(node, MAX_OPEN_WORDS):
            site = Site(span, path, slot)
            if len(self.pools[pool := self.pool_at(site)]) >= at_least:
                choices.append(Choice(site, pool))
        return choices

    def pool_at(self, site: Site) -> int:
        site_class = self.classes.of_site(site)
        if site_class not in self._pool_of:
            self._pool_of[site_class] = len(self.pools)
            fitting = (other for other in self._candidates(site_class) if self.classes.fits(site_class, other))
            pool = [index for other in fitting for index in self._by_class[other]]
            if site.span.top.rule.has_surroundings:  # a phrase counts once, in however many surroundings it was seen
                pool = list({self._texts[index]: index for index in pool}.values())
            self.pools.append(pool)
        return self._pool_of[site_class]

    def _candidates(self, site_class: Any) -> Iterable[Hashable]:
        """Narrows down the classes of spans that may fit a site, and keeps their order. There can be thousands."""
        if not isinstance(self.classes, SlotClasses):
            return self._by_class
        takes, dependents = site_class[:2]
        return [own for _, own in sorted(one for top in takes for one in self._by_top.get((top, len(dependents)), ()))]

    @functools.cached_property
    def _by_top(self) -> dict[tuple[int, int], list[tuple[int, Hashable]]]:
        """The numbered classes of spans, by the class of their top rule and the number of their open holes."""
        found = defaultdict(list)
        own: Any
        for number, own in enumerate(self._by_class):
            found[own[0], len(own[1])].append((number, own))
        return found

    @functools.cached_property
    def _texts(self) -> list[str]:
        return list(map(str, self.spans))

    def substituted(self, example: Node, site: Site, span: int) -> Node | None:
        """The example with a span of the bank put in, if that is admitted."""
        new = substitute(example, site, self.spans[span])
        if example.rule.has_surroundings and _repeats(new) > _repeats(example) + _repeats(self.spans[span].top):
            return None  # "from Oslo to Oslo"
        return self.admitted(new, example)

    def admitted(self, new: Node, example: Node) -> Node | None:
        """`new`, or None if its source is unchanged or it is too long. It has still to pass the checks."""
        is_short = len(new.source) <= self.max_source and len(new.target) <= self.max_target
        return new if is_short and new.source != example.source else None

    def agrees_with_training(self, made: Pair) -> bool:
        """False if training gives its source only other targets."""
        return made.target in self._targets.get(made.source, (made.target,))

    def in_training(self, source: Words) -> bool:
        return source in self._targets

    def derive(self, pair: Pair, reader: Callable[[Pair], Node] | None = None) -> Node:
        """A derivation of a pair that is not in the training set, made of the training set's rules.

        A `reader` builds it directly, as a benchmark's gold aligner may. Without one, the rules are searched.
        """
        if reader:
            tree = reader(pair)
            return tree if all(self.classes.allows(slot, node.rule) for node, _, slot in places(tree)) else opaque(pair)
        return (self._find(pair) if all(pair) else None) or opaque(pair)

    @functools.cached_property
    def _find(self) -> Callable[[Pair], Node | None]:
        rules = dict.fromkeys(node.rule for tree in self.examples if tree.explained for node in tree.walk())
        if any(rule.types for rule in rules):
            return Matcher(rules | dict.fromkeys(span.top.rule for span in self.spans), self.classes.allows).match
        parser = Parser(rules, self.classes.allows)
        return lambda pair: reading.node if (reading := parser.parse(pair)) else None

    def require_substitutions(self) -> None:
        """Raises unless some substitution gives a source that training does not have."""
        for example in self.examples:
            for site, pool in self.choices(example):
                for span in self.pools[pool][:20]:
                    new = self.substituted(example, site, span)
                    if new and not self.in_training(new.source) and self.form.admits(new.pair):
                        return
        explained = sum(example.explained for example in self.examples)
        raise NothingToSubstituteError(
            f"nothing to substitute: the aligner explains {explained} of {len(self.examples)} distinct training pairs,"
            " and no exchange of their spans makes a new pair"
        )


def _repeats(tree: Node) -> int:
    """Counts the leaves that say what an earlier leaf has said."""
    leaves = [node.target for node in tree.walk() if node.target and not node.children]
    return len(leaves) - len(set(leaves))
