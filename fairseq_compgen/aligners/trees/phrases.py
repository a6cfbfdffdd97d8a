"""Finds the phrases of one pair: the terms of its target whose linked words are one stretch of its source."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from fairseq_compgen.aligners.trees.statistics import MOSTLY, Row, Statistics
from fairseq_compgen.notations.terms import Kind, Stretch, Term
from fairseq_compgen.pairs import occurrences
from fairseq_compgen.spans.derivation import BINDS, bare_type

SPOKEN = 0.5
"""A token that is linked this often has a word, even where none was found."""

Explains = Callable[[str, str], bool]


@dataclass(slots=True)
class Phrase:
    start: int
    stop: int
    """In the source. They move when the phrase takes on words beside it."""
    term: Term
    type: str
    """What must be equal for two phrases to be exchanged."""
    label: str
    """The words that are linked to the head."""
    parts: list[Phrase]
    """In the order of the source."""
    again: list[Term]
    """Further terms that the same words bring, as after a word for repetition."""


class PhraseFinder:
    def __init__(
        self,
        row: Row,
        words: list[int],
        statistics: Statistics,
        variables: frozenset[str],
        explains: Explains | None,
    ) -> None:
        (self._source, self._target), self._top, self._links = row
        self._statistics, self._explains = statistics, explains
        self._variables = [(at, token) for at, token in enumerate(self._target) if token in variables]
        self._linked = [{link[side] for link in row.links} for side in (0, 1)]
        self._lost = [
            at for at in words if at not in self._linked[1] and statistics.linked_share(1, self._target[at]) >= SPOKEN
        ]

    def sentence(self) -> Phrase | None:
        """The phrase of the whole pair, unless nothing explains it."""
        if self._explains and self._looks_mislabelled():
            return None
        whole, words = (0, len(self._source)), self._stretch(self._top)
        if words and words != whole and self._top.kind is Kind.CALL and not self._variables:
            # The words around it may mean nothing, and without them the whole target can stand inside another.
            frame = Term(Kind.SEQUENCE, self._top.start, self._top.stop, -1, (self._top,))
            return Phrase(*whole, frame, "", "", [self._phrase(self._top, words, "")], [])
        phrase = self._phrase(self._top, whole, "", is_top=True)
        return phrase if phrase.parts or words == whole else None

    def _looks_mislabelled(self) -> bool:
        """Whether each side has something that nearly always has a link, and has none here."""
        free = (word for at, word in enumerate(self._source) if at not in self._linked[0])
        lost = (at for at in self._lost if not self._is_explained(at, (0, len(self._source))))
        return any(self._statistics.linked_share(0, word) >= MOSTLY for word in free) and any(
            self._statistics.linked_share(1, self._target[at]) >= MOSTLY for at in lost
        )

    def _phrase(self, term: Term, words: Stretch, type_: str, is_top: bool = False) -> Phrase:
        parts: list[Phrase] = []
        for part in sorted(self._parts(term, None if is_top else term.head), key=lambda part: part.start):
            if not parts or parts[-1].stop <= part.start:
                parts.append(part)
            elif self._spelling(parts[-1]) == self._spelling(part):
                parts[-1].again.append(part.term)
        label = " ".join(self._source[word] for word in sorted(word for word, at in self._links if at == term.head))
        return Phrase(*words, term, type_, label, parts, [])

    def _spelling(self, phrase: Phrase) -> object:
        return phrase.start, phrase.stop, phrase.type, self._target[phrase.term.start : phrase.term.stop]

    def _parts(self, term: Term, head: int | None) -> Iterator[Phrase]:
        """The largest terms inside `term` that are phrases. `head` stays in the rule that is being built."""
        in_list = term.kind is Kind.CALL and self._target[term.head] in self._statistics.sorted_lists
        for part in self._names_joined(term.parts):
            if part.kind in (Kind.WORD, Kind.TEXT) and part.head == head:
                continue
            only_quotes = len(part.parts) == 1 and part.parts[0].kind is Kind.TEXT
            type_ = self._type(part, in_list)
            if not only_quotes and type_ is not None and (words := self._stretch(part)):
                yield self._phrase(part, words, type_)
                continue
            # Other words part this call, so only its head can be exchanged: "$1 with the largest area".
            bare = Term(Kind.WORD, part.head, part.head + 1, part.head)
            can_part = part.kind is Kind.CALL and not in_list and type_ is not None and BINDS not in type_
            if can_part and part.head != head and (words := self._stretch(bare)):
                yield self._phrase(bare, words, bare_type(len(part.parts)))
            yield from self._parts(part, head)

    def _names_joined(self, parts: Sequence[Term]) -> list[Term]:
        """Words side by side are one term if they are copied from words side by side, or one word brings both."""
        joined: list[Term] = []
        for part in parts:
            last = joined[-1] if joined else None
            if last and last.kind is part.kind is Kind.WORD and last.stop == part.start and self._is_one(last, part):
                joined[-1] = last._replace(stop=part.stop)
            else:
                joined.append(part)
        return joined

    def _is_one(self, left: Term, right: Term) -> bool:
        one, other = self._hull(*left[1:3]), self._hull(*right[1:3])
        if not (one and other):
            known, unknown = (one, right) if one else (other, left)
            return bool(known) and self._is_explained(unknown.head, known or (0, 0))
        if one == other:
            return self._target[left.head] != self._target[right.head]
        copied = [word.casefold() for word in self._source[one[0] : other[1]]]
        return copied == [token.casefold() for token in self._target[left.start : right.stop]]

    def _hull(self, start: int, stop: int) -> Stretch | None:
        words = [word for word, token in self._links if start <= token < stop]
        return (min(words), max(words) + 1) if words else None

    def _stretch(self, term: Term) -> Stretch | None:
        """A term's words, unless another's part them or some of them may be missing."""
        words = self._hull(term.start, term.stop)
        if words is None:
            return None
        # A name may bring its wrapper, but not its role, which is a matter of where it stands.
        if term.head not in self._linked[1] and (
            term.kind is Kind.LABELLED or not self._is_explained(term.head, words)
        ):
            return None
        if any(term.start <= at < term.stop and not self._is_explained(at, words) for at in self._lost):
            return None
        others = [at for word, at in self._links if words[0] <= word < words[1] and not term.start <= at < term.stop]
        if others:
            twins = occurrences(self._target[term.start : term.stop], self._target)
            size = term.stop - term.start
            twins = [start for start in twins if self._hull(start, start + size) == words]
            if not all(any(start <= at < start + size for start in twins) for at in others):
                return None
        return words

    def _is_explained(self, token: int, words: Stretch) -> bool:
        explains = self._explains
        return bool(explains and any(explains(word, self._target[token]) for word in self._source[slice(*words)]))

    def _type(self, term: Term, in_list: bool) -> str | None:
        """None if the term binds a variable that is used after it."""
        type_ = [term.kind.name.lower()] if term.kind in (Kind.TEXT, Kind.LABELLED) else []
        if in_list and term.parts:
            type_.append(f"listed {self._target[term.head]}")
        before = {name for at, name in self._variables if at < term.start}
        inside = {name for at, name in self._variables if term.start <= at < term.stop}
        if any(at >= term.stop and name in inside - before for at, name in self._variables):
            return None
        return " ".join(type_ + [f"{'uses' if name in before else BINDS} {name}" for name in sorted(inside)])
