"""The types of programs: how many arguments each function takes, and which. They are learned from targets alone."""

from __future__ import annotations

import functools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations, pairwise
from typing import Any

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.terms import SEPARATORS
from fairseq_compgen.core.tokens import CLOSER
from fairseq_compgen.notations.expressions import CONSTANT, Expression
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.lexicon import Lexicon
from fairseq_compgen.notations.pairings import Counts, Pairings

ARITY_USES = 8
"""A symbol's arity is fixed if training always has the same, in at least this many distinct targets."""

PASSES_ON = 0.7
"""A function passes on an argument's type if, in this share of its uses, its place also takes that argument alone."""

ILL_TYPED = 4.0
"""A generated pair is rejected if there are this many nats of evidence against one of its arguments."""

SLACK, WEIGHT, MOST_NATS = 2.0, 2.0, 10.0
"""In decoding, an argument costs its weighted evidence beyond the slack, up to the most. A wrong arity costs that."""

RENUMBERING = 2.0
"""The nats that it costs to read a function as another with the same name and another number."""

ARGUMENTS = ""
"""The table of each place's types. The other tables are for two places of one call, and say which go together."""


@dataclass(frozen=True)
class Types:
    arities: dict[str, list[int]]
    """Those that training has for each function."""
    fixed: dict[str, int]
    """The arity of each function or constant that has shown that it has only one."""
    passes_on: dict[str, int] = field(default_factory=dict)
    """The functions whose result has the type of an argument, as `oldest(x)` has that of x, with its position."""
    tables: dict[str, Counts] = field(default_factory=dict)
    """A pairing counts once for each shape of program, since rows that differ only in names are no new evidence."""
    lexicon: dict[str, Any] = field(default_factory=dict)
    """The fields of a `Lexicon`, if the sentences are real ones. A folder of an earlier release has none."""

    @classmethod
    def learn(cls, form: Form, targets: Iterable[Words]) -> Types | None:
        """None if the targets are no programs."""
        targets = list(dict.fromkeys(targets))
        programs = [one for one in map(form.program, targets) if one and (one.arguments or not one.arity)]
        if not programs:
            return None
        arities, fixed = _arities(programs)
        types = cls(arities, {} if any(map(_has_idle_comma, targets)) else fixed)
        types = replace(types, passes_on=types._find_passes(programs))
        by_shape: dict[Words, set[tuple[str, str, str]]] = defaultdict(set)
        for program in programs:
            shape = tuple([term.symbol if term.arguments else "" for term in program.walk()])
            by_shape[shape].update(types._pairings(program))
        tables: dict[str, Counts] = {}
        for (table, place, symbol), count in sorted(Counter(one for own in by_shape.values() for one in own).items()):
            tables.setdefault(table, {}).setdefault(place, {})[symbol] = count
        return replace(types, tables=tables)

    def limits(self, symbol: str) -> tuple[int, float]:
        """The fewest and the most arguments that a call of a symbol can have.

        Training may not show that a third argument is optional, or that a function of two takes any number.
        """
        arity = self.fixed.get(symbol)
        return (0, math.inf) if arity is None else (min(arity, 2), arity if arity < 2 else math.inf)

    def keeps_limits(self, program: Expression) -> bool:
        calls = (term for term in program.walk() if term.arity != CONSTANT)
        return all((limits := self.limits(call.symbol))[0] <= call.arity <= limits[1] for call in calls)

    def allows(self, program: Expression) -> bool:
        """Whether a generated program is well typed."""
        return self.keeps_limits(program) and all(doubt < ILL_TYPED for doubt in self._doubts(program))

    def penalty(self, program: Expression) -> float:
        """How many nats a prediction loses against the others of its beam."""
        doubts = (min(WEIGHT * (doubt - SLACK), MOST_NATS) for doubt in self._doubts(program) if doubt > SLACK)
        wrong_arities = sum(self.fixed.get(term.symbol, term.arity) != term.arity for term in program.walk())
        return sum(doubts) + MOST_NATS * wrong_arities

    def lexical_penalty(self, written: Pair, target: Words) -> float:
        """The nats that a prediction loses by the `Lexicon`, if there is one."""
        return self._lexicon.penalty(written, target) if self.lexicon else 0

    @functools.cached_property
    def _lexicon(self) -> Lexicon:
        return Lexicon(**self.lexicon)

    def best_reading(self, form: Form, target: Words) -> tuple[float, Words]:
        """A prediction's penalty and its tokens, in which one function may have another number if that mends its types.

        `parent_1` and `parent_2` are said in the same words, so a model writes the commoner. Only types can decide.
        """
        if not ((program := form.program(target)) and (penalty := self.penalty(program))):
            return 0, target
        readings = [(penalty, target)]
        for at, token in enumerate(target if penalty > RENUMBERING else ()):
            for other in self._namesakes.get(token, ()):
                mended = form.program(changed := (*target[:at], other, *target[at + 1 :]))
                # Nothing speaks against a rare function anywhere, so something must also speak for it.
                if mended and self._new_pairings(mended) < self._new_pairings(program):
                    readings.append((RENUMBERING + self.penalty(mended), changed))
        return min(readings, key=lambda reading: reading[0])

    def _new_pairings(self, program: Expression) -> int:
        return sum(
            own not in self.tables.get(table, {}).get(place, ()) for table, place, own in self._pairings(program)
        )

    @functools.cached_property
    def _namesakes(self) -> dict[str, list[str]]:
        by_stem: dict[str, list[str]] = defaultdict(list)
        for function in self.arities:
            if function != (stem := function.rstrip("0123456789")):
                by_stem[stem].append(function)
        return {
            one: [other for other in own if other != one] for own in by_stem.values() if len(own) == 2 for one in own
        }

    def _doubts(self, program: Expression) -> Iterator[float]:
        judges = self._judges
        return (judges[table].doubt(*pairing) for table, *pairing in self._pairings(program) if table in judges)

    @functools.cached_property
    def _judges(self) -> dict[str, Pairings]:
        return {table: Pairings(counts) for table, counts in self.tables.items()}

    def _pairings(self, program: Expression) -> Iterator[tuple[str, str, str]]:
        """A table, a place and what stands there. In the table of two arguments, the first is the second's place."""
        for arguments in self._placed(program):
            yield from ((ARGUMENTS, place, own) for place, term in arguments if (own := self._type(term)))
            if len({place for place, _ in arguments}) > 1:
                named = [(place, self._name(term)) for place, term in arguments if term.symbol]
                for (one, first), (other, second) in combinations(named, 2):
                    yield f"{one} beside {other}", first, second

    def _placed(self, program: Expression) -> Iterator[list[tuple[str, Expression]]]:
        """Each call's arguments with their places. A function with three arities or more has one place for all."""
        if program.arguments:  # a constant alone may be of any type
            yield [("the top", program)]
        for call in program.walk():
            if call.arity > 0:
                is_list = len(self.arities.get(call.symbol, ())) > 2
                yield [
                    (f"{call.symbol} {term.key or ('*' if is_list else f'{at}/{call.arity}')}", term)
                    for at, term in enumerate(call.arguments, 1)
                ]

    def _type(self, term: Expression) -> str:
        """The symbol that decides a term's type. In `get(x, string(height))` the literal is part of it."""
        while (at := self.passes_on.get(term.symbol, term.arity)) < term.arity:
            term = term.arguments[at]
        if term.arity < 2:
            return term.symbol
        return " ".join([term.symbol, *filter(None, (one.literal for one in term.arguments if one.arguments))])

    def _name(self, term: Expression) -> str:
        """A finer type, which tells `string(date)` from `string(place)`, since they go with other values."""
        if term.arity == 1:
            return f"{term.symbol} {self._name(term.arguments[0])}"
        return term.literal or self._type(term)

    def _find_passes(self, programs: list[Expression]) -> dict[str, int]:
        placed = [one for program in programs for arguments in self._placed(program) for one in arguments]
        seen = {(place, term.symbol) for place, term in placed}
        lifted: dict[tuple[str, int], set[tuple[str, str]]] = defaultdict(set)
        for place, term in placed:
            for at, argument in enumerate(term.arguments):
                if term.symbol and argument.symbol != term.symbol:
                    lifted[term.symbol, at].add((place, argument.symbol))
        passes: dict[str, int] = {}
        for (symbol, at), pairings in lifted.items():
            found = pairings & seen
            # One place is no proof: the top takes both `count(x)` and x.
            if len({place for place, _ in found}) > 1 and len(found) >= PASSES_ON * len(pairings):
                passes.setdefault(symbol, at)
        return passes


def _has_idle_comma(target: Words) -> bool:
    """Whether a comma has no argument after it, as in `f(a,)`. Commas then do not count a call's arguments."""
    padded = (*target, ")")
    return any(
        one in SEPARATORS and (other in SEPARATORS or other in CLOSER.values()) for one, other in pairwise(padded)
    )


def _arities(programs: list[Expression]) -> tuple[dict[str, list[int]], dict[str, int]]:
    """Each function's arities, and the fixed ones. Arguments with keys are left to the schema."""
    terms = [program.walk() for program in programs]
    uses = Counter(use for own in terms for use in {(term.symbol, term.arity) for term in own if term.symbol})
    keyed = {term.symbol for own in terms for term in own if any(one.key for one in term.arguments)}
    arities: dict[str, list[int]] = defaultdict(list)
    for symbol, arity in sorted(uses):
        arities[symbol].append(arity)
    single = {symbol: own[0] for symbol, own in arities.items() if len(own) == 1 and symbol not in keyed}
    return (
        {symbol: own for symbol, own in arities.items() if own != [CONSTANT]},
        {symbol: arity for symbol, arity in single.items() if uses[symbol, arity] >= ARITY_USES},
    )
