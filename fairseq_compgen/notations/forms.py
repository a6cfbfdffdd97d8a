"""Forms: other ways to write a data set's pairs, which are easier to recombine or to learn, and convert back."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.terms import Kind, parse_terms
from fairseq_compgen.core.text import cut
from fairseq_compgen.notations.expressions import Expression
from fairseq_compgen.notations.grammar import Grammar


@dataclass(frozen=True)
class Form:
    """The base form leaves pairs as they are. A subclass keeps what it learns in fields of plain types."""

    name: ClassVar[str] = "official"
    is_own: ClassVar[bool] = False
    """Whether it is for a user's sentences, which must stay ones that a person might say."""

    has_slots = False
    """Whether its targets fill optional slots, and are no programs."""

    @classmethod
    def learn(cls, train: Sequence[Pair]) -> Form:
        return cls()

    @property
    def symbols(self) -> Words:
        """Target symbols of the notation that a generated pair may need although no training pair does."""
        return ()

    @property
    def descriptions(self) -> dict[str, str]:
        """What a given schema says that some functions and keys mean."""
        return {}

    @property
    def declared(self) -> list[tuple[str, str]]:
        """The owners and tokens that a given schema puts together."""
        return []

    def owners(self, target: Words) -> list[str]:
        """Where targets fill slots, the function or slot that is open before each token and after the last, or "" at
        the top. Empty for programs, which may put any function anywhere."""
        return []

    def source(self, words: Words) -> Words:
        """A source of the data set in this form."""
        return words

    def value(self, words: Words) -> Words:
        """The tokens of a value, which unlike a source may stand anywhere."""
        return self.source(words)

    def sentence(self, tokens: Words) -> Words:
        """The inverse of `source`, where that would hide a sentence's words from a reader."""
        return tokens

    def encode(self, pair: Pair) -> Pair | None:
        """A pair of the data set in this form, or None if its target is ill-formed."""
        return pair

    def decode(self, pair: Pair) -> Pair | None:
        """The inverse of `encode`, or None if the target is ill-formed."""
        return pair

    def spelled_out(self, part: Words) -> Words:
        """The tokens of a part of a target, with what a reader would miss in them."""
        return part

    def rewritten(self, made: Pair, origin: Pair) -> Pair | None:
        """Decodes a pair that was made from the training row `origin`. What is unchanged keeps that row's text."""
        return self.decode(made)

    def verbatim(self, prediction: Pair) -> Words:
        """A decoded target as the user would write it. Its source is the sentence with its own white space."""
        return prediction.target

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        """A pair of another form of the same data set in this one."""
        if old.name == self.name:
            return pair
        official = old.decode(pair)
        return official and self.encode(official)

    def admits(self, made: Pair) -> bool:
        """Whether a pair that substitution made, in this form, obeys the schema. It is asked of every one."""
        return True

    def reads_back(self, made: Pair, official: Pair) -> bool:
        """Whether a pair that substitution made, once it is decoded and written to a file, is read as that pair."""
        return True

    def terms(self, target: Words) -> dict[int, int]:
        """The start and stop of each call in a target of this form, or in one of its calls."""
        tree = parse_terms(target)
        return {term.start: term.stop for term in tree.walk() if term.kind is Kind.CALL} if tree else {}

    def program(self, target: Words) -> Expression | None:
        """A target of this form as its types see it. None if it does not parse, or if the targets have no types."""
        return None

    def for_decoding(self, train: Callable[[], Sequence[Pair]]) -> Form:
        """The form whose grammar a search obeys. `train` reads the training pairs, as the data set has them."""
        return self

    def grammar(self, any_text: bool = False) -> Grammar:
        """What a model may write, token by token. With `any_text` it may also spell values that its sentence lacks."""
        return Grammar()

    def accepts(self, written: Pair) -> bool:
        """Whether a model may end its target here: it is well-formed, and obeys a schema that the user gave."""
        return self.decode(written) is not None

    def penalty(self, official: Pair) -> float:
        """How many nats a decoded prediction loses against the others of its beam."""
        return 0

    def at(self, now: datetime) -> Form:
        """The form that counts `tomorrow` from this moment. It is this very object if no value depends on that."""
        return self

    def faults(self, official: Pair) -> list[str]:
        """Why a decoded prediction must not be acted on, however likely the model finds it."""
        return []

    def used(self, official: Pair) -> set[int]:
        """The positions, in `source(official.source)`, of the tokens that the target copies or reads a value from."""
        written = {word.casefold() for word in cut(official.target)}
        return {at for at, word in enumerate(self.source(official.source)) if word.casefold() in written}

    def is_reply(self, official: Pair) -> bool:
        """Whether a target is plain text for the user, among targets that are otherwise calls."""
        return False


@dataclass(frozen=True)
class Forms:
    trees: Form = Form()
    """The form that derivations render to."""
    model: Form = Form()
    """The form that the model reads and writes."""

    def to_model(self, pair: Pair) -> Pair | None:
        return self.model.converted(pair, self.trees)

    def to_trees(self, pair: Pair) -> Pair | None:
        return self.trees.converted(pair, self.model)


def encode_all(form: Form, pairs: Sequence[Pair]) -> list[Pair]:
    """For the pairs of a data set itself. One that the form cannot write stays as it is."""
    return [form.encode(pair) or pair for pair in progress(pairs, "tokenizing")]
