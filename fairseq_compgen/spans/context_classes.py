"""Classes for real language, from the contexts that symbols share (appendices A.2 and C.1).

A rule's head is the first symbol of its target. A slot's context is the symbol whose argument it is.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from fairseq_compgen.notations.terms import Kind, parse_terms
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.clusters import cluster, predict
from fairseq_compgen.spans.derivation import BINDS, Node, Rule, bare_sort
from fairseq_compgen.spans.eligible import Slot

Inner = tuple[Rule, int]


class Head(NamedTuple):
    sort: str
    symbol: Hashable
    start: Hashable
    """How its source starts, which tells "the largest $1" from "largest $1" and "$1 runs through"."""


class Context(NamedTuple):
    sort: str
    place: Hashable
    before: Hashable = None
    """What precedes the slot in the source."""


def learn_context_classes(derivations: Sequence[Node], sense: bool = False, wording: bool = False) -> SlotClasses:
    """`sense` and `wording` turn on the two noise filters."""
    trees = list(dict.fromkeys(derivations))
    uses = Counter(use for tree in trees for node in tree.walk() for use in _uses(node))
    if any(slot and rule.is_bare for slot, _, rule in uses):
        uses.update(use for tree in trees for node in tree.walk() for use in _donated(node))
    head = functools.cache(_head)
    by_head: Counter[tuple[Context, Head]] = Counter()
    for (_, context, rule), count in uses.items():
        by_head[context, head(rule)] += count
    of_head = cluster(by_head)
    of_rule = {rule: of_head[head(rule)] for _, _, rule in uses}
    sentences = [tree.rule for tree in trees if not tree.rule.opaque]
    whole = len(set(of_head.values()))
    of_rule.update(_adopted(sentences, of_rule))
    of_rule.update({rule: whole for rule in sentences if rule not in of_rule})

    by_class: Counter[tuple[Context, int]] = Counter()
    seen: dict[Inner, set[int]] = defaultdict(set)
    for (slot, context, rule), count in uses.items():
        by_class[context, of_rule[rule]] += count
        if slot:
            seen[slot].add(of_rule[rule])
    predicted, noise = predict(by_class), _Noise(seen)
    takes: dict[Slot, frozenset[int]] = {None: frozenset(of_rule[rule] for rule in sentences)}
    for slot, context in dict.fromkeys(use[:2] for use in uses):
        if slot:
            doubtful = (noise.other_sense(slot) if sense else set()) | (noise.other_wording(slot) if wording else set())
            takes[slot] = takes.get(slot, frozenset(seen[slot])) | (predicted[context] - doubtful)
    return SlotClasses(of_rule, takes, "+".join(["contexts", *["sense"] * sense, *["wording"] * wording]))


Use = tuple[Inner | None, Context, Rule]


def _uses(node: Node) -> Iterator[Use]:
    """A head that stands alone also has its first argument as a context."""
    rule = node.rule
    for number, child in enumerate(node.children):
        if child.rule.opaque:
            continue
        if not child.rule.is_bare:
            yield (rule, number), _context(rule, number), child.rule
            continue
        yield (rule, number), Context(child.rule.sort, _places(rule)[number]), child.rule
        argument = _first_argument(rule, rule.target.index(number))
        symbol = _symbol(node.children[argument].rule) if isinstance(argument, int) else argument
        yield (rule, number), Context(child.rule.sort, symbol, "over"), child.rule


def _donated(node: Node) -> Iterator[Use]:
    """The heads of calls as leaves of their own, so that they can go where only a head is exchanged."""
    for number, child in enumerate(node.children):
        rule, top = child.rule, _top(child.rule)
        if not (top and top.kind is Kind.CALL and rule.label and rule.wording) or BINDS in rule.sort:
            continue
        symbol = rule.target[top.head]
        is_name = not set(rule.wording).isdisjoint(rule.target[top.head + 1 :])
        if isinstance(symbol, str) and not is_name:
            leaf = Rule(rule.wording, (symbol,), rule.label, sorts=(bare_sort(len(top.parts)),))
            yield None, Context(leaf.sort, _places(node.rule).get(number)), leaf
            argument = _first_argument(rule, top.head)
            below = _symbol(child.children[argument].rule) if isinstance(argument, int) else argument
            yield None, Context(leaf.sort, below, "over"), leaf


def _adopted(sentences: list[Rule], of_rule: dict[Rule, int]) -> dict[Rule, int]:
    """A name that training has only as a row of its own joins the class that most rules of its shape have."""
    classes: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for rule, number in of_rule.items():
        classes[_shape(rule)][number] += 1
    alone = (rule for rule in sentences if rule not in of_rule and not rule.arity)
    return {rule: like.most_common(1)[0][0] for rule in alone if (like := classes.get(_shape(rule)))}


def _shape(rule: Rule) -> Hashable:
    """The rule, with only the letter case of the words that it copies."""
    copied = {word: (word[0].isupper(),) for word in rule.words if word in rule.target}
    return rule.sort, *(tuple([copied.get(str(symbol), symbol) for symbol in side]) for side in rule[:2])


def _head(rule: Rule) -> Head:
    return Head(rule.sort, rule.target if len(rule.target) < 2 else (_symbol(rule), ...), _edge(rule, 0))


_top = functools.lru_cache(100_000)(lambda rule: parse_terms(rule.target))


def _symbol(rule: Rule) -> Hashable:
    top = _top(rule)
    return rule.target[top.head] if top and top.head >= 0 else None


def _first_argument(rule: Rule, head: int) -> str | int | None:
    top = _top(rule)
    calls = (term for term in (top.walk() if top else ()) if term.kind is Kind.CALL and term.head == head)
    return next((rule.target[term.parts[0].head] for term in calls if term.parts), None)


def _edge(rule: Rule, at: int) -> Hashable:
    """A word that expresses nothing, else whether there is a slot or the rule's own wording."""
    symbol = rule.source[at]
    return isinstance(symbol, int) if isinstance(symbol, int) or (rule.label and symbol in rule.wording) else symbol


