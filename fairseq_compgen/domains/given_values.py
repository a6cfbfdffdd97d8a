"""Adds the values of `--values` to the classes, so that substitution draws on them too."""

from __future__ import annotations

import logging
import random
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence

from fairseq_compgen.core.pairs import Pair, Words, occurrences, words_of
from fairseq_compgen.core.text import JOINER, cut
from fairseq_compgen.core.trees import ATOM, CALL, from_tokens
from fairseq_compgen.domains.slots.derivations import role_of
from fairseq_compgen.domains.slots.fresh import styles_of, with_said
from fairseq_compgen.domains.slots.functions import told_by_values
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.notations.copying import stretches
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
from fairseq_compgen.values.roles import Roles

logger = logging.getLogger(__name__)

WITH_VALUES = ", with the values "
"""Stands in the name of classes that have taken in `--values`, before a digest of those."""

Frame = tuple[Words, Words, Words, Words, bool, bool, tuple[str, ...]]
"""A leaf without its value: what stands before and after it in the source and in the target, whether it is an atom,
whether its role changes the letter case, and the rule's types."""


def with_values(classes: SlotClasses, derivations: Sequence[Node], form: Form, guide: Guide) -> SlotClasses:
    """The values of one slot are a class of their own, which goes wherever training has a value of that slot."""
    wanted: dict[str, list[Value]] = defaultdict(list)
    for given in guide.values:
        wanted[given.slot.casefold()].append(given)
    read = form.read_roles if isinstance(form, Typed) else Roles()
    homes: dict[tuple[str, Frame], set[Hole]] = defaultdict(set)
    places: dict[tuple[str, Frame], dict[tuple[str, str], Argument]] = defaultdict(dict)
    # A role whose values decide its function takes only the values that are given for that function.
    deciding, skipped = {role for role, _ in told_by_values(derivations)}, set()
    read_as: dict[str, dict[str, Argument]] = defaultdict(dict)
    for tree in derivations:
        for slot, argument, frame in _leaves(tree, getattr(form, "cases", ())):
            for name in _names(argument) & wanted.keys():
                if argument.role in read:
                    read_as[argument.role][name] = argument
                    continue
                if role_of(argument) in deciding and name != argument.role.casefold():
                    skipped.add(name)
                    continue
                homes[name, frame].add(slot)
                places[name, frame][argument.role, type_of(argument.tree)] = argument

    rules = ToolRules(guide.tools, {})
    of_rule, takes, used = dict(classes.of_rule), dict(classes.takes), set()
    for number, ((name, frame), slots) in enumerate(homes.items(), max(of_rule.values(), default=0) + 1):
        before, after, opening, closing, is_atom, is_recased, types = frame
        for given in wanted[name]:
            _, value, wording = given
            said, written = (form.value(words_of(text)) for text in (wording, value))
            written = next(iter(stretches(value, said)), written) if is_recased else written
            if said and written and any(_fits(value, place, rules) for place in places[name, frame].values()):
                target = (*opening, *(words_of(value) if is_atom else written), *closing)
                of_rule.setdefault(Rule((*before, *said, *after), target, f"given {number}", types=types), number)
                used.add(given)
        takes.update({slot: takes[slot] | {number} for slot in slots})
    classes, offers, rng = SlotClasses(of_rule, takes, classes.name), [], random.Random(0)
    for sites in styles_of(derivations, form).values() if read_as and isinstance(form, Typed) else ():
        own = [site for _, site in sites]
        for name, argument in read_as.get(own[0].leaf.role, {}).items():
            fitting = (given for given in wanted[name] if _fits(given.value, argument, rules))
            said_as = {given: wordings(given.value, given.wording, own, read, rng) for given in fitting}
            used.update(given for given, found in said_as.items() if found)
            offers.append((sites, [one for found in said_as.values() for one in found]))
    known = {name for name, _ in homes}.union(*read_as.values())
    placed = {given.wording for given in used}
    unused = [given for given in guide.values if given not in used and given.slot.casefold() not in skipped]
    ambiguous = [one for one in guide.values if one.slot.casefold() in skipped and one.wording not in placed]
    _warn(ambiguous, "that slot's value decides the function; name the slot with its function, as in book.city")
    _warn([one for one in unused if one.slot.casefold() not in known], "no training pair has an aligned value there")
    _warn([one for one in unused if one.slot.casefold() in known], "the slot's type or its schema does not allow it")
    return with_said(classes, offers)


def added_spans(analysis: Analysis) -> tuple[list[Pair], Words]:
    """What the classes hold beyond training, for the dictionaries: whole spans, and the words that may say a value."""
    classes, form = analysis.classes, analysis.form
    has_more = WITH_VALUES in classes.name or domain_of(form).makes_spans or (isinstance(form, OwnForm) and form.values)
    rules = classes.of_rule if isinstance(classes, SlotClasses) and has_more else ()
    used = {node.rule for tree in analysis.derivations for node in tree.walk()} if rules else set()
    added = [rule for rule in rules if not rule.arity and rule not in used]
    said = [word for rule in added if rule.label.startswith(READ) for word in rule.words]
    if isinstance(form, OwnForm) and (form.values or getattr(form, "enums", None)):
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
        node, slot, start = waiting.pop()
        at = start
        for symbol in node.rule.target if node.children else ():
            waiting += [(node.children[symbol], (node.rule, symbol), at)] if isinstance(symbol, int) else []
            at += len(node.children[symbol].target) if isinstance(symbol, int) else 1
        ends = {one: one.tree.stop - (one.tree.kind != ATOM) - start for one in values} if not node.children else {}
        inside = [one for one, end in ends.items() if len(one.tree.words) <= end <= len(node.target)]
        if slot and len(inside) == 1 and not node.source[0].startswith(JOINER):
            (argument,) = inside
            words, end = argument.tree.words, ends[argument]
            first = next(iter(occurrences(words, node.source)), None)
            around = ((), ()) if first is None else (node.source[:first], node.source[first + len(words) :])
            in_target = node.target[: end - len(words)], node.target[end:]
            yield (
                slot,
                argument,
                (*around, *in_target, argument.tree.kind == ATOM, argument.role in recased, node.rule.types),
            )
