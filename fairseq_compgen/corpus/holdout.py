"""Takes a dev set out of a training set that came without one."""

from __future__ import annotations

import random
from collections import Counter

from fairseq_compgen.corpus.pairs import Pair

SHARE = 0.05
MOST = 500


def hold_out(pairs: list[Pair]) -> tuple[list[Pair], list[Pair]]:
    """(train, dev), the same for every seed of a run. Dev is empty if training can spare nothing.

    No source is on both sides, and training keeps an example of every word of either side. It also keeps
    one-word sources, which define a word, and prefers to keep rows that the data's makers chose to repeat.
    """
    distinct = list(dict.fromkeys(pairs))
    repeats = Counter(pair.source for pair in pairs)
    targets = Counter(pair.source for pair in distinct)
    examples = Counter(word for pair in distinct for word in _words(pair))
    random.Random(0).shuffle(distinct)
    dev: dict[Pair, None] = {}
    for pair in sorted(distinct, key=lambda pair: repeats[pair.source]):
        if len(dev) >= min(MOST, SHARE * len(distinct)):
            break
        if len(pair.source) > 1 and targets[pair.source] == 1 and all(examples[word] > 1 for word in _words(pair)):
            examples.subtract(_words(pair))
            dev[pair] = None
    return [pair for pair in pairs if pair not in dev], list(dev)


def _words(pair: Pair) -> set[tuple[int, str]]:
    return {(side, word) for side, words in enumerate(pair) for word in words}
