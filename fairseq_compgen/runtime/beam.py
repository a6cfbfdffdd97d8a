"""Beam search for one sentence, in NumPy. It finds what fairseq's does with `decoding/search.py`.

Shapes: N hypotheses that are still open, W outputs of the model.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.evaluation.exact_match import CUT_OFF, ILL_FORMED
from fairseq_compgen.runtime.constraint import Constraint, Prefix, Ranked
from fairseq_compgen.runtime.symbols import EOS
from fairseq_compgen.subwords.codec import Codec

FORCED_END = math.log(0.5)
"""At the length limit a search forces an end. If its log probability is below this, the target was cut off."""

Step = Callable[[list[Prefix], list[int]], np.ndarray]
"""Gives the N x W log probabilities after each prefix. It is told which prefix of its last call each one extends."""


class Ended(NamedTuple):
    outputs: Prefix
    """Without the end token."""
    score: float
    last: float
    """The log probability of the end token."""


def search(step: Step, constraint: Constraint | None, beam: int, limit: int) -> list[Ended]:
    """Finds up to `beam` hypotheses of 1 to `limit` outputs. The last place is kept for the best one, until it ends."""
    prefixes: list[Prefix] = [()]
    scores, parents = [0.0], [0]
    ended: list[Ended] = []
    places: float = beam - 1
    for length in range(limit + 1):
        totals = step(prefixes, parents) + np.array(scores, dtype=np.float32)[:, None]
        if length == limit:
            totals[:, :EOS] = totals[:, EOS + 1 :] = -math.inf
        elif not length:
            totals[:, EOS] = -math.inf
        best, width = functools.partial(_best, totals.ravel()), totals.shape[1]
        allowed = constraint.allowed(0, prefixes, best, float(totals[0, EOS]), width, beam) if constraint else None
        going: list[tuple[Prefix, float, int] | None] = []
        for rank, (score, candidate) in enumerate(best(2 * beam) if allowed is None else allowed):
            parent, output = divmod(candidate, width)
            if score == -math.inf:
                break
            if output != EOS:
                going.append(((*prefixes[parent], output), score, parent))
            elif rank < beam and (places := places - 1 if rank else math.inf) >= 0:
                ended.append(Ended(prefixes[parent], score, score - scores[parent]))
            elif rank < beam:
                going.append(None)  # in fairseq, an end that must wait takes up a place in the beam
        if len(ended) >= beam or not (kept := list(filter(None, going[:beam]))):
            break
        prefixes, scores, parents = map(list, zip(*kept, strict=True))
    return ended[:beam]


def joined(pieces: Words, codec: Codec) -> Words:
    """The words of a hypothesis, or its pieces after ILL_FORMED if they make none."""
    cut_off = pieces[-1:] if pieces[-1:] == (CUT_OFF,) else ()
    words = codec.merge(pieces[: len(pieces) - len(cut_off)])
    return (ILL_FORMED, *pieces) if words is None else words + cut_off


def _best(scores: np.ndarray, count: int) -> Ranked:
    top = scores.argpartition(-count)[-count:] if count < len(scores) else np.arange(len(scores))
    return sorted(zip(scores[top].tolist(), top.tolist(), strict=True), reverse=True)
