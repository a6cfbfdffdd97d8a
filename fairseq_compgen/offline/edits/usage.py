"""What training shows of the words around values: which stand side by side, and which announce a part of the target."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from fairseq_compgen.aligners.slots.classes import COMMON
from fairseq_compgen.aligners.slots.derivations import ANOTHER, END, START
from fairseq_compgen.notations.schema import arguments
from fairseq_compgen.notations.trees import CALL
from fairseq_compgen.offline.edits.sentences import Items, Part, Sentence

CUE = 0.85
"""A word is a cue of a function, role or value if this share of its sentences have that, and most others do not."""

CUE_USES = 2


class Usage:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.uses = Counter(word for sentence in sentences for word in _words(sentence))
        self._joints: set[tuple[str, ...]] = set()
        after_values: dict[str, set[str]] = defaultdict(set)
        for sentence in sentences:
            padded, function = (START, *sentence.words, END), sentence.function
            for left, right in pairwise(padded):
                self._joints |= {(own, self._last(left), self._first(right)) for own in (function, "")}
                if isinstance(left, Part):
                    after_values[self._first(right)].add(left.role.rpartition(".")[2])
            triples = zip(padded, padded[1:], padded[2:], strict=False)
            self._joints |= {(function, self._last(a), self._last(b), self._first(c)) for a, b, c in triples}
        self._after_any_value = {word for word, roles in after_values.items() if len(roles) > 1}
        by_function: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            by_function[sentence.function].append(sentence)
        self.cues = _cues(sentences, CUE_USES)
        self._cues_within = {function: _cues(own, CUE_USES + 1) for function, own in by_function.items()}

    def _first(self, item: str | Part) -> str:
        """A value counts as its role, unless it starts with a common word such as `at`."""
        if isinstance(item, str):
            return item.casefold()
        first = item.node.source[0]
        return first if self.uses[first] >= COMMON else self._last(item)

    @staticmethod
    def _last(item: str | Part) -> str:
        return item.casefold() if isinstance(item, str) else f"{ANOTHER} {item.role.rpartition('.')[2]}"

    def joins(self, before: Items, after: Items, function: str = "", closely: bool = False) -> bool:
        """Whether training has the last of `before` beside the first of `after`, with this function or with any.

        `closely` also asks for the last but one.
        """
        *_, far, left = (START, START, *before[-2:])
        right = self._first(after[0] if after else END)
        if isinstance(left, Part) and right in self._after_any_value:
            return True
        return (function, *[self._last(far)] * (closely and bool(before)), self._last(left), right) in self._joints

    def keeps_cues(self, old: Sentence, new: Sentence) -> bool:
        """No word may be left that announces what is gone, and what has no part must keep a word that announces it."""
        within, (old_words, new_words) = self._cues_within[old.function], map(_words, (old, new))
        (old_said, old_unsaid), (new_said, new_unsaid) = _meaning(old), _meaning(new)

        def announced(words: set[str], cues: dict[str, set[str]]) -> set[str]:
            return set[str]().union(*(cues.get(word, ()) for word in words))

        lost = announced(new_words, within) - new_said - new_unsaid
        was_lost = announced(old_words, within) - old_said - old_unsaid
        return lost <= was_lost and announced(old_words, self.cues) & new_unsaid <= announced(new_words, self.cues)


def has_unsaid_values(sentence: Sentence) -> bool:
    """Any of its words may be what says such a value."""
    return any(" = " in meant for meant in _meaning(sentence)[1])


def _words(sentence: Sentence) -> set[str]:
    return {word.casefold() for word in sentence.words if isinstance(word, str)}


def _meaning(sentence: Sentence) -> tuple[set[str], set[str]]:
    """The roles of the parts, and the functions and values that are no part."""
    tree = sentence.tree
    values = (one for one in arguments(tree) if one.tree.is_leaf and one.tree.text[:1] not in "\t$?")
    unsaid = {node.text for node in tree.walk() if node.kind == CALL} | {f"{v.role} = {v.tree.text}" for v in values}
    return {part.role for _, part in sentence.parts}, unsaid


def _cues(sentences: Sequence[Sentence], least: int) -> dict[str, set[str]]:
    meanings = [said | unsaid for said, unsaid in map(_meaning, sentences)]
    overall = Counter(meant for meaning in meanings for meant in meaning)
    uses: Counter[str] = Counter()
    together: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence, meaning in zip(sentences, meanings, strict=True):
        for word in _words(sentence):
            uses[word] += 1
            together[word].update(meant for meant in meaning if overall[meant] < 0.7 * len(sentences))
    sure = (word for word, count in uses.items() if count >= least)
    return {word: {meant for meant, count in together[word].items() if count >= CUE * uses[word]} for word in sure}
