"""Adds the values of `--values` to the classes, so that substitution draws on them too."""

from __future__ import annotations

import logging
import random
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fairseq_compgen.core.copies import stretches
from fairseq_compgen.core.pairs import Pair, Words, occurrences, words_of
from fairseq_compgen.core.text import JOINER, cut
from fairseq_compgen.core.trees import ATOM, CALL, from_tokens
from fairseq_compgen.domains.slots.derivations import role_of
from fairseq_compgen.domains.slots.fresh import styles_of, with_said
from fairseq_compgen.domains.slots.functions import told_by_values
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.guide import Guide, Value
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.notations.schema import Argument, arguments, type_of
from fairseq_compgen.notations.tool_rules import ToolRules
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.derivation import Node, Rule
from fairseq_compgen.spans.eligible import Hole
from fairseq_compgen.values.fresh import READ, wordings

logger = logging.getLogger(__name__)

WITH_VALUES = ", with the values "
"""Stands in the name of classes that have taken in `--values`, before a digest of those."""


class Frame(NamedTuple):
    """A leaf of a derivation without its value."""

    before: Words
    after: Words
    """The words around the value. `opening` and `closing` are the tokens around it in the target."""
    opening: Words
    closing: Words
    is_atom: bool
    is_recased: bool
    """Whether the target has the value in another letter case than the sentence."""
    types: tuple[str, ...]

    def rule(self, given: Value, form: Form, label: str) -> Rule | None:
        said, written = (form.value(words_of(text)) for text in (given.wording, given.value))
        if self.is_recased:
            written = next(iter(stretches(given.value, said)), written)
        target = (*self.opening, *(words_of(given.value) if self.is_atom else written), *self.closing)
        return Rule((*self.before, *said, *self.after), target, label, types=self.types) if said and written else None


def with_values(classes: SlotClasses, derivations: Sequence[Node], form: Form, guide: Guide) -> SlotClasses:
    """The values of one slot are a class of their own, which goes wherever training has a value of that slot."""
    adder = _Adder(derivations, form, guide)
    classes = adder.with_read(adder.with_copied(classes))
    adder.warn_of_unused()
    return classes


class _Adder:
    """Finds the holes of each slot that has given values, and keeps track of the values that it could place."""

    def __init__(self, derivations: Sequence[Node], form: Form, guide: Guide) -> None:
        self._derivations, self._form, self._values = derivations, form, guide.values
        self._rules = ToolRules(guide.tools, {})
        self._given: dict[str, list[Value]] = defaultdict(list)
        for given in guide.values:
            self._given[given.slot.casefold()].append(given)
        self._holes: dict[tuple[str, Frame], set[Hole]] = defaultdict(set)
        self._copied: dict[tuple[str, Frame], dict[tuple[str, str], Argument]] = defaultdict(dict)
        """By a slot's name and frame: an argument of each role and type. `_read` has one for each role and name."""
        self._read: dict[str, dict[str, Argument]] = defaultdict(dict)
        self._ambiguous: set[str] = set()
        self._used: set[Value] = set()
        # A role whose values decide its function takes only the values that are given for that function.
        deciding = {role for role, _ in told_by_values(derivations)}
        for hole, argument, frame in (one for tree in derivations for one in _leaves(tree, getattr(form, "cases", ()))):
            for name in _names(argument) & self._given.keys():
                if isinstance(form, Typed) and argument.role in form.read_roles:
                    self._read[argument.role][name] = argument
                elif role_of(argument) in deciding and name != argument.role.casefold():
                    self._ambiguous.add(name)
                else:
                    self._holes[name, frame].add(hole)
                    self._copied[name, frame][argument.role, type_of(argument.tree)] = argument

    def with_copied(self, classes: SlotClasses) -> SlotClasses:
        of_rule, takes = dict(classes.of_rule), dict(classes.takes)
        for number, ((name, frame), holes) in enumerate(self._holes.items(), max(of_rule.values(), default=0) + 1):
            for given in self._given[name]:
                fits = any(_fits(given.value, one, self._rules) for one in self._copied[name, frame].values())
                if fits and (rule := frame.rule(given, self._form, f"given {number}")):
                    of_rule.setdefault(rule, number)
                    self._used.add(given)
            takes.update({hole: takes[hole] | {number} for hole in holes})
        return replace(classes, of_rule=of_rule, takes=takes)

    def with_read(self, classes: SlotClasses) -> SlotClasses:
        """Adds numbers, times and dates, each in the words that suit a hole."""
        form, offers, rng = self._form, [], random.Random(0)
        if not (self._read and isinstance(form, Typed)):
            return classes
        for sites in styles_of(self._derivations, form).values():
            own = [site for _, site in sites]
            for name, argument in self._read.get(own[0].leaf.role, {}).items():
                fitting = (given for given in self._given[name] if _fits(given.value, argument, self._rules))
                said = {given: wordings(given.value, given.wording, own, form.read_roles, rng) for given in fitting}
                self._used.update(given for given, found in said.items() if found)
                offers.append((sites, [one for found in said.values() for one in found]))
        return with_said(classes, offers)

    def warn_of_unused(self) -> None:
        known = {name for name, _ in self._holes}.union(*self._read.values())
        placed = {given.wording for given in self._used}
        unused = [one for one in self._values if one not in self._used and one.slot.casefold() not in self._ambiguous]
        unsure = [one for one in self._values if one.slot.casefold() in self._ambiguous and one.wording not in placed]
        _warn(unsure, "that slot's value decides the function; name the slot with its function, as in book.city")
        _warn([v for v in unused if v.slot.casefold() not in known], "no training pair has an aligned value there")
        _warn([v for v in unused if v.slot.casefold() in known], "the slot's type or its schema does not allow it")


