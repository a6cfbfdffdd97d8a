"""Learns what ranks a model's programs: their types, and for real sentences a `Lexicon`."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.programs.triggers import Evidence, learn_triggers
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.lexicon import Lexicon, digest, words_and_symbols
from fairseq_compgen.notations.types import Types

SAMPLE = 5000
"""The chances are learned from about this many rows."""

LEAST, MOST = 0.1, 0.98
"""A lower chance is dropped, and a higher one is lowered."""

RECURRING = 2.0
"""A new target costs this many times the log odds that a held-out row's target is in training."""


def learn_types(form: Form, train: Sequence[Pair], has_real_sentences: bool) -> Types | None:
    """`train` is in the model's `form`. None if the targets are no programs."""
    types = Types.learn(form, (pair.target for pair in train))
    return replace(types, lexicon=asdict(learn_lexicon(form, train))) if types and has_real_sentences else types


def learn_lexicon(form: Form, train: Sequence[Pair]) -> Lexicon:
    train = list(dict.fromkeys(train))
    rows = list(filter(all, map(words_and_symbols, train[:: len(train) // SAMPLE + 1])))
    chances = {word: _best(own) for word, own in learn_triggers(rows).items()}
    unexplained: dict[str, float] = defaultdict(float)
    for words, symbols in rows:
        for symbol, count in Counter(symbols).items():
            unexplained[symbol] += max(count - sum(chances.get(word, {}).get(symbol, 0) for word in words), 0)
    lexicon = Lexicon(
        {digest(word): own for word, own in chances.items() if own},
        {symbol: round(total / len(rows), 3) for symbol, total in unexplained.items()},
    )
    targets = Counter(digest(" ".join(pair.target)) for pair in map(form.decode, train) if pair)
    # By Good and Turing, the share of new targets is that of the rows whose target no other row has.
    alone = sum(count == 1 for count in targets.values())
    new_target = round(RECURRING * math.log((targets.total() - alone + 1) / (alone + 1)), 3)
    return replace(lexicon, targets=sorted(targets), new_target=new_target) if new_target > 0 else lexicon


def _best(evidence: dict[str, Evidence]) -> dict[str, float]:
    """A word's chance of the one symbol that it is spelled like or goes best with.

    Its other symbols only show how training nests: "books" would also produce `in` if all rows ask for books in a
    shop, and "books that cite" would then be held against a program without `in`.
    """

    def fit(symbol: str) -> tuple[bool, float]:
        one = evidence[symbol]
        return one.alike, one.of_word * one.of_token / (one.of_word + one.of_token)

    best = max((symbol for symbol, one in evidence.items() if one.chance >= LEAST), key=fit, default=None)
    return {} if best is None else {best: round(min(evidence[best].chance, MOST), 3)}
