"""Keeps a beam search within a form's grammar and schema.

Asking the grammar about every word of the dictionary would take longer than the model does. So the candidates are
tried from the likeliest down until the beam is full, and the others are forbidden unseen. A candidate is a hypothesis
and its next output, numbered as `hypothesis * width + output`.
"""

from __future__ import annotations

import bisect
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Protocol

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.notations.arities import Arities
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.grammar import Grammar, State
from fairseq_compgen.notations.types import Types
from fairseq_compgen.runtime.symbols import EOS
from fairseq_compgen.subwords.codec import Subwords

TRIED = 4
"""How many candidates are tried for each place in the beam. More are tried only if none of them is allowed."""

MOST_TRIED = 2000

PATIENCE = 20
"""The grammar is turned off for a sentence after this many rejected end tokens. Its prediction is then ill-formed."""

Prefix = tuple[int, ...]

Ranked = list[tuple[float, int]]
"""Candidates with their total scores, the best first."""


class Outputs(Protocol):
    """What a model's outputs stand for in each row of a batch."""

    sources: list[Words]

    def word(self, row: int, output: int) -> str | None:
        """The word that an output writes, or None for padding, <unk> and the other special symbols."""

    def words(self, row: int, outputs: list[int]) -> Words: ...


class Constraint:
    margin = math.inf
    """A candidate is dropped when it is this many nats behind the best one, whether that has ended or not."""
    types: Types | None = None
    """With these, a program may end only if each function has its arguments."""

    def __init__(self, form: Form, grammar: Grammar, subwords: Subwords, eos: int) -> None:
        self._form, self._grammar, self._subwords, self._eos = form, grammar, subwords, eos

    def begin(self, outputs: Outputs) -> None:
        """Resets the state for a new batch."""
        self._outputs = outputs
        self._sources = [self._subwords.source.merge(source) or source for source in outputs.sources]
        starts = enumerate(map(self._grammar.start, self._sources))
        self._states: dict[tuple[int, Prefix], State] = {(row, ()): state for row, state in starts}
        self._ended: dict[int, float] = {}  # for each sentence, the best score of a hypothesis that has ended
        self._refusals: Counter[int] = Counter()
        self._passed: dict[int, list[tuple[float, Prefix]]] = defaultdict(list)

    def allowed(
        self, row: int, prefixes: Sequence[Prefix], best: Callable[[int], Ranked], end: float, width: int, wanted: int
    ) -> Ranked | None:
        """The allowed candidates of one sentence, with up to `wanted` unfinished ones. None allows them all.

        `best` gives so many of the likeliest candidates, and `end` is the score of ending the first prefix.
        """
        states = [self._states.get((row, prefix)) for prefix in prefixes]
        found: Ranked = []
        if self._form.has_slots and states[0] is not None:
            self._passed[row].append((end, prefixes[0]))
        if self._refusals[row] < PATIENCE and any(state is not None for state in states):
            found = self._first(row, prefixes, states, best(TRIED * wanted), width, wanted)
            if not (found or row in self._ended):
                found = self._first(row, prefixes, states, best(MOST_TRIED)[TRIED * wanted :], width, wanted)
        return found if found or row in self._ended else None

    def has_ended(self, row: int) -> bool:
        return row in self._ended

    def passed_end(self, row: int) -> tuple[float, Prefix] | None:
        """The likeliest well-formed end that the best hypothesis went past, with its score.

        It is used when the search never ends, as after opening a slot that it cannot fill. Only targets with slots
        have such ends: a request that lacks a slot is still of use, and a program that lacks its end is not.
        """
        ends = sorted(self._passed[row], reverse=True)
        return next((end for end in ends if end[0] > -math.inf and self._may_end(row, end[1])), None)

    def _first(
        self,
        row: int,
        prefixes: Sequence[Prefix],
        states: Sequence[State | None],
        ranked: Ranked,
        width: int,
        wanted: int,
    ) -> Ranked:
        found: Ranked = []
        best = self._ended.get(row, -math.inf)
        for rank, (score, candidate) in enumerate(ranked):
            parent, output = divmod(candidate, width)
            if score <= best - self.margin or not wanted:
                break
            if (state := states[parent]) is None:
                continue
            if output != self._eos:
                if (state := self._after(state, row, prefixes[parent], output)) is not None:
                    self._states[row, (*prefixes[parent], output)] = state
                    found.append((score, candidate))
                    wanted, best = wanted - 1, max(best, score)
            elif self._may_end(row, prefixes[parent]):
                self._ended[row] = max(self._ended.get(row, score), score)
                found.append((score, candidate))
                best = max(best, score)
            elif not rank:
                self._refusals[row] += 1
        return found

    def _after(self, state: State, row: int, prefix: Prefix, output: int) -> State | None:
        word = self._outputs.word(row, output)
        return None if word is None else self._grammar.after(state, word)

    def _may_end(self, row: int, prefix: Prefix) -> bool:
        words = self._subwords.target.merge(self._outputs.words(row, list(prefix)))
        if not (words and self._form.accepts(Pair(self._sources[row], words))):
            return False
        return not (self.types and (program := self._form.program(words))) or self.types.keeps_limits(program)


class PieceConstraint(Constraint):
    """Constrains a model that writes subwords. The grammar reads each word once the next has begun. Until then the word
    must be allowed as it stands, or be the start of an allowed word of training or of the sentence."""

    def __init__(self, form: Form, grammar: Grammar, subwords: Subwords, eos: int, words: Iterable[str]) -> None:
        super().__init__(form, grammar, subwords, eos)
        self._words = sorted(words)

    def begin(self, outputs: Outputs) -> None:
        super().begin(outputs)
        self._states = {key: (state, 0) for key, state in self._states.items()}

    def _after(self, state: State, row: int, prefix: Prefix, output: int) -> State | None:
        """The state is the grammar's, and the number of words that it has read."""
        if prefix and self._outputs.word(row, output) is None:  # only BART's <s> is a piece of a target
            return None
        words = self._subwords.target.merge(self._outputs.words(row, [*prefix, output]))
        if not words:
            return None if words is None or len(prefix) > 2 else state
        state, count = state
        for word in words[count:-1]:
            if (state := self._grammar.after(state, word)) is None:
                return None
        endings = self._endings(words[-1].rstrip("\ufffd"), self._sources[row])  # a piece may be half a character
        is_open = any(self._grammar.after(state, word) is not None for word in endings)
        return (state, len(words) - 1) if is_open else None

    def _endings(self, begun: str, source: Words) -> Iterator[str]:
        yield from filter(None, [begun])
        yield from (word for word in source if word.startswith(begun))
        later = itertools.islice(self._words, bisect.bisect_left(self._words, begun), None)
        yield from itertools.takewhile(lambda word: word.startswith(begun), later)


def constraint_for(
    form: Form, subwords: Subwords, types: Types | None, words: Callable[[], Iterable[str]]
) -> Constraint | None:
    """The grammar and schema of `form.for_decoding`, if it has any. `words` lists those of the training targets."""
    if type(form) is Form:
        return None
    grammar = form.grammar(any_text=bool(subwords))
    grammar = Arities(grammar, types) if types else grammar
    if not subwords:
        constraint = Constraint(form, grammar, subwords, EOS)
    elif subwords.target.moses:  # it may join a word to the ones before, so only the whole target is judged
        constraint = PieceConstraint(form, Grammar(), subwords, EOS, ())
    else:
        constraint = PieceConstraint(form, grammar, subwords, EOS, words())
    constraint.types = types
    return constraint
