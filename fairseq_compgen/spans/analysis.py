"""What was learned from a training set, and its stored form."""

from __future__ import annotations

import functools
import logging
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import index
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import damaged
from fairseq_compgen.core.terms import Call
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import Classes, SlotClasses, WordClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.end_classes import EndClasses
from fairseq_compgen.stored.checkpoints import digest_of
from fairseq_compgen.stored.versions import SPANS_FORMAT

logger = logging.getLogger(__name__)

_RULE_KEYS = ("source", "target", "label", "opaque", "sorts", "roles", "head", "calls")


@dataclass(frozen=True)
class Analysis:
    aligner: str
    derivations: list[Node]
    """A derivation for each distinct training pair."""
    classes: Classes
    form: Form = field(default_factory=Form, compare=False)
    """The form that the derivations are in. It is stored in the manifest, not here."""

    @functools.cached_property
    def bank(self) -> SpanBank:
        self.warn_if_unexplained()
        return SpanBank(self.derivations, self.classes, self.form)

    def warn_if_unexplained(self) -> None:
        explained = sum(tree.explained for tree in self.derivations)
        others = (self.form.decode(tree.pair) for tree in self.derivations if not tree.explained)
        may_have_replies = self.form.is_own and 0 < 2 * explained < len(self.derivations)
        replies = sum(self.form.is_reply(pair) for pair in others if pair) if may_have_replies else 0
        if 0 < 2 * explained < len(self.derivations) - replies:
            logger.warning(
                "warning: most rows are unexplained: the aligner %s explains only %d of %d distinct training pairs, so"
                " new pairs may well be wrong. fairseq-compgen spans shows some",
                *(self.aligner, explained, len(self.derivations)),
            )

    def to_json(self) -> dict[str, Any]:
        number: dict[Rule, int] = {}
        trees = [[number.setdefault(node.rule, len(number)) for node in tree.walk()] for tree in self.derivations]
        classes: dict[str, Any] = {"kind": self.classes.name}
        if isinstance(self.classes, SlotClasses):
            for rule in self.classes.of_rule:
                number.setdefault(rule, len(number))
            takes = self.classes.takes
            classes["of_rule"] = [self.classes.of_rule.get(rule) for rule in number]
            classes["slots_take"] = [[sorted(takes[rule, slot]) for slot in range(rule.arity)] for rule in number]
            classes["sentence_takes"] = sorted(takes[None])
            if isinstance(self.classes, EndClasses):
                classes["of_symbol"] = self.classes.of_symbol
        elif isinstance(self.classes, WordClasses):
            classes.update(of_word=self.classes.of_word, by_root=self.classes.by_root)
        rules = [dict(zip(_RULE_KEYS, rule, strict=True)) for rule in number]
        return {"aligner": self.aligner, "rules": rules, "classes": classes, "derivations": trees}

    def digest(self) -> str:
        return digest_of(self.to_json())

    def save(self, path: Path) -> None:
        SPANS_FORMAT.write(path, self.to_json())

    @classmethod
    def load(cls, path: Path, form: Form | None = None) -> Analysis:
        stored = SPANS_FORMAT.read(path)
        with damaged(path):
            rules = [_load_rule(rule) for rule in stored["rules"]]
            arities = [rule.arity for rule in rules]
            shared_node = functools.cache(Node)

            def tree(numbers: Iterator[int]) -> Node:
                number = next(numbers)
                return shared_node(rules[number], tuple([tree(numbers) for _ in range(arities[number])]))

            derivations = [tree(iter(numbers)) for numbers in stored["derivations"]]
            classes = _load_classes(stored["classes"], rules)
            inner = {number for numbers in stored["derivations"] for number in numbers[1:]}
            if not (derivations and all(_is_sound(rule, classes, at in inner) for at, rule in enumerate(rules))):
                raise ValueError("its rules, trees and classes do not fit each other")
            return cls(stored["aligner"], derivations, classes, form or Form())


def _load_rule(stored: dict[str, Any]) -> Rule:
    source, target, types, roles = (tuple(stored[key]) for key in ("source", "target", "sorts", "roles"))
    calls = tuple([Call(*call) for call in stored["calls"]])
    return Rule(source, target, stored["label"], stored["opaque"], types, roles, index(stored["head"]), calls)


def _is_sound(rule: Rule, classes: Classes, is_inner: bool) -> bool:
    """Whether a loaded rule is well formed and has a class. A damaged one would otherwise fail much later."""
    slots = [{symbol for symbol in side if not isinstance(symbol, str)} for side in rule[:2]]
    if not (rule.source and slots[1] <= slots[0] == set(range(rule.arity))):
        return False
    if any(type(slot) is not int for slot in (*slots[0], *slots[1])) or type(rule.opaque) is not bool:
        return False
    if not all(isinstance(text, str) for text in (rule.label, *rule.types, *rule.roles)):
        return False
    named = {symbol for call in rule.calls for symbol in (call.function, call.first_argument)}
    if len(rule.roles) not in (0, rule.arity) or not named <= {*rule.target, None}:
        return False
    is_frame = rule.opaque and not is_inner
    if isinstance(classes, WordClasses):
        return is_frame or all(word in classes.of_word for word in rule.words)
    assert isinstance(classes, SlotClasses)
    has_class = is_frame or isinstance(classes.of_rule.get(rule), int)
    return has_class and all((rule, slot) in classes.takes for slot in range(rule.arity))


def _load_classes(stored: dict[str, Any], rules: list[Rule]) -> Classes:
    if stored["kind"] == WordClasses.name:
        return WordClasses({word: int(number) for word, number in stored["of_word"].items()}, stored["by_root"])
    of_rule = {rule: number for rule, number in zip(rules, stored["of_rule"], strict=True) if number is not None}
    classes = SlotClasses(of_rule, {None: frozenset(map(int, stored["sentence_takes"]))}, str(stored["kind"]))
    if "of_symbol" in stored:
        of_symbol = {symbol: int(number) for symbol, number in stored["of_symbol"].items()}
        classes = EndClasses(of_rule, classes.takes, classes.name, of_symbol)
    for rule, slots in zip(rules, stored["slots_take"], strict=True):
        classes.takes.update(((rule, slot), frozenset(map(int, numbers))) for slot, numbers in enumerate(slots))
    return classes
