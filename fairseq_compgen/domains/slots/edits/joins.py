"""Joins two requests into one with two calls, by the word that training joins them with: `lock the door and dim it`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fairseq_compgen.core.text import bare
from fairseq_compgen.core.trees import CALL, LIST
from fairseq_compgen.domains.slots.edits.sentences import Items, Sentence
from fairseq_compgen.spans.loops import Chance, pick

ENOUGH = 3
"""A word joins requests if it is in this many of the rows that call two functions, and in half of them."""

MARKS = ".,;:!?"


class Joins:
    """The edit that joins requests. It is falsy unless training shows how that is done."""

    def __init__(self, train: Sequence[Sentence]) -> None:
        lists = (one for one in train if one.tree.kind == LIST)
        several = [one for one in lists if len({call.text for call in one.tree.children if call.kind == CALL}) > 1]
        words = Counter(word for one in several for word in _between_calls(one))
        word, uses = max(words.items(), key=lambda item: (item[1], item[0]), default=("", 0))
        self._word = word if uses >= max(ENOUGH, len(several) / 2) else ""
        self._spellings = {word for one in train for word in one.words[1:] if isinstance(word, str)}
        self._words = self._spellings | {one.words[0] for one in train}
        self._alone = [one for one in train if self._word and self._is_clause(one)]

    def __bool__(self) -> bool:
        return bool(self._alone)

    def _is_clause(self, sentence: Sentence) -> bool:
        """Whether it is one request with no break in it, so that the joint is the only one."""
        words = (bare(word) for word in sentence.words if isinstance(word, str))
        return sentence.tree.kind == CALL and not any(word in MARKS or word.casefold() == self._word for word in words)

    def joined(self, sentence: Sentence, chance: Chance) -> Sentence | None:
        other = pick(self._alone, chance)
        if not self._is_clause(sentence) or other.function == sentence.function:
            return None
        first, second = (sentence, other) if chance.random() < 0.5 else (other, sentence)
        opening, *rest = second.words
        if isinstance(opening, str) and opening not in self._spellings:  # a capital that only opens a sentence
            opening = opening.lower()
            if opening not in self._words:
                return None
        tokens: Items = ("[", *first.tokens, ",", *second.tokens, "]")
        return Sentence((*first.words, self._word, opening, *rest), tokens)


def _between_calls(sentence: Sentence) -> set[str]:
    """The words that stand after the first call's values, and before those of the others."""
    first, size = sentence.tree.children[0], len(sentence.words)
    places = [(at, sentence.tokens.index(part) < first.stop) for at, part in sentence.parts]
    start = max((at for at, is_first in places if is_first), default=0)
    stop = min((at for at, is_first in places if not is_first), default=size - 1)
    between = sentence.words[start + 1 : stop]
    return {word.casefold() for word in between if isinstance(word, str) and word.isalpha()}
