"""What the balanced sampler adds to the exchange of spans: nesting or other heads for programs, and edits for slots."""

from __future__ import annotations

from typing import cast

from fairseq_compgen.domains.programs.heads import Heads
from fairseq_compgen.domains.programs.surroundings import is_free_form
from fairseq_compgen.domains.programs.whole_phrases import WholePhrases
from fairseq_compgen.domains.slots.edits.editor import Editor
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.class_file import FILE
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.loops import Loops

ENOUGH_PAIRS = 100
"""Derivations without surroundings, such as those of SQL, are judged by their wordings if there are this many."""

Reshaper = Loops | Editor | Heads


def edits(bank: SpanBank) -> Editor | None:
    return (isinstance(bank.classes, SlotClasses) and Editor(bank, cast(Typed, bank.form))) or None


def nesting(bank: SpanBank) -> Loops | Heads | None:
    """Free-form sentences are not nested on purpose, as nobody says one that is four times the longest in training."""
    if any(tree.rule.has_surroundings for tree in bank.examples):
        return None if bank.classes.name.startswith(FILE) else Heads(bank) or None
    is_free = bank.form.is_own and len(bank.examples) >= ENOUGH_PAIRS and is_free_form(bank.examples)
    return None if is_free else Loops(bank) or None


def whole_phrases(bank: SpanBank, sampler: str) -> WholePhrases | None:
    """Training batches get them for a user's own sentences, unless a class file says what may stand where."""
    is_wanted = sampler == "balanced" and bank.form.is_own and not bank.classes.name.startswith(FILE)
    return (is_wanted and WholePhrases(bank.examples)) or None
