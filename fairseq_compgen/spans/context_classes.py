"""Classes for real language, from the contexts that symbols share (appendices A.2 and C.1).

A rule's head is the function or first symbol of its target. A slot's context is its role and the word before it.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.clusters import cluster, predict
from fairseq_compgen.spans.derivation import BINDS, Node, Rule, bare_type
from fairseq_compgen.spans.eligible import Slot

Inner = tuple[Rule, int]


class Head(NamedTuple):
    type: str
    symbol: Hashable
    start: Hashable
    """How its source starts, which tells "the largest $1" from "largest $1" and "$1 runs through"."""


class Context(NamedTuple):
    type: str
    role: Hashable
    before: Hashable = None
    """What precedes the slot in the source."""


def learn_context_classes(derivations: Sequence[Node], sense: bool = False, wording: bool = False) -> SlotClasses:
    """`sense` and `wording` turn on the two noise filters."""
    trees = list(dict.fromkeys(derivations))
    uses = Counter(use for tree in trees for node in tree.walk() for use in _uses(node))
    if any(slot and rule.is_bare for slot, _, rule in uses):
        uses.update(use for tree in trees for node in tree.walk() for use in _heads_of_calls(node))
    head = functools.cache(_head)
    by_head: Counter[tuple[Context, Head]] = Counter()
    for (_, context, rule), count in uses.items():
        by_head[context, head(rule)] += count
    of_head = cluster(by_head)
    of_rule = {rule: of_head[head(rule)] for _, _, rule in uses}
    sentences = [tree.rule for tree in trees if not tree.rule.opaque]
    unshared = len(set(of_head.values()))
    of_rule.update(_classes_of_lone_names(sentences, of_rule))
    of_rule.update({rule: unshared for rule in sentences if rule not in of_rule})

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
    """Each child with its slot and context. A bare head has a second context, its first argument."""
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

    `smallest $1 → smallest ( $1 )` gives `smallest → smallest`, which can replace "largest" in "the largest of them".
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


def _classes_of_lone_names(sentences: list[Rule], of_rule: dict[Rule, int]) -> dict[Rule, int]:
    """A name that training has only as a row of its own joins the class that most rules of its shape have.

    From `Zoe → Zoe` and `greet Ada → greet ( Ada )`, it allows `greet Zoe`.
    """
    classes: dict[Hashable, Counter[int]] = defaultdict(Counter)
    for rule, number in of_rule.items():
        classes[_shape(rule)][number] += 1
    alone = (rule for rule in sentences if rule not in of_rule and not rule.arity)
    return {rule: like.most_common(1)[0][0] for rule in alone if (like := classes.get(_shape(rule)))}


def _shape(rule: Rule) -> Hashable:
    """The rule with each copied word reduced to its case, so `Zoe → Zoe` is like `Ada → Ada`, not `cat → cat`."""
    copied = {word: (word[0].isupper(),) for word in rule.words if word in rule.target}
    return rule.type, *(tuple([copied.get(str(symbol), symbol) for symbol in side]) for side in rule[:2])


def _head(rule: Rule) -> Head:
    return Head(rule.type, rule.target if len(rule.target) < 2 else (_symbol(rule), ...), _source_feature(rule, 0))


def _symbol(rule: Rule) -> Hashable:
    return rule.target[rule.head : rule.head + 1]


def _first_argument(node: Node, function: str | int) -> Hashable:
    """The head symbol of the function's first argument, whether that is in the node's rule or in a child's."""
    argument = next((call.first_argument for call in node.rule.calls if call.function == function), None)
    return _symbol(node.children[argument].rule) if isinstance(argument, int) else (argument,)


def _source_feature(rule: Rule, at: int) -> Hashable:
    """What kind of thing stands at a position of the source: True for a slot, False for a word linked to the head.

    An unlinked word is returned itself. So in `the largest $1`, the three positions give "the", False and True.
    """
    symbol = rule.source[at]
    return isinstance(symbol, int) if isinstance(symbol, int) or (rule.label and symbol in rule.wording) else symbol


@functools.lru_cache(100_000)
def _context(rule: Rule, number: int) -> Context:
    at = rule.source.index(number)
    type_ = rule.types[number + 1] if rule.types else ""
    return Context(type_, _role(rule, number), _source_feature(rule, at - 1) if at else None)


def _role(rule: Rule, number: int) -> Hashable:
    """In a flat target, the symbol before the slot stands in for its role."""
    if rule.roles:
        return rule.roles[number]
    at = rule.target.index(number) if number in rule.target else 0
    return rule.target[at - 1 : at] or ""


class _Noise:
    """The noise filters of appendix C.1. Each gives the classes to remove from what a slot is predicted to take."""

    def __init__(self, seen: dict[Inner, set[int]]) -> None:
        self._own: dict[Hashable, set[int]] = defaultdict(set)
        self._of_wording: dict[Hashable, set[int]] = defaultdict(set)
        self._of_role: dict[Hashable, set[int]] = defaultdict(set)
        for slot, classes in seen.items():
            wording, role = key = _wording_and_role(slot)
            self._own[key] |= classes
            self._of_wording[wording] |= classes
            self._of_role[role] |= classes

    def other_sense(self, slot: Inner) -> set[int]:
        """Classes before which these words only meant another symbol: "biggest tower" is `tallest ( tower`."""
        key = _wording_and_role(slot)
        return self._of_wording[key[0]] - self._own[key]

    def other_wording(self, slot: Inner) -> set[int]:
        """Classes before which this symbol had other words: `largest_one ( area_1` is never "most area"."""
        key = _wording_and_role(slot)
        return self._of_role[key[1]] - self._own[key]


def _wording_and_role(slot: Inner) -> tuple[Hashable, Hashable]:
    return slot[0].wording, _role(*slot)
