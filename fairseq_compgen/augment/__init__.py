"""Offline augmentation: SpanSub, and the baselines that the paper compares it with."""

from collections.abc import Callable

from fairseq_compgen.augment.geca import swap_fragments
from fairseq_compgen.augment.lexsym import swap_lexicon
from fairseq_compgen.augment.new_pairs import NewPair
from fairseq_compgen.augment.subs import substitute_subtrees
from fairseq_compgen.checks import Checks
from fairseq_compgen.spans.bank import SpanBank

BASELINES: dict[str, Callable[[SpanBank, int, int, Checks], list[NewPair]]] = {
    "geca": swap_fragments,
    "lexsym": swap_lexicon,
    "subs": substitute_subtrees,
}
"""Each takes the bank, the number of pairs wanted, a seed and the checks."""
