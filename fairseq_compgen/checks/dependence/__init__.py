"""The check `dependence`: a change must leave alone whatever training ties to the changed part.

A part of a pair may depend on a value (`values.py`), on the presence of a slot (`presence.py`), or on the words around
it (`words.py`). Where few rows leave that open, parts that resemble each other are presumed to be tied.
"""

from __future__ import annotations

from collections.abc import Callable

from fairseq_compgen.checks.dependence import presence, values, words
from fairseq_compgen.checks.dependence.rows import Training
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.spans.bank import SpanBank

TIES = (values.unsaid, values.order, values.decided, presence.company, words.phrases, words.suited, words.function)


def learn_dependence(bank: SpanBank) -> Callable[[Pair, Pair], bool] | None:
    if not (bank.form.is_own and bank.form.has_slots):
        return None
    training = Training(bank)
    tests = [tie(training) for tie in TIES]

    def passes(made: Pair, before: Pair) -> bool:
        new, old = training.read(made), training.read(before)
        return not (new and old) or all(test(new, old) for test in tests)

    return passes
