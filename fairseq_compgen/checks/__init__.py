"""Every reason to reject a generated pair. Offline and online substitution both ask this one list."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from fairseq_compgen.checks.ambiguity import learn_grammar
from fairseq_compgen.checks.dependence import learn_dependence
from fairseq_compgen.checks.queries import database, sense
from fairseq_compgen.checks.spelling import in_notation
from fairseq_compgen.checks.syntax import Syntax, are_queries
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.checks.values import learn_values
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.spaced import Tokens
from fairseq_compgen.notations.types import Types
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.class_file import FILE

Test = Callable[[Pair, Pair], bool]
"""Whether a new pair passes, given the pair that it was made from. Both are in the form of derivations."""

Judge = Callable[[Sequence[Pair]], list[bool]]
"""Whether each of many new pairs passes. It runs a trained model, which `read_back/` has."""

CONFLICT, FLUENCY, READ_BACK = "conflict", "fluency", "read-back"

REMEMBERED = 200_000
"""The most verdicts of the trained checks that are kept. A small bank makes each pair many times."""


class Check(NamedTuple):
    name: str
    fault: str
    """What is wrong with a pair that fails, as the report says it."""
    learn: Callable[[SpanBank], Test | None] | None = None
    """Learns the test from the training pairs, or returns None where it does not apply. A trained check has none."""


def _conflict(bank: SpanBank) -> Test:
    return lambda made, before: bank.agrees_with_training(made)


def _schema(bank: SpanBank) -> Test:
    return lambda made, before: bank.form.admits(made)


def _neighbours(bank: SpanBank) -> Test | None:
    """Rejects a doubled word, as in `open the the door`, unless training doubles that word."""

    def doubled(words: Words) -> set[str]:
        return {word for word, after in pairwise(map(str.casefold, words)) if word == after and word.isalpha()}

    if not bank.form.is_own:
        return None
    known = {word for example in bank.examples for word in doubled(example.source)}
    return lambda made, before: doubled(made.source) <= known


def _syntax(bank: SpanBank) -> Test | None:
    pairs = [example.pair for example in bank.examples] if isinstance(bank.form, Tokens) else []
    syntax = Syntax(pairs) if pairs and are_queries(pairs) else None
    return (lambda made, before: syntax.allows(made.target)) if syntax else None


def _types(bank: SpanBank) -> Test | None:
    """A file of classes is the user's own word on what goes where, so it is not overruled."""
    targets = (example.target for example in bank.examples)
    if bank.classes.name.startswith(FILE) or (types := Types.learn(bank.form, targets)) is None:
        return None
    return lambda made, before: not (program := bank.form.program(made.target)) or types.allows(program)


def _spelling(bank: SpanBank) -> Test | None:
    return (lambda made, before: in_notation(made, bank.form) is not None) if bank.form.is_own else None


CHECKS = (
    Check(CONFLICT, "the same sentence has another target", _conflict),
    Check("neighbours", "a word is doubled", _neighbours),
    Check("schema", "the target breaks the schema", _schema),
    Check("syntax", "the target has tokens side by side as no target does, or an unbound variable", _syntax),
    Check("types", "a function has the wrong number or type of arguments", _types),
    Check("sense", "the query repeats a part, has an empty range, or sums what no query sums", sense),
    Check("database", "the query mixes two databases", database),
    Check("values", "a number, duration, time or date is not what the sentence says", learn_values),
    Check("dependence", "a part changed without another that depends on it", learn_dependence),
    Check("grammar", "the induced grammar also reads the sentence as another target", learn_grammar),
    Check("spelling", "its text would be read as another pair", _spelling),
    Check(FLUENCY, "no person would say the sentence"),
    Check(READ_BACK, "a parser trained on the rows reads the sentence otherwise"),
)
"""In the order in which they are asked, the quickest first."""

FAULTS = {check.name: check.fault for check in CHECKS}


class Checks:
    """The checks that apply to one training set, and a tally of what they have rejected.

    A pair is accepted if it `passes` the quick checks, and is then `judged` right by the trained ones.
    """

    def __init__(self, bank: SpanBank, judges: Callable[[], dict[str, Judge]] | None = None) -> None:
        """`judges` gives the trained checks by name. It is called when they are first needed."""
        self._tests = {check.name: test for check in CHECKS if check.learn and (test := check.learn(bank))}
        self._judges = functools.cache(judges or dict)
        self._verdicts: dict[Pair, bool] = {}
        self.has_judges = judges is not None
        self.tally = Tally()

    def failed(self, made: Pair, before: Pair) -> str | None:
        """The name of the first quick check that `made` fails."""
        for name, test in self._tests.items():
            self.tally.seen[name] += 1
            if not test(made, before):
                self.tally.reject(name, made)
                return name
        return None

    def passes(self, made: Pair, before: Pair) -> bool:
        return not self.failed(made, before)

    def judged(self, pairs: Sequence[Pair]) -> list[bool]:
        """Whether each pair passes the trained checks. They are much quicker on many pairs at once."""
        if not (self.has_judges and pairs):
            return [True] * len(pairs)
        if len(self._verdicts) > REMEMBERED:
            self._verdicts.clear()
        waiting = [pair for pair in dict.fromkeys(pairs) if pair not in self._verdicts]
        for name, judge in self._judges().items():
            if waiting:
                self.tally.seen[name] += len(waiting)
                self._verdicts.update(zip(waiting, judge(waiting), strict=True))
            for pair in waiting:
                if not self._verdicts[pair]:
                    self.tally.reject(name, pair)
            waiting = [pair for pair in waiting if self._verdicts[pair]]
        return [self._verdicts[pair] for pair in pairs]
