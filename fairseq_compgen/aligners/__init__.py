"""Aligners turn pairs into derivations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from fairseq_compgen.aligners import induced, simple_align
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.classes import Classes
from fairseq_compgen.spans.context_classes import learn_context_classes
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.slot_classes import learn_slot_classes
from fairseq_compgen.spans.word_classes import learn_word_classes


class Aligner(Protocol):
    CLASSES: str
    """The kind of classes that suits its derivations."""

    def align(self, pairs: Sequence[Pair]) -> list[Node]:
        """One derivation for each pair, which renders to exactly that pair."""


ALIGNERS: dict[str, Aligner] = {"induced": induced, "simple-align": simple_align}
DEFAULT_ALIGNER = "induced"

LearnClasses = Callable[[Sequence[Node]], Classes]

CLASSES: dict[str, LearnClasses] = {
    "slots": learn_slot_classes,
    "words": learn_word_classes,
    "contexts": learn_context_classes,
    "contexts+sense": partial(learn_context_classes, sense=True),
    "contexts+wording": partial(learn_context_classes, wording=True),
    "contexts+sense+wording": partial(learn_context_classes, sense=True, wording=True),
}


def analyse(pairs: Sequence[Pair], aligner: str = DEFAULT_ALIGNER, classes: str | None = None) -> Analysis:
    """Learns derivations and classes from training pairs."""
    for name, value, known in (("aligner", aligner, ALIGNERS), ("classes", classes or "slots", CLASSES)):
        if value not in known:
            raise CompgenError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    derivations = ALIGNERS[aligner].align(list(dict.fromkeys(pairs)))
    return Analysis(aligner, derivations, CLASSES[classes or ALIGNERS[aligner].CLASSES](derivations))
