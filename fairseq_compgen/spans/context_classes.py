"""Learns classes for real language, from the contexts that symbols share (appendices A.2 and C.1).

A rule's head is the function or first symbol of its target. A hole's context is its role and the word before it.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.clusters import Context, cluster, predict
from fairseq_compgen.spans.derivation import BINDS, Node, Rule, bare_type
from fairseq_compgen.spans.eligible import Hole

Inner = tuple[Rule, int]


class Head(NamedTuple):
    type: str
    symbol: Hashable
    start: Hashable
    """How its source starts, which tells "the newest $1" from "newest $1" and "$1 was sent"."""


def learn_context_classes(derivations: Sequence[Node], sense: bool = False, wording: bool = False) -> SlotClasses:
    """`sense` and `wording` turn on the two noise filters."""
    trees = list(dict.fromkeys(derivations))
    uses = Counter(use for tree in trees for node in tree.walk() for use in _uses(node))
    if any(hole and rule.is_bare for hole, _, rule in uses):
        uses.update(use for tree in trees for node in tree.walk() for use in _heads_of_calls(node))
    head = functools.cache(_head)
    by_head: Counter[tuple[Context, Head]] = Counter()
    for (_, context, rule), count in uses.items():
        by_head[context, head(rule)] += count
    of_head = cluster(by_head)
    of_rule = {rule: of_head[head(rule)] for _, _, rule in uses}
    sentences = [tree.rule for tree in trees if not tree.rule.opaque]
    unshared = len(set(of_head.values()))
    of_rule.update(classes_of_lone_names(sentences, of_rule))
    of_rule.update({rule: unshared for rule in sentences if rule not in of_rule})

    by_class: Counter[tuple[Context, int]] = Counter()
    seen: dict[Inner, set[int]] = defaultdict(set)
    for (hole, context, rule), count in uses.items():
        by_class[context, of_rule[rule]] += count
        if hole:
            seen[hole].add(of_rule[rule])
    predicted, noise = predict(by_class), Noise(seen)
    takes: dict[Hole, frozenset[int]] = {None: frozenset(of_rule[rule] for rule in sentences)}
    for hole, context in dict.fromkeys(use[:2] for use in uses):
        if hole:
            doubtful = (noise.other_sense(hole) if sense else set()) | (noise.other_wording(hole) if wording else set())
            takes[hole] = takes.get(hole, frozenset(seen[hole])) | (predicted[context] - doubtful)
    return SlotClasses(of_rule, takes, "+".join(["contexts", *["sense"] * sense, *["wording"] * wording]))


Use = tuple[Inner | None, Context, Rule]


def _uses(node: Node) -> Iterator[Use]:
    """Yields each child with its hole and context. A bare head has a second context, its first argument."""
    rule = node.rule
    for number, child in enumerate(node.children):
        if child.rule.opaque:
            continue
        if not child.rule.is_bare:
            yield (rule, number), _context(rule, number), child.rule
            continue
        yield (rule, number), Context(child.rule.type, _role(rule, number)), child.rule
        yield (rule, number), Context(child.rule.type, _first_argument(node, number), "over"), child.rule


def _heads_of_calls(node: Node) -> Iterator[Use]:
    """Makes a bare head of the function of each call, so that it can go where only a function is exchanged.

    `oldest $1 → oldest ( $1 )` gives `oldest → oldest`, which can replace "newest" in "the newest unread mail".
    """
    for number, child in enumerate(node.children):
        rule = child.rule
        if not (rule.calls and rule.label and rule.wording) or BINDS in rule.type:
            continue
        function, arity, _ = rule.calls[0]
        is_name = not set(rule.wording).isdisjoint(rule.target[rule.head + 1 :])
        if isinstance(function, str) and not is_name:
            leaf = Rule(rule.wording, (function,), rule.label, types=(bare_type(arity),))
            yield None, Context(leaf.type, _role(node.rule, number)), leaf
            yield None, Context(leaf.type, _first_argument(child, function), "over"), leaf


def classes_of_lone_names(sentences: list[Rule], of_rule: dict[Rule, int]) -> dict[Rule, int]:
    """A name that training has only as a row of its own joins the class that most rules of its shape have.

    From `Zoe → Zoe` and `greet Ada → greet ( Ada )`, it allows `greet Zoe`.
    """
    classes: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for rule, number in of_rule.items():
        classes[_shape(rule)][number] += 1
    alone = (rule for rule in sentences if rule not in of_rule and not rule.arity)
    return {rule: like.most_common(1)[0][0] for rule in alone if (like := classes.get(_shape(rule)))}


def _shape(rule: Rule) -> Hashable:
    """Reduces each copied word to its letter case, so `Zoe → Zoe` is like `Ada → Ada`, and unlike `cat → cat`."""
    copied = {word: (word[0].isupper(),) for word in rule.words if word in rule.target}
    return rule.type, *(tuple([copied.get(str(symbol), symbol) for symbol in side]) for side in rule[:2])


def _head(rule: Rule) -> Head:
    return Head(rule.type, rule.target if len(rule.target) < 2 else (head_symbol(rule), ...), _source_feature(rule, 0))


def head_symbol(rule: Rule) -> Hashable:
    return rule.target[rule.head : rule.head + 1]


def _first_argument(node: Node, function: str | int) -> Hashable:
    """Returns the head symbol of the function's first argument, which is in the node's rule or in a child's."""
    argument = next((call.first_argument for call in node.rule.calls if call.function == function), None)
    return head_symbol(node.children[argument].rule) if isinstance(argument, int) else (argument,)


