"""Learns the affixes that a file glues to its slots, as in `[Helsingi]ssä` or `[서울]에`, and cuts them off words."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from itertools import accumulate, pairwise

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import JOINER, bare
from fairseq_compgen.core.trees import TEXT, Tree

GLUED_ROWS = 0.1
"""Affixes are cut only if this share of the rows needs it. One `[pizza]s` must not cut the `s` off every word."""

Affixes = dict[str, list[str]]
"""The `prefixes` and the `suffixes`, the shortest first."""


def learn_affixes(rows: Sequence[tuple[Words, Tree]]) -> Affixes:
    """A row is a source's tokens, and a tree that has all their characters."""
    found: dict[str, set[str]] = {"prefixes": set(), "suffixes": set()}
    glued = set()
    for number, (source, tree) in enumerate(rows):
        words, texts = [bare(token).strip() for token in source], [one for one in tree.walk() if one.kind == TEXT]
        ends = list(accumulate(len("".join(one.text.split())) for one in texts))
        for word, stop in zip(words, accumulate(map(len, words)), strict=True):
            for end, text in zip(ends, texts, strict=True):
                if 0 < (at := end - stop + len(word)) < len(word) and _is_word(word):
                    found["suffixes" if text.key else "prefixes"].add(word[at:] if text.key else word[:at])
                    glued.add(number)
    ordered = {side: sorted(own, key=lambda affix: (len(affix), affix)) for side, own in found.items()}
    return ordered if glued and len(glued) >= GLUED_ROWS * len(rows) else {}


def cut_affixes(tokens: Words, affixes: Affixes) -> Words:
    """Cuts every word alike, since a new sentence does not say where its slots are: `부산에` gives `부산 ￭에`."""

    def pieces(token: str) -> list[str]:
        word, start = token.strip(JOINER), token.startswith(JOINER)
        stops, starts = {len(word)}, {0}
        for at in range(1, len(word) * _is_word(word)):  # an affix may stand on another
            back = len(word) - at
            stops |= {back for stop in stops if word[back:stop] in affixes["suffixes"]}
            starts |= {at for first in starts if word[first:at] in affixes["prefixes"]}
        stem = max(starts)
        cuts = [0, *(start + at for at in sorted((starts | stops) - {0, len(word)})), len(token)]
        return [
            JOINER * (first > start + stem) + token[first:stop] + JOINER * (stop <= start + stem)
            for first, stop in pairwise(cuts)
        ]

    return tuple([piece for token in tokens for piece in pieces(token)]) if affixes else tokens


def _is_word(token: str) -> bool:
    """Whether it is made of letters, which may carry marks, as vowels do in Devanagari."""
    return all(unicodedata.category(character)[0] in "LM" for character in token)
