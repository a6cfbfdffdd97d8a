"""What was learned from a training set, and its stored form."""

from __future__ import annotations

import functools
import hashlib
import json
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_compgen.corpus.files import damaged, read_versioned, write_versioned
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import Classes, SlotClasses, WordClasses
from fairseq_compgen.spans.derivation import Node, Rule

logger = logging.getLogger(__name__)

VERSION = 1


@dataclass(frozen=True)
class Analysis:
    aligner: str
    derivations: list[Node]
    """One for each distinct training pair."""
    classes: Classes

    @functools.cached_property
    def bank(self) -> SpanBank:
        self.warn_if_unexplained()
        return SpanBank(self.derivations, self.classes)

    def warn_if_unexplained(self) -> None:
        explained = sum(tree.explained for tree in self.derivations)
        if 0 < 2 * explained < len(self.derivations):
            logger.warning(
                "warning: most rows are unexplained: the aligner %s explains only %d of %d distinct training pairs, so"
                " new pairs may well be wrong. compgen spans shows some",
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
        elif isinstance(self.classes, WordClasses):
            classes.update(of_word=self.classes.of_word, by_root=self.classes.by_root)
        rules = [rule._asdict() for rule in number]
        return {"aligner": self.aligner, "rules": rules, "classes": classes, "derivations": trees}

    def save(self, path: Path) -> None:
        content = self.to_json()
        write_versioned(path, VERSION, content | {"digest": digest_of(content)}, indent=None)

    @classmethod
    def load(cls, path: Path) -> Analysis:
        stored = read_versioned(path, VERSION)
        with damaged(path):
            # Rules, trees and classes that do not fit each other would fail far from here.
            if "digest" in stored and stored.pop("digest") != digest_of(stored):
                raise ValueError("it has changed since it was written")
            rules = [
                Rule(tuple(r["source"]), tuple(r["target"]), r["label"], r["opaque"], tuple(r["sorts"]))
                for r in stored["rules"]
            ]
            arities = [rule.arity for rule in rules]
            shared_node = functools.cache(Node)

            def tree(numbers: Iterator[int]) -> Node:
                number = next(numbers)
                return shared_node(rules[number], tuple([tree(numbers) for _ in range(arities[number])]))

            derivations = [tree(iter(numbers)) for numbers in stored["derivations"]]
            return cls(stored["aligner"], derivations, _load_classes(stored["classes"], rules))


def digest_of(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]


def _load_classes(stored: dict[str, Any], rules: list[Rule]) -> Classes:
    if stored["kind"] == WordClasses.name:
        return WordClasses(stored["of_word"], stored["by_root"])
    of_rule = {rule: number for rule, number in zip(rules, stored["of_rule"], strict=True) if number is not None}
    classes = SlotClasses(of_rule, {None: frozenset(stored["sentence_takes"])}, stored["kind"])
    for rule, slots in zip(rules, stored["slots_take"], strict=True):
        classes.takes.update(((rule, slot), frozenset(numbers)) for slot, numbers in enumerate(slots))
    return classes
