"""Classes as a text file that a user can edit and pass back."""

from __future__ import annotations

import hashlib
import logging
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_compgen.core.files import read_lines
from fairseq_compgen.core.text import JOINER
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.classes import Classes, SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole, places
from fairseq_compgen.spans.end_classes import EndClasses
from fairseq_compgen.stored.classes import VERSION, version_of

logger = logging.getLogger(__name__)

PREAMBLE = """\
# fairseq-compgen classes, format_version {} (keep this line and the next)
# notation: {}
# A rule may stand wherever training has one of its class, or of a class that its own replaces.
# Move rules, start classes or change what they replace, and pass this file to --classes.
# A rule that you delete is put nowhere new, but its pairs are still trained on and their other parts exchanged."""

_HEADING = re.compile(r"class\s+([^\s:]+):?(?:\s+replaces\b:?(.*))?", re.IGNORECASE)
FILE = "file "
"""Begins the name of classes that were read from a file."""

_ARROW = re.compile("→|->")


def class_file_lines(derivations: Sequence[Node], classes: Classes, notation: str) -> Iterator[str]:
    """Lists the largest class first, and classes of whole pairs last. A replaces B if each slot that had B takes A."""
    classes = _by_slots(classes)
    members: dict[int, list[str]] = defaultdict(list)
    for rule, name in _names(classes.of_rule).items():
        members[classes.of_rule[rule]].append(name)
    allowed: dict[int, frozenset[int]] = {}
    inner = set()
    for slot, rule in _uses(derivations):
        number = classes.of_rule.get(rule, -1)
        allowed[number] = allowed.get(number, classes.takes[slot]) & classes.takes[slot]
        inner |= {number} if slot else set()
    order = sorted(members, key=lambda n: (n in allowed and n not in inner, -len(members[n]), min(members[n])))
    yield PREAMBLE.format(VERSION, notation)
    for place, number in enumerate(order, 1):
        replaces = [
            str(at) for at, other in enumerate(order, 1) if other != number and number in allowed.get(other, ())
        ]
        yield f"\nclass {place}" + (f" replaces {' '.join(replaces)}" if replaces else "")
        yield from (f"    {rule}" for rule in sorted(set(members[number])))


@dataclass(frozen=True)
class ClassFile:
    path: Path
    of_rule: dict[str, tuple[str, int]]
    """The class and the line of each rule, by its text without spaces."""
    replaces: dict[str, set[str]]

    @classmethod
    def read(cls, path: Path) -> ClassFile:
        version_of(path)  # raises if it is too new
        of_rule: dict[str, tuple[str, int]] = {}
        replaces: dict[str, set[str]] = {}
        headings, name = {}, None
        for number, line in enumerate(map(str.strip, read_lines(path)), 1):
            where = f"{path}, line {number}"
            if not line or line.startswith("#"):
                continue
            if not _ARROW.search(line) and (heading := _HEADING.fullmatch(line)):
                name = heading[1].casefold()
                replaces.setdefault(name, set()).update((heading[2] or "").casefold().replace(",", " ").split())
                headings[name] = where
            elif name is None or not _ARROW.search(line):
                wanted = "'class NAME'" if name is None else "'class NAME' or a rule, 'words → target'"
                raise CompgenError(f"{where}: expected {wanted}, found {line!r:.60}")
            elif (first := of_rule.setdefault(_key(line), (name, number)))[0] != name:
                raise CompgenError(f"{where}: this rule is also in line {first[1]}, and can have only one class")
        for name, others in replaces.items():
            if unknown := others - replaces.keys():
                logger.warning("warning: %s: there is no class %s to replace", headings[name], min(unknown))
        if not of_rule:
            raise CompgenError(f"{path}: there are no rules in this file")
        return cls(path, of_rule, replaces)

    @property
    def name(self) -> str:
        members = sorted((name, rule) for rule, (name, _) in self.of_rule.items())
        content = members, sorted((name, sorted(others)) for name, others in self.replaces.items())
        return f"{FILE}{hashlib.sha256(repr(content).encode()).hexdigest()[:12]}"

    def applied(self, derivations: Sequence[Node], learned: Classes) -> SlotClasses:
        """Gives the rules of `learned` this file's classes. Types never share a class, so brackets still match."""
        rules = _by_slots(learned).of_rule
        keys = {rule: self._key_of(rule, name) for rule, name in _names(rules).items()}
        self._check_matches(set(keys.values()))
        listed = {rule: self.of_rule[key][0] for rule, key in keys.items() if key in self.of_rule}
        numbers: dict[Hashable, int] = {}
        of_rule = {rule: numbers.setdefault((listed.get(rule, rule), rule.type), len(numbers)) for rule in rules}
        replaced_by: dict[str, set[str]] = defaultdict(set)
        for name, others in self.replaces.items():
            for other in others:
                replaced_by[other].add(name)
        takes: dict[Hole, set[int]] = {None: set()}
        takes.update({(rule, slot): set() for rule in rules for slot in range(rule.arity)})
        for slot, rule in _uses(derivations):
            kinds = ((name, rule.type) for name in replaced_by[listed.get(rule, "")])
            takes.setdefault(slot, set()).update([of_rule[rule], *(numbers[kind] for kind in kinds if kind in numbers)])
        return SlotClasses(of_rule, {slot: frozenset(taken) for slot, taken in takes.items()}, self.name)

    def _key_of(self, rule: Rule, name: str) -> str:
        """Tries the rule with and without its mark, since other training rows change which rules need one."""
        return next((key for key in map(_key, (_marked(rule), name, str(rule))) if key in self.of_rule), "")

    def _check_matches(self, keys: set[str]) -> None:
        stray = [line for key, (_, line) in self.of_rule.items() if key not in keys]
        if len(stray) == len(self.of_rule):
            raise CompgenError(f"{self.path}: the training pairs have none of these rules; is it for other data?")
        if stray:
            logger.warning(
                "warning: %s, line %d: the training pairs have no such rule. %d of %d rules are left out for that,"
                " as happens when rows are held out",
                *(self.path, stray[0], len(stray), len(self.of_rule)),
            )


def _by_slots(classes: Classes) -> SlotClasses:
    if not isinstance(classes, SlotClasses) or isinstance(classes, EndClasses):
        raise CompgenError(f"a class file lists rules, and the classes {classes.name!r} are of words")
    return classes


def _uses(derivations: Sequence[Node]) -> Iterable[tuple[Hole, Rule]]:
    uses = ((slot, node.rule) for tree in derivations for node, _, slot in places(tree) if not node.rule.opaque)
    return dict.fromkeys(uses)


def _names(of_rule: dict[Rule, int]) -> dict[Rule, str]:
    """Rules that read alike and differ in class are told apart by a mark."""
    rules = [rule for rule in of_rule if not rule.opaque]
    classes = Counter(key for key, _ in {(_key(str(rule)), of_rule[rule]) for rule in rules})
    names = {rule: _marked(rule) if classes[_key(str(rule))] > 1 else str(rule) for rule in rules}
    return {rule: f"\\{name}" if name.startswith("#") else name for rule, name in names.items()}


def _marked(rule: Rule) -> str:
    """The rule and a digest of what its text hides, such as whether `$1` is a slot. The format fixes the digest."""
    digest = hashlib.sha256(repr(rule[:5]).encode()).hexdigest()[:6]
    return f"{rule}  @{rule.type.partition(' ')[0] or 'term'}-{digest}"


def _key(text: str) -> str:
    return "".join(_ARROW.sub("→", text).replace(JOINER, "").split()).removeprefix("\\")
