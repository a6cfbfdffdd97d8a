"""The forms of a user's calls or flat targets: tokens, with the spacing and capitals of the training file."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from typing import ClassVar

from fairseq_compgen.core.pairs import Pair, Words, as_written
from fairseq_compgen.core.splice import row_of, spliced
from fairseq_compgen.core.terms import parse_terms
from fairseq_compgen.core.text import cut_marks
from fairseq_compgen.core.tokens import CLOSER, closed, mostly_bracketed, opened, split_target
from fairseq_compgen.notations.expressions import Expression, read_expression
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.grammar import Balanced, Grammar
from fairseq_compgen.notations.own import OwnForm
from fairseq_compgen.notations.spacing import Exceptions, Spacing, joined, learn_spacing

USUAL = 0.9
"""A way of writing capitals is the file's rule if this share of training follows it."""

MATCHED = 0.97
"""A model may leave out the final closing brackets only if they match in this share of the training targets."""


@dataclass(frozen=True)
class Tokens(OwnForm):
    """`answer(f(x))` is six tokens to a model, and comes back as `answer(f(x))`."""

    name: ClassVar[str] = "tokens"
    source_spacing: Spacing
    target_spacing: Spacing
    capitalised: list[str]
    """Words such as `The` that have a capital only at the start of a source. They lose it, so that they can move."""
    starts_capital: bool
    lower: bool
    """Whether sources are read in lower case, because targets copy their words so."""
    bracketed: bool
    """Whether most training targets have brackets, and nearly all of those match."""
    source_exceptions: Exceptions = field(default_factory=dict)
    target_exceptions: Exceptions = field(default_factory=dict)

    @classmethod
    def learn(cls, train: Sequence[Pair]) -> Tokens:
        train = list(dict.fromkeys(train))
        split = [Pair(cut_marks(pair.source), split_target(pair.target)) for pair in train]
        copied = Counter(
            (word in pair.target, word.lower() in pair.target)
            for pair in split
            for word in pair.source
            if word != word.lower()
        )
        inner = {word for pair in split for word in pair.source[1:]}
        kept = inner | {token for pair in split for token in pair.target}
        firsts = [pair.source[0] for pair in split]
        (source_spacing, source_exceptions), (target_spacing, target_exceptions) = (
            learn_spacing((pair[side], tokens[side]) for pair, tokens in zip(train, split, strict=True))
            for side in (0, 1)
        )
        learned = cls(
            source_spacing,
            target_spacing,
            sorted({word for word in firsts if word not in kept and word.lower() in inner}),
            starts_capital=sum(word[0].isupper() for word in firsts) >= USUAL * len(firsts),
            lower=copied[False, True] > 0 and copied[True, False] <= (1 - USUAL) * copied[False, True],
            bracketed=mostly_bracketed(pair.target for pair in split)
            and sum(bool(parse_terms(pair.target)) for pair in split) >= MATCHED * len(split),
            source_exceptions=source_exceptions,
            target_exceptions=target_exceptions,
        )
        return learned.keeping(ModelTokens.of(learned).read_back(train))

    def source(self, words: Words) -> Words:
        tokens = cut_marks(words)
        if tokens[:1] and tokens[0] in self.capitalised:
            return (tokens[0].lower(), *tokens[1:])
        return tokens

    def value(self, words: Words) -> Words:
        return cut_marks(words)

    def encode(self, pair: Pair) -> Pair:
        return Pair(self.source(pair.source), split_target(pair.target))

    def decode(self, pair: Pair) -> Pair:
        source = joined(pair.source, self.source_spacing, self.source_exceptions)
        if source and self.starts_capital and source[0].capitalize() in self.capitalised:
            source = (source[0].capitalize(), *source[1:])
        return Pair(source, joined(pair.target, self.target_spacing, self.target_exceptions))

    def rewritten(self, made: Pair, origin: Pair) -> Pair:
        new = self.decode(made)
        if not (self.source_exceptions or self.target_exceptions) and self._is_usual(origin):
            return new
        source = _spliced(new.source, origin.source, cut_marks)
        if made.source[0] == self.source(origin.source)[0]:  # the first word keeps its letter case
            first = cut_marks(origin.source)[0]
            source = (first + source[0][len(first) :], *source[1:])
        kept = Pair(source, _spliced(new.target, origin.target, split_target))
        return kept if self.encode(kept) == made else new

    @functools.cached_property
    def _is_usual(self) -> Callable[[Pair], bool]:
        """Whether the file's spacing and capitals give a row back."""
        return functools.lru_cache(50_000)(lambda row: self.decode(self.encode(row)) == row)

    def with_spaces(self, prediction: Pair) -> Words:
        return joined(split_target(prediction.target), self.target_spacing, self.target_exceptions, prediction.source)

    def program(self, target: Words) -> Expression | None:
        return read_expression(closed(target)) if self.bracketed else None

    def reads_back(self, made: Pair, official: Pair) -> bool:
        return self.encode(official) == made

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        return Pair(pair.source, closed(pair.target)) if self.bracketed and old.name != self.name else pair


@dataclass(frozen=True)
class ModelTokens(Tokens):
    """The same tokens, made easier for a model: a name has the same case on both sides, so that it can be copied,
    and the closing brackets at the end of a target are left out, so that they need not be counted."""

    name: ClassVar[str] = "model tokens"

    @classmethod
    def of(cls, tokens: Tokens) -> ModelTokens:
        return cls(**{one.name: getattr(tokens, one.name) for one in fields(tokens)})

    @property
    def symbols(self) -> Words:
        return tuple(CLOSER.values()) if self.bracketed else ()

    def source(self, words: Words) -> Words:
        return cut_marks(word.lower() for word in words) if self.lower else super().source(words)

    def encode(self, pair: Pair) -> Pair:
        return Pair(self.source(pair.source), self._opened(split_target(pair.target)))

    def decode(self, pair: Pair) -> Pair:
        return super().decode(Pair(pair.source, closed(pair.target) if self.bracketed else pair.target))

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        source = tuple([word.lower() for word in pair.source]) if self.lower else pair.source
        return Pair(source, self._opened(pair.target))

    def grammar(self, any_text: bool = False) -> Grammar:
        return Balanced() if self.bracketed else Grammar()

    def accepts(self, written: Pair) -> bool:
        return not self.bracketed or parse_terms(closed(written.target)) is not None

    def penalty(self, official: Pair) -> float:
        return float("inf") if self.bracketed and not parse_terms(split_target(official.target)) else 0

    def _opened(self, tokens: Words) -> Words:
        return opened(tokens) if self.bracketed else tokens


def _spliced(new: Words, old: Words, tokens_of: Callable[[Words], Words]) -> Words:
    return as_written(spliced(*(row_of(" ".join(words), tokens_of(words)) for words in (new, old))))