@functools.lru_cache(100_000)
def _context(rule: Rule, number: int) -> Context:
    at = rule.source.index(number)
    sort = rule.sorts[number + 1] if rule.sorts else ""
    return Context(sort, _places(rule).get(number), _edge(rule, at - 1) if at else None)


@functools.lru_cache(100_000)
def _places(rule: Rule) -> dict[int, Hashable]:
    """For each slot: the head of its call with its label or position there, or else the symbol before it."""
    target, top = rule.target, _top(rule)
    places: dict[int, Hashable] = {}
    inner: Hashable
    waiting: list[tuple[Any, Hashable]] = [(top, None)] if top else []
    while waiting:
        term, place = waiting.pop()
        symbol = target[term.head] if term.head >= 0 else None
        if isinstance(symbol, int) and term.kind is not Kind.SEQUENCE:
            places[symbol] = place
        for position, part in enumerate(term.parts):
            if term.kind is Kind.CALL:
                inner = (symbol if isinstance(symbol, str) else target, 0 if part.kind is Kind.LABELLED else position)
            elif term.kind is Kind.LABELLED:
                inner = (place, symbol)
            else:
                inner = ("after", target[term.parts[position - 1].head]) if position else place
            waiting.append((part, inner))
    return places


class _Noise:
    """The filters of appendix C.1, as classes that a slot does not take unless its own wording and place had them."""

    def __init__(self, seen: dict[Inner, set[int]]) -> None:
        self._own: dict[Hashable, set[int]] = defaultdict(set)
        self._of_wording: dict[Hashable, set[int]] = defaultdict(set)
        self._of_place: dict[Hashable, set[int]] = defaultdict(set)
        for slot, classes in seen.items():
            wording, place = key = _wording_and_place(slot)
            self._own[key] |= classes
            self._of_wording[wording] |= classes
            self._of_place[place] |= classes

    def other_sense(self, slot: Inner) -> set[int]:
        """Classes before which these words meant another symbol: "largest river" is `longest ( river`."""
        key = _wording_and_place(slot)
        return self._of_wording[key[0]] - self._own[key]

    def other_wording(self, slot: Inner) -> set[int]:
        """Classes before which this symbol had other words: `largest_one ( area_1` is never "most area"."""
        key = _wording_and_place(slot)
        return self._of_place[key[1]] - self._own[key]


def _wording_and_place(slot: Inner) -> tuple[Hashable, Hashable]:
    return slot[0].wording, _places(slot[0]).get(slot[1])
