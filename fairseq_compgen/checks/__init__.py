"""Every reason to reject a generated pair. Offline and online substitution both ask this one list."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from fairseq_compgen.checks.ambiguity import Reader
from fairseq_compgen.checks.dependence import learn_dependence
from fairseq_compgen.checks.neighbours import Fluency
from fairseq_compgen.checks.queries import database, sense
from fairseq_compgen.checks.syntax import Syntax, are_queries
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations.spaced import Tokens
from fairseq_compgen.notations.types import Types
from fairseq_compgen.spans.bank import SpanBank

Test = Callable[[Pair, Pair], bool]
"""Whether a new pair passes, given the pair that it was made from. Both are in the form of derivations."""


class Check(NamedTuple):
    name: str
    fault: str
    """What is wrong with a pair that fails, as the report says it."""
    learn: Callable[[SpanBank], Test | None]
    """Learns the test from the training pairs. It returns None for data that the check does not apply to."""


def _conflict(bank: SpanBank) -> Test:
    return lambda made, before: bank.agrees_with_training(made)


def _schema(bank: SpanBank) -> Test:
    return lambda made, before: bank.form.admits(made)


def _neighbours(bank: SpanBank) -> Test | None:
    fluency = Fluency(example.source for example in bank.examples) if bank.form.is_own else None
    return fluency and (lambda made, before: fluency.allows(made.source))


def _syntax(bank: SpanBank) -> Test | None:
    pairs = [example.pair for example in bank.examples] if isinstance(bank.form, Tokens) else []
    syntax = Syntax(pairs) if pairs and are_queries(pairs) else None
    return (lambda made, before: syntax.allows(made.target)) if syntax else None


def _types(bank: SpanBank) -> Test | None:
    types = Types.learn(bank.form, (example.target for example in bank.examples))
    if types is None:
        return None
    return lambda made, before: not (program := bank.form.program(made.target)) or types.allows(program)


def _grammar(bank: SpanBank) -> Test | None:
    reader = Reader.if_ambiguous(bank)
    return (lambda made, before: reader.agrees(made)) if reader else None


CHECKS = (
    Check("conflict", "the same sentence has another target", _conflict),
    Check("neighbours", "two words stand together as in no sentence", _neighbours),
    Check("schema", "the target breaks the schema", _schema),
    Check("syntax", "the target has tokens side by side as no target does, or an unbound variable", _syntax),
    Check("types", "a function has the wrong number or type of arguments", _types),
    Check("sense", "the query repeats a part, has an empty range, or sums what no query sums", sense),
    Check("database", "the query mixes two databases", database),
    Check("dependence", "a part changed without another that depends on it", learn_dependence),
    Check("grammar", "the induced grammar also reads the sentence as another target", _grammar),
)
"""In the order in which they are asked, the quickest first."""


class Checks:
    """The checks that apply to one training set, and a tally of what they have rejected."""

    def __init__(self, bank: SpanBank) -> None:
        self._tests = {check.name: test for check in CHECKS if (test := check.learn(bank))}
        self.tally = Tally()

    def failed(self, made: Pair, before: Pair) -> str | None:
        """The name of the first check that `made` fails."""
        for name, test in self._tests.items():
            if not test(made, before):
                return name
        return None

    def passes(self, made: Pair, before: Pair) -> bool:
        if name := self.failed(made, before):
            self.tally.reject(name, made)
        return not name
