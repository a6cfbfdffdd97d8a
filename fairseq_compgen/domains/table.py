"""The table of domains. A domain is a kind of target, and this is the one place that asks which kind some data has."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains import sql
from fairseq_compgen.domains.flat import grammar
from fairseq_compgen.domains.programs.classes import learn_surrounding_classes
from fairseq_compgen.domains.programs.projection import project
from fairseq_compgen.domains.reshaping import Reshaper, edits, nesting
from fairseq_compgen.domains.slots import derivations as slots
from fairseq_compgen.domains.slots.classes import learn_value_classes
from fairseq_compgen.domains.slots.fresh import with_new_values
from fairseq_compgen.domains.sql.derivations import SENTENCE as QUESTION
from fairseq_compgen.notations.calls import Flat
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.notations.sql import Sql
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.slot_classes import learn_slot_classes


def _rule_classes(derivations: Sequence[Node], notation: Notation, guide: Guide) -> SlotClasses:
    """`slots` for a flat grammar, which can test a guess by parsing again, and `contexts` for projected trees.

    The trees of free-form sentences have classes of their own.
    """
    if any(tree.rule.has_surroundings for tree in derivations):
        return learn_surrounding_classes(derivations)
    is_projected = any(tree.rule.types for tree in derivations)
    return (learn_context_classes if is_projected else learn_slot_classes)(derivations)


def _value_classes(derivations: Sequence[Node], notation: Typed, guide: Guide) -> SlotClasses:
    return with_new_values(learn_value_classes(derivations, notation), derivations, notation)


def _grammar_or_projection(pairs: Sequence[Pair], notation: Notation) -> list[Node]:
    trees = grammar.align(pairs)
    return trees if 2 * sum(tree.explained for tree in trees) >= len(pairs) else project(pairs, notation)


@dataclass(frozen=True)
class Domain:
    align: Callable[[Sequence[Pair], Any], list[Node]]
    """What `--aligner induced` does. It takes the pairs in tokens, and their notation."""
    classes: Callable[[Sequence[Node], Any, Guide], SlotClasses] = _rule_classes
    """What `--classes auto` learns from those derivations."""
    reshaper: Callable[[SpanBank], Reshaper | None] = nesting
    """What `--sampler balanced` adds to the exchange of spans."""
    makes_spans: bool = False
    """Whether its classes hold spans that no training pair has. They then take in `--values` themselves."""
    is_intent_with_values: bool = False
    """Whether a target is a function and the values that the sentence gives it. A model then mostly has to copy."""
    may_be_closed: bool = False
    """Whether its data can be a closed command language. Requests with values, and questions, are real sentences."""


FLAT = Domain(_grammar_or_projection, may_be_closed=True)
PROGRAMS = Domain(project, may_be_closed=True)
SLOTS = Domain(slots.align, _value_classes, edits, is_intent_with_values=True)
SQL = Domain(sql.align, sql.learn_classes, makes_spans=True)


def domain_of(notation: Notation | Form) -> Domain:
    match notation:
        case Sql():
            return SQL
        case Typed(has_slots=True):
            return SLOTS
        case Flat():
            return FLAT
    return PROGRAMS


def suited_classes(derivations: Sequence[Node], notation: Notation, guide: Guide) -> SlotClasses:
    """The domain's own classes need the sentence rules of its own aligner, which a user's aligner does not make."""
    is_native = any(tree.rule.type in (slots.SENTENCE, QUESTION) for tree in derivations)
    return (domain_of(notation).classes if is_native else _rule_classes)(derivations, notation, guide)


def reshaper_for(bank: SpanBank, sampler: str) -> Reshaper | None:
    return domain_of(bank.form).reshaper(bank) if sampler == "balanced" else None
