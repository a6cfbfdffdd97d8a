"""Says which phrases read well between some words, from where training has phrases like them."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterable
from typing import NamedTuple

from fairseq_compgen.domains.programs.surroundings import Name, Setting, Use, Wording

EXPECTED, SHORTFALL = 2.5, 0.25
"""Training avoids a run of words if chance would give it this often, and it has under this share of that."""

SLIP = 0.04
"""What follows a word only once, and in under this share of its uses, is taken for a slip."""

SEVERAL = 4
"""In a setting with this many uses, one use is too few to show that it is like another setting."""

USUAL = 0.1
"""An ending is usual after a word if this share of the nouns there have it."""

NAMES_FOLLOW = 0.2
"""Any name of a sort may follow a word if such names are this share of the phrases that follow it."""


class Edges(NamedTuple):
    """How a phrase begins and ends, and the setting that training has it in."""

    opening: Wording
    last: Hashable
    setting: Setting
    noun: str
    sort: Hashable

    @classmethod
    def of(cls, use: Use) -> Edges:
        return cls(use.opening, use.wording[-1], use.setting, use.noun, use.sort)


class Seams:
    def __init__(
        self,
        uses: Iterable[Use],
        articles: Container[Hashable],
        things: Container[Hashable],
        inflection: Callable[[str], str],
    ) -> None:
        self._settings: dict[Wording, Counter[Setting]] = defaultdict(Counter)
        self._phrases: dict[Setting, Counter[Wording]] = defaultdict(Counter)
        self._edges: dict[Setting, set[Edges]] = defaultdict(set)
        self._names: dict[Wording, set[Edges]] = defaultdict(set)
        self._after: Counter[tuple[Hashable, Wording]] = Counter()
        self._anywhere: Counter[Wording] = Counter()
        self._endings: set[tuple[Hashable, Hashable]] = set()
        self._opened: dict[Hashable, set[Edges]] = defaultdict(set)
        """The phrases that begin with each article."""
        self._inflections: dict[Hashable, set[str]] = defaultdict(set)
        self._numbers: dict[Hashable, Counter[str]] = defaultdict(Counter)
        self._things, self._inflection = things, inflection
        for use in uses:
            if use.wording[0] in articles:
                self._opened[use.wording[0]].add(Edges.of(use))
                self._numbers[use.setting.before[-1]][inflection(use.noun)] += 1
            elif isinstance(use.wording[0], str):
                self._inflections[use.setting.before[-1]].add(inflection(use.wording[0]))
            self._settings[use.wording][use.setting] += 1
            self._phrases[use.setting][use.wording] += 1
            self._edges[use.setting].add(Edges.of(use))
            if not use.parts and isinstance(use.wording[-1], Name):
                self._names[use.opening].add(Edges.of(use))
            starts = [use.opening[:size] for size in range(len(use.opening) + 1)]
            self._anywhere.update(starts)
            self._after.update((use.setting.before[-1], start) for start in starts)
            self._endings.add((use.wording[-1], use.setting.after))
        firsts = [{phrase[0] for phrase in phrases} for phrases in self._phrases.values()]
        self._like_names = {one for own in firsts if _has_name(own) for one in own if one in articles}
        self._may_follow = functools.cache(self._follows)
        self.reading_well = functools.cache(self._reading_well)

    def _reading_well(self, setting: Setting) -> list[Edges]:
        """Lists the phrases of the setting's kinds whose first and last words can stand beside its words.

        Phrases with one article are of one kind, and names are of that kind too. Others must come from a like setting.
        """
        word, after = setting.before[-1], self._after
        firsts = {phrase[0] for phrase in self._phrases[setting]}
        articles = (firsts | self._like_names if _has_name(firsts) else firsts) & self._opened.keys()
        found = {
            one for other in self._alike(setting) for one in self._edges[other] if one.opening[0] not in self._opened
        }
        found.update(one for article in articles for one in self._opened[article] if self._agrees(word, one.noun))
        found.update(*[own for name, own in self._names.items() if after[word, name] >= NAMES_FOLLOW * after[word, ()]])
        return [
            one
            for one in found
            if (one.last, setting.after) in self._endings or (one.opening[0] in articles and not one.setting.after)
            if self._may_follow(word, one.opening) or self._is_like_nouns_after(word, one)
        ]

    def _is_like_nouns_after(self, word: Hashable, phrase: Edges) -> bool:
        """Whether it begins with a noun in a form that others have after `word`: "many shops", so "many books"."""
        if phrase.opening[0] != phrase.noun or phrase.sort not in self._things or self._after[word, (phrase.noun,)] > 1:
            return False
        ending, usual = self._inflection(phrase.noun), self._inflections[word]
        return ending in usual if ending else usual == {""}

    def _agrees(self, word: Hashable, noun: str) -> bool:
        """Whether a noun has an ending that is usual after `word` and an article: "are the shops", "is the shop"."""
        seen, ending = self._numbers[word], self._inflection(noun)
        return seen[ending] >= USUAL * seen.total() if seen else not ending

    def _alike(self, setting: Setting) -> list[Setting]:
        """Lists the settings that have held phrases which this one has held."""
        here: Counter[Setting] = Counter()
        there: Counter[Setting] = Counter()
        for phrase, count in self._phrases[setting].items():
            here.update(dict.fromkeys(self._settings[phrase], count))
            there.update(self._settings[phrase])

        def is_enough(shared: int, one: Setting) -> bool:
            return shared > 1 or self._phrases[one].total() < SEVERAL

        return [other for other in here if is_enough(here[other], setting) and is_enough(there[other], other)]

    def _follows(self, word: Hashable, opening: Wording) -> bool:
        """Whether training has the opening's first word after `word`, and does not avoid the next ones there.

        "is the" is common and so is "the books", so the lack of "is the books" is no chance.
        """
        if self._after[word, opening[:1]] <= min(1, SLIP * self._after[word, ()]):
            return False
        for size in range(1, len(opening)):
            start, longer = opening[:size], opening[: size + 1]
            expected = self._after[word, start] * self._anywhere[longer] / self._anywhere[start]
            if expected >= EXPECTED and self._after[word, longer] < SHORTFALL * expected:
                return False
        return True


def _has_name(words: Iterable[Hashable]) -> bool:
    return any(isinstance(word, Name) for word in words)
