"""Holds a value of a target together with the words of the sentence that may express it."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.terms import Stretch
from fairseq_compgen.notations.schema import Argument, type_of


@dataclass(eq=False)
class Value:
    argument: Argument
    places: list[Stretch]
    """The stretches of the sentence that may express it. `anchor` is the chosen one; a value without one is fixed."""
    anchor: Stretch | None = None
    is_spelled: bool = False
    """Whether the sentence has the value itself. Otherwise its places are those of a learned wording."""
    is_fixed: bool = False
    """Whether it depends on other words than its own, as in `at 7 tomorrow evening` and `lower it by 3`."""

    @property
    def meaning(self) -> Hashable:
        """The key under which its wordings are learned: the text alone for a number, else the name and the text."""
        text = self.argument.tree.text
        return text if text[:1].isdecimal() else (self.name, text)

    @property
    def is_number(self) -> bool:
        return type_of(self.argument.tree) == "number"

    @property
    def is_negative(self) -> bool:
        """Whether it is a negative number. Its sign may come from a distant word, as in `lower it by 3`."""
        return self.is_number and self.argument.tree.text.startswith("-")

    @property
    def name(self) -> str:
        return self.argument.tree.key or self.argument.owner

    def words_in(self, source: Words) -> Words:
        return source[slice(*self.anchor)] if self.anchor else ()


def free_words(source: Words, values: list[Value]) -> Words:
    """Returns the sentence with "" in place of each word that may belong to a value."""
    taken = {at for value in values for place in value.places for at in range(*place)}
    return tuple(["" if at in taken else word for at, word in enumerate(source)])


def overlap(one: Stretch, other: Stretch | None) -> bool:
    return bool(other and one[0] < other[1] and other[0] < one[1])
