"""GECA (Andreas, 2020): fragments that share one environment are taken to share all. It uses no alignment.

A fragment is a stretch of the source with a stretch of the target. Its environment is the pair with a hole at
every match of either.
"""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterator

from fairseq_compgen.augment.new_pairs import NewPair, first_new, shuffled_options
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.spans.bank import SpanBank

MAX_FRAGMENT = 4
"""Words of a fragment, on both sides together."""

HOLE = "\t"
"""A tab, which no word contains."""

Fragment = tuple[str, str]


def swap_fragments(
    bank: SpanBank, count: int, seed: int, checks: Checks | None = None, size: int = MAX_FRAGMENT
) -> list[NewPair]:
    pairs = [example.pair for example in bank.examples]
    texts = [(_text(pair.source), _text(pair.target)) for pair in pairs]
    holders: tuple[dict[str, set[int]], ...] = (defaultdict(set), defaultdict(set))
    for row, pair in enumerate(pairs):
        for side, words in enumerate(pair):
            for piece in _pieces(words, size):
                holders[side][piece].add(row)
    swaps = _swaps(pairs, size)
    hosts = {old: sorted(holders[0][old[0]] & holders[1][old[1]]) for old in dict.fromkeys(old for old, _ in swaps)}

    def exchanged(swap: int, host: int) -> NewPair | None:
        old, new = swaps[swap]
        sides = zip(texts[hosts[old][host]], old, new, strict=True)
        pair = Pair.from_text(*(text.replace(before, after) for text, before, after in sides))
        is_short = len(pair.source) <= bank.max_source and len(pair.target) <= bank.max_target
        return NewPair.of(*pair, pairs[hosts[old][host]]) if is_short else None

    options = shuffled_options([len(hosts[old]) for old, _ in swaps], count, seed)
    return first_new(bank, (exchanged(*option) for option in options), count, checks)


def _swaps(pairs: list[Pair], size: int) -> list[tuple[Fragment, Fragment]]:
    """Each two fragments that fill one environment."""
    by_source: dict[str, list[tuple[str, Words]]] = defaultdict(list)
    for pair in pairs:
        for piece, environment in _environments(pair.source, size):
            by_source[environment].append((piece, pair.target))
    target_environments = functools.cache(lambda target: list(_environments(target, size)))
    groups: dict[tuple[Fragment, ...], None] = {}
    for fillers in by_source.values():
        fragments: dict[str, list[Fragment]] = defaultdict(list)
        for words, target in fillers if len(fillers) > 1 else ():
            for tokens, environment in target_environments(target):
                if _size(words) + _size(tokens) <= size:
                    fragments[environment].append((words, tokens))
        groups.update((tuple(group), None) for group in fragments.values() if len(group) > 1)
    swaps = ((old, new) for group in groups for old in group for new in group if _differ(old, new))
    return list(dict.fromkeys(swaps))


def _differ(old: Fragment, new: Fragment) -> bool:
    """Both sides must differ. Two paraphrases would otherwise make fragments with any stretch of their one target."""
    return old[0] != new[0] and old[1] != new[1]


def _environments(words: Words, size: int) -> Iterator[tuple[str, str]]:
    text = _text(words)
    return ((piece, text.replace(piece, HOLE)) for piece in _pieces(words, size))


def _pieces(words: Words, size: int) -> list[str]:
    stretches = (words[at : at + length] for length in range(1, size) for at in range(len(words) - length + 1))
    return [_text(stretch) for stretch in dict.fromkeys(stretches)]


def _text(words: Words) -> str:
    """Each word between spaces of its own, so that replacing text replaces whole words."""
    return f" {'  '.join(words)} "


def _size(text: str) -> int:
    return text.count(" ") // 2
