"""Tells a closed command language, which its grammar reads back, from real sentences, which need a trained reader."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from fairseq_compgen.checks.syntax import are_queries
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.notations.forms import Form

RARE_WORDS, FEW_WORDS = 0.1, 3
"""In a command language, at most this share of the words, or so few of them, occur in one sentence only."""


def has_real_sentences(train: Sequence[Pair], form: Form) -> bool:
    """A trained parser fails on just the new combinations that a command language needs, so it must not judge them.

    A command language may have any number of names, which its targets copy, but few other words. A benchmark with a
    form of its own follows its paper, which has no reader.
    """
    if not form.is_own:
        return False
    if not domain_of(form).may_be_closed or are_queries(train):
        return True
    own_words = ({word.casefold() for word in pair.source} - set(map(str.casefold, pair.target)) for pair in set(train))
    once, words = used_once(own_words)
    return once > max(FEW_WORDS, RARE_WORDS * words)


def used_once(sentences: Iterable[Iterable[str]]) -> tuple[int, int]:
    """How many words occur in one sentence only, and how many there are."""
    uses = Counter(word for words in sentences for word in set(words))
    return list(uses.values()).count(1), len(uses)