def _source_feature(rule: Rule, at: int) -> Hashable:
    """Says what stands at a position of the source: True for a hole, False for a word linked to the head.

    An unlinked word is returned itself. So in `the newest $1`, the three positions give "the", False and True.
    """
    symbol = rule.source[at]
    return isinstance(symbol, int) if isinstance(symbol, int) or (rule.label and symbol in rule.wording) else symbol


@functools.lru_cache(100_000)
def _context(rule: Rule, number: int) -> Context:
    at = rule.source.index(number)
    type_ = rule.types[number + 1] if rule.types else ""
    return Context(type_, _role(rule, number), _source_feature(rule, at - 1) if at else None)


def _role(rule: Rule, number: int) -> Hashable:
    """In a flat target, the symbol before the hole stands in for its role."""
    if rule.roles:
        return rule.roles[number]
    at = rule.target.index(number) if number in rule.target else 0
    return rule.target[at - 1 : at] or ""


class Noise:
    """The noise filters of appendix C.1. Each gives the classes to remove from what a hole is predicted to take."""

    def __init__(self, seen: dict[Inner, set[int]]) -> None:
        self._own: dict[Hashable, set[int]] = defaultdict(set)
        self._of_wording: dict[Hashable, set[int]] = defaultdict(set)
        self._of_role: dict[Hashable, set[int]] = defaultdict(set)
        for hole, classes in seen.items():
            wording, role = key = _wording_and_role(hole)
            self._own[key] |= classes
            self._of_wording[wording] |= classes
            self._of_role[role] |= classes

    def other_sense(self, hole: Inner) -> set[int]:
        """Returns the classes before which these words only meant another symbol, as "biggest" before "tower"."""
        key = _wording_and_role(hole)
        return self._of_wording[key[0]] - self._own[key]

    def other_wording(self, hole: Inner) -> set[int]:
        """Returns the classes before which this symbol only had other words: `max ( price` is never "longest price"."""
        key = _wording_and_role(hole)
        return self._of_role[key[1]] - self._own[key]


def _wording_and_role(hole: Inner) -> tuple[Hashable, Hashable]:
    return hole[0].wording, _role(*hole)
