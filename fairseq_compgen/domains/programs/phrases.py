"""Finds the phrases of one pair: the terms of its target whose linked words are contiguous in its source.

Of any other call, only the function can be exchanged, as a bare head. If a word and a token that are usually linked
both lack a link, the row is taken as mislabelled and stays unexplained.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from fairseq_compgen.core.pairs import occurrences
from fairseq_compgen.core.terms import Kind, Stretch, Term
from fairseq_compgen.domains.programs.statistics import MOSTLY, LinkedPair, Statistics
from fairseq_compgen.spans.derivation import BINDS, bare_type

USUALLY_LINKED = 0.5
"""If a token is linked in this share of its pairs, then where it has no link, its word was probably missed."""

Explains = Callable[[str, str], bool]


@dataclass(slots=True)
class Phrase:
    start: int
    stop: int
    """The phrase's stretch of the source. It grows when unlinked words are attached."""
    term: Term
    type: str
    """What must be equal for two phrases to be exchanged."""
    label: str
    """The words that are linked to the head."""
    parts: list[Phrase]
    """The phrases inside it, in the order of the source."""
    again: list[Term]
    """Copies of the term that the same words produce: the second `HOP` of `hop twice → HOP HOP`."""

    def walk(self) -> Iterator[Phrase]:
        yield self
        for part in self.parts:
            yield from part.walk()


class PhraseFinder:
    def __init__(
        self,
        row: LinkedPair,
        words: list[int],
        statistics: Statistics,
        variables: frozenset[str],
        explains: Explains | None,
    ) -> None:
        (self._source, self._target), self._top, self._links = row
        self._statistics, self._explains = statistics, explains
        self._variables = [(at, token) for at, token in enumerate(self._target) if token in variables]
        self._linked = [{link[side] for link in row.links} for side in (0, 1)]
        self._missing = [
            at
            for at in words
            if at not in self._linked[1] and statistics.linked_share(1, self._target[at]) >= USUALLY_LINKED
        ]

    def sentence(self) -> Phrase | None:
        """Returns the phrase of the whole pair, or None if nothing explains the pair."""
        if self._explains and self._looks_mislabelled():
            return None
        whole, words = (0, len(self._source)), self._stretch(self._top)
        if words and words != whole and self._top.kind is Kind.CALL and not self._variables:
            # Unlinked words at the ends get a rule of their own, `please $1 → $1`, so that the call can be nested.
            frame = Term(Kind.SEQUENCE, self._top.start, self._top.stop, -1, (self._top,))
            return Phrase(*whole, frame, "", "", [self._phrase(self._top, words, "")], [])
        phrase = self._phrase(self._top, whole, "", is_top=True)
        return phrase if phrase.parts or words == whole else None

    def _looks_mislabelled(self) -> bool:
        """Whether a word and a token that are nearly always linked both lack a link, as in `call Ada → call(Sam)`."""
        free = (word for at, word in enumerate(self._source) if at not in self._linked[0])
        missing = (at for at in self._missing if not self._is_explained(at, (0, len(self._source))))
        return any(self._statistics.linked_share(0, word) >= MOSTLY for word in free) and any(
            self._statistics.linked_share(1, self._target[at]) >= MOSTLY for at in missing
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
        """Yields the largest terms inside `term` that are phrases. `head` stays in the rule that is being built."""
        in_list = term.kind is Kind.CALL and self._target[term.head] in self._statistics.unordered_lists
        for part in self._names_joined(term.parts):
            if part.kind in (Kind.WORD, Kind.TEXT) and part.head == head:
                continue
            only_quotes = len(part.parts) == 1 and part.parts[0].kind is Kind.TEXT
            type_ = self._type(part, in_list)
            if not only_quotes and type_ is not None and (words := self._stretch(part)):
                yield self._phrase(part, words, type_)
                continue
            # The call's words are not contiguous, so only its head can be exchanged: "newest" in
            # `the newest unread mail → unread ( newest ( mail ) )`.
            bare = Term(Kind.WORD, part.head, part.head + 1, part.head)
            can_split = part.kind is Kind.CALL and not in_list and type_ is not None and BINDS not in type_
            if can_split and part.head != head and (words := self._stretch(bare)):
                yield self._phrase(bare, words, bare_type(len(part.parts)))
            yield from self._parts(part, head)

    def _names_joined(self, parts: Sequence[Term]) -> list[Term]:
        """Joins adjacent tokens that copy adjacent words, as `le mans` does, or that one word produces."""
        joined: list[Term] = []
        for part in parts:
            last = joined[-1] if joined else None
            if (
                last
                and last.kind is part.kind is Kind.WORD
                and last.stop == part.start
                and self._is_one_name(last, part)
            ):
                joined[-1] = last._replace(stop=part.stop)
            else:
                joined.append(part)
        return joined

    def _is_one_name(self, left: Term, right: Term) -> bool:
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
        """Returns a term's words, or None if another term's words stand among them or one may have been missed."""
        words = self._hull(term.start, term.stop)
        if words is None:
            return None
        # An unlinked head must follow from the words inside: "dill" can imply `herb ( dill )`. It never implies
        # `topping = dill`, since a label depends on where the word stands.
        if term.head not in self._linked[1] and (
            term.kind is Kind.LABELLED or not self._is_explained(term.head, words)
        ):
            return None
        if any(term.start <= at < term.stop and not self._is_explained(at, words) for at in self._missing):
            return None
        others = [at for word, at in self._links if words[0] <= word < words[1] and not term.start <= at < term.stop]
        if others:
            copies = occurrences(self._target[term.start : term.stop], self._target)
            size = term.stop - term.start
            copies = [start for start in copies if self._hull(start, start + size) == words]
            if not all(any(start <= at < start + size for start in copies) for at in others):
                return None
        return words

    def _is_explained(self, token: int, words: Stretch) -> bool:
        explains = self._explains
        return bool(explains and any(explains(word, self._target[token]) for word in self._source[slice(*words)]))

    def _type(self, term: Term, in_list: bool) -> str | None:
        """Returns a type such as "text", "listed from" or "uses $0". It is None if a bound variable is used later."""
        type_ = [term.kind.name.lower()] if term.kind in (Kind.TEXT, Kind.LABELLED) else []
        if in_list and term.parts:
            type_.append(f"listed {self._target[term.head]}")
        before = {name for at, name in self._variables if at < term.start}
        inside = {name for at, name in self._variables if term.start <= at < term.stop}
        if any(at >= term.stop and name in inside - before for at, name in self._variables):
            return None
        return " ".join(type_ + [f"{'uses' if name in before else BINDS} {name}" for name in sorted(inside)])
