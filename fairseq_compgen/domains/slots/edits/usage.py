"""Learns how the words around values are used: which stand side by side, and which announce a part of the target."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence

from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.trees import CALL, LIST, Tree
from fairseq_compgen.domains.slots.classes import COMMON, ENDS
from fairseq_compgen.domains.slots.derivations import END, START, placeholder
from fairseq_compgen.domains.slots.edits.sentences import Items, Part, Sentence, remembered
from fairseq_compgen.notations.schema import arguments, holders

CUE, USUAL = 0.85, 0.7
"""A word is a cue of a function, role or value if CUE of its sentences have that, and under USUAL of all sentences."""

ANY = "<any value>"

USES, SELDOM = 8, 0.05
"""A role, or a value with USES uses, may not end a new sentence if it ends at most SELDOM of its training ones."""

CUE_USES = 2

SHORT_WORD, OFTEN = 4, 0.25
"""A word names a function if it has more than SHORT_WORD letters, and is in OFTEN of its sentences."""


class Usage:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.uses = Counter(word for sentence in sentences for word in _words(sentence))
        self.value_words = {word for sentence in sentences for _, part in sentence.parts for word in part.node.source}
        self.sizes: dict[str, set[int]] = defaultdict(set)
        """How many arguments each call, list and object has."""
        for owner, own in (holder for sentence in sentences for holder in holders(sentence.tree)):
            self.sizes[owner].add(len(own))
        self.reordered = {owner for sentence in sentences for owner in _reordered(sentence)}
        """The lists that do not follow the order of their words. Nothing is added to them, as its place is unknown."""
        self._runs: set[tuple[str, ...]] = set()
        """Each run of two or three items, once after its sentence's function and once after ""."""
        roles_before: dict[str, set[str]] = defaultdict(set)
        before_value: Counter[str] = Counter()
        self._is_last: dict[Hashable, list[bool]] = defaultdict(list)
        """For each use of a role, of a value, and of a word with a role: whether it ends its sentence."""
        self._ends = {END, *ENDS}
        for sentence in progress(sentences, "counting word usage"):
            padded = (START, *sentence.words, END)
            runs = [padded[at : at + size] for size in (2, 3) for at in range(len(padded) - size + 1)]
            self._runs.update((function, *self._symbols(run)) for run in runs for function in (sentence.function, ""))
            self._runs.update(("", *self._symbols(run[:2]), ANY) for run in runs if isinstance(run[-1], Part))
            for at, part in sentence.parts:
                word, role, following = self._symbols(padded[at : at + 3])
                before_value[word] += 1
                roles_before[following].add(role)
                for one in (role, part.node.source, (word, role)):
                    self._is_last[one].append(following in self._ends)
        self._introducers = {
            word
            for word, roles in roles_before.items()
            if len(roles) > 1 and 2 * before_value[word] > self.uses[word] > 0
        }
        self._may_end = functools.cache(self._find_may_end)
        self._by_function: dict[str, list[Sentence]] = defaultdict(list)
        for sentence in sentences:
            self._by_function[sentence.function].append(sentence)
        self.own_words = functools.cache(self._find_own_words)
        self.cues = _cues(sentences, CUE_USES)
        self._cues_within = {function: _cues(own, CUE_USES + 1) for function, own in self._by_function.items()}

    def varies_in_size(self, owner: str) -> bool:
        """Whether training has it in several sizes. If not, edits keep its size: `[3, 5]` may be a range."""
        return len(self.sizes[owner]) > 1

    def _find_own_words(self, function: str, role: str) -> set[str]:
        """Finds the long words that a function often has without this role. They name it, so they must stay."""
        without = [one for one in self._by_function[function] if all(part.role != role for _, part in one.parts)]
        uses = Counter(word for one in without for word in _words(one) if len(word) > SHORT_WORD)
        return {word for word, count in uses.items() if count > max(1, OFTEN * len(without))}

    def _symbols(self, items: Items) -> tuple[str, ...]:
        """A value counts as its role. At the end of a run its first word counts too, if that is common, as `at` is."""
        symbols = [item.casefold() if isinstance(item, str) else placeholder(item.role) for item in items]
        if isinstance(last := items[-1], Part) and self.uses[last.node.source[0]] >= COMMON:
            symbols[-1] += last.node.source[0]
        return tuple(symbols)

    def has(self, run: Items, function: str = "") -> bool:
        """Whether training has these two or three items in a row, with this function or with any."""
        return (function, *self._symbols(run)) in self._runs

    def _find_may_end(self, one: Hashable, least: int) -> bool:
        """Whether it ends sentences, as `I` and `is <place>` do not. With fewer than `least` uses, it may."""
        uses = self._is_last.get(one, [])
        return len(uses) < least or sum(uses) > SELDOM * len(uses)

    def joins(self, before: Items, after: Items, function: str) -> bool:
        """Whether `after` may follow `before`. A word such as `to` may follow any value that can end a sentence."""
        run = (START, *before[-2:])[-2:] + (after[:1] or (END,))
        *word, left, right = self._symbols(run)
        if isinstance(value := run[-2], Part) and (right in self._ends or right in self._introducers):
            may_end = self._may_end(left, 0) and self._may_end(value.node.source, USES)
            if may_end and (right in self._introducers or self._may_end((*word, left), 2)):
                return True
        if not self.has(run, function):
            return False
        if len(after) < 2 or not all(isinstance(item, str) for item in (*before[-1:], after[0])):
            return True
        # `looking to` goes on with a verb, so `to Rome` cannot come there.
        return self.has((*run[1:], ANY if isinstance(after[1], Part) else after[1]))

    def keeps_cues(self, old: Sentence, new: Sentence) -> bool:
        """Whether an edit leaves no cue of what it removed, and keeps a cue of each function and fixed value."""
        within, (old_words, new_words) = self._cues_within[old.function], map(_words, (old, new))
        (old_said, old_unsaid), (new_said, new_unsaid) = _meaning(old), _meaning(new)

        def announced(words: set[str], cues: dict[str, set[str]]) -> set[str]:
            return set[str]().union(*(cues.get(word, ()) for word in words))

        dangling = announced(new_words, within) - new_said - new_unsaid
        dangled = announced(old_words, within) - old_said - old_unsaid
        needed = announced(old_words, self.cues) & new_unsaid
        return dangling <= dangled and needed <= announced(new_words, self.cues)