def added_spans(analysis: Analysis) -> tuple[list[Pair], Words]:
    """What the classes hold beyond training, for the dictionaries: whole spans, and the words that may say a value."""
    classes, form = analysis.classes, analysis.form
    has_more = WITH_VALUES in classes.name or domain_of(form).makes_spans or (isinstance(form, OwnForm) and form.values)
    rules = classes.of_rule if isinstance(classes, SlotClasses) and has_more else ()
    used = {node.rule for tree in analysis.derivations for node in tree.walk()} if rules else set()
    added = [rule for rule in rules if not rule.arity and rule not in used]
    said = [word for rule in added if rule.label.startswith(READ) for word in rule.words]
    if isinstance(form, OwnForm) and form.points_at_words:
        # In a new pair, any word may become part of a value's words, as `coming` does before `Friday`.
        said += dict.fromkeys(word for tree in analysis.derivations for word in form.source(form.sentence(tree.source)))
    return [Node(rule).pair for rule in added if not rule.label.startswith(READ)], tuple(said)


def warn_of_unsaid(values: Sequence[Value], classes: SlotClasses) -> None:
    """For classes that took the values in themselves, as SQL's do: names the values that no rule says."""
    said = {rule.source for rule in classes.of_rule}
    _warn([given for given in values if cut(words_of(given.wording)) not in said], "no column of that name can hold it")


def _warn(unused: Sequence[Value], cause: str) -> None:
    if unused:
        more = f". So are {len(unused) - 1} more: {', '.join(f'{one.slot} {one.value!r}' for one in unused[1:10])}"
        logger.warning(
            "warning: the value %r of the slot %r is unused, because %s%s",
            *(unused[0].value, unused[0].slot, cause, more if unused[1:] else ""),
        )


def _fits(value: str, argument: Argument, rules: ToolRules) -> bool:
    """Whether the value has the type of this argument's own, and its tool's schema allows it."""
    leaf = argument.tree._replace(text=value)
    has_type = type_of(leaf) == type_of(argument.tree) and not (leaf.kind == ATOM and words_of(value)[1:])
    is_nested = argument.owner and argument.parent.kind != CALL
    return has_type and bool(is_nested or rules.may_close((argument.parent,), leaf))


def _names(argument: Argument) -> set[str]:
    """Returns the names that a file may give this slot: `book.city`, `city`, `SL:CITY`, or `city` for `city(…)`."""
    role = argument.role if argument.tree.key is not None else argument.owner
    name = role.rpartition(".")[2] if argument.tree.key is None else argument.tree.key
    return {one.casefold() for one in (role, name, name.rpartition(":")[2])}


def _leaves(tree: Node, recased: Container[str]) -> Iterator[tuple[Hole, Argument, Frame]]:
    """Yields each leaf of a derivation that holds one value."""
    top = from_tokens(tree.target)
    values = [argument for argument in (arguments(top) if top else ()) if argument.tree.words]
    waiting: list[tuple[Node, Hole, int]] = [(tree, None, 0)]
    while waiting:
        node, hole, start = waiting.pop()
        if node.children:
            for symbol in node.rule.target:
                if isinstance(symbol, int):
                    waiting.append((node.children[symbol], (node.rule, symbol), start))
                start += len(node.children[symbol].target) if isinstance(symbol, int) else 1
            continue
        ends = ((one, one.tree.stop - (one.tree.kind != ATOM) - start) for one in values)
        inside = [(one, end) for one, end in ends if len(one.tree.words) <= end <= len(node.target)]
        if hole and len(inside) == 1 and not node.source[0].startswith(JOINER):
            ((argument, end),) = inside
            words, is_atom = argument.tree.words, argument.tree.kind == ATOM
            first = next(iter(occurrences(words, node.source)), None)
            around = ((), ()) if first is None else (node.source[:first], node.source[first + len(words) :])
            in_target = node.target[: end - len(words)], node.target[end:]
            yield hole, argument, Frame(*around, *in_target, is_atom, argument.role in recased, node.rule.types)
