"""What the balanced sampler adds to the exchange of spans: deeper nesting for programs, and edits for slots."""

from __future__ import annotations

from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.offline.edits.editor import Editor
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.spans.loops import Loops


def reshaper_for(bank: SpanBank, sampler: str) -> Loops | Editor:
    """It is falsy if it has nothing to do. Slots are never nested, since nobody says them forty levels deep."""
    if not (isinstance(bank.form, Typed) and bank.form.has_slots):
        return Loops(bank, sampler)
    can_edit = sampler == "balanced" and isinstance(bank.classes, SlotClasses)
    return Editor(bank, bank.form) if can_edit else Loops(bank, "uniform")