def has_unsaid_values(sentence: Sentence) -> bool:
    """Whether the target has a value without known words. Any word of the sentence may then express it."""
    return any(" = " in meant for meant in _unsaid(sentence.tree))


def _reordered(sentence: Sentence) -> Iterator[str]:
    """Yields the lists that are not in the order of their words, as `to Rome from Oslo` in `stops=["Oslo", "Rome"]`."""
    said = {sentence.tokens.index(part): at for at, part in sentence.parts}
    starts: dict[tuple[str, int], list[int]] = defaultdict(list)
    for one in sentence.arguments:
        if one.parent.kind == LIST and (own := [said[at] for at in range(one.tree.start, one.tree.stop) if at in said]):
            starts[one.owner, one.parent.start].append(min(own))
    return (owner for (owner, _), own in starts.items() if own != sorted(own))


def _words(sentence: Sentence) -> set[str]:
    return {word.casefold() for word in sentence.words if isinstance(word, str)}


def _meaning(sentence: Sentence) -> tuple[set[str], set[str]]:
    """Returns the roles of the parts, and the functions and fixed values."""
    return {part.role for _, part in sentence.parts}, _unsaid(sentence.tree)


@remembered
def _unsaid(tree: Tree) -> set[str]:
    values = (one for one in arguments(tree) if one.tree.is_leaf and one.tree.text != "\t")
    return {node.text for node in tree.walk() if node.kind == CALL} | {f"{v.role} = {v.tree.text}" for v in values}


def _cues(sentences: Sequence[Sentence], least: int) -> dict[str, set[str]]:
    counts = Counts((_words(sentence), set.union(*_meaning(sentence))) for sentence in sentences)
    usual = {meant for meant, rows in counts.symbols.items() if rows >= USUAL * counts.rows}
    return {word: counts.predicted_by(word, CUE) - usual for word, rows in counts.words.items() if rows >= least}
