"""Orders unlabelled sentences by how much their labels would teach: the unsure first, and unlike each other."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from fairseq_compgen.core.text import cut_text, text_of

LEAST = 1e-3
"""No factor of a sentence's worth is smaller, so that every sentence has its turn."""

_SILENT = re.compile(r"[\s.,;:!?¿¡…\"'“”„‘’«»，。、？！]*")


def plain_words(sentence: str) -> tuple[str, ...]:
    """A sentence's words without capitals and punctuation. Two sentences with the same are duplicates."""
    words = (text_of([token]).casefold() for token in cut_text(sentence))
    return tuple(word for word in words if not _SILENT.fullmatch(word))


def by_worth(sentences: Sequence[str], confidences: Sequence[float]) -> Iterator[int]:
    """Yields every position, greedily. A sentence is worth its chance of being wrong.

    Each pick multiplies the worth of every other sentence by 1 - s³, where s is the cosine of their sets of words and
    word pairs. So of fifty wordings of one unknown request, a few come early and the rest late.
    """
    features = list(map(_features, sentences))
    having = defaultdict(list)
    for at, own in enumerate(features):
        for feature in own:
            having[feature].append(at)
    rows = {feature: np.array(found) for feature, found in having.items()}
    sizes = np.array(list(map(len, features)))
    log_worth = np.log(np.maximum(1 - np.array(confidences, float), LEAST))
    for _ in sentences:
        yield (best := int(log_worth.argmax()))
        shared = np.bincount(np.concatenate([rows[one] for one in features[best]]), minlength=len(sentences))
        log_worth += np.log(np.maximum(1 - (shared / np.sqrt(sizes * sizes[best])) ** 3, LEAST))
        log_worth[best] = -np.inf


def _features(sentence: str) -> set[str]:
    """All numbers count as one word."""
    words = [re.sub(r"\d+", "0", word) for word in plain_words(sentence)]
    return {*words, *map(" ".join, pairwise(words))} or {""}
