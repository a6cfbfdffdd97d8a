"""Turns a search's hypotheses into distinct targets, written as the training file has them, the best first."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fairseq_compgen.core.pairs import Pair, Words, as_written
from fairseq_compgen.evaluation.exact_match import CUT_OFF, ILL_FORMED, NEVER_RIGHT
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.types import Types
from fairseq_compgen.runtime.backend import Hypothesis


class Candidate(NamedTuple):
    target: str
    score: float
    """The log probability in nats, less the penalties of the form and the types. Minus infinity if it is broken."""
    hypothesis: Hypothesis


def ranked(
    sentence: str, source: Words, hypotheses: Iterable[Hypothesis], form: Form, types: Types | None = None
) -> list[Candidate]:
    """Hypotheses with one target add up. One that is broken is kept only if it is the best."""
    decoded = [_decoded(sentence, source, hypothesis, form, types) for hypothesis in hypotheses]
    merged: dict[str, Candidate] = {}
    for one in sorted(decoded, key=lambda one: -one.score / one.hypothesis.length):
        if one.score == -math.inf or not NEVER_RIGHT.isdisjoint(one.target.split()):
            if not merged:
                merged[one.target] = one._replace(score=-math.inf)
        elif same := merged.get(one.target):
            merged[one.target] = same._replace(score=float(np.logaddexp(same.score, one.score)))
        else:
            merged[one.target] = one
    return list(merged.values())


def _decoded(sentence: str, source: Words, hypothesis: Hypothesis, form: Form, types: Types | None) -> Candidate:
    tokens, penalty = hypothesis.tokens, 0.0
    if types and tokens[:1] != (ILL_FORMED,):
        penalty, tokens = types.best_reading(form, tokens)
    pair = None if tokens[:1] == (ILL_FORMED,) else form.decode(Pair(source, tokens))
    score = hypothesis.score - penalty - form.penalty(pair) if pair else -math.inf
    if CUT_OFF in tokens or pair is None or (score == -math.inf and _is_raw(tokens, pair, form)):
        return Candidate(CUT_OFF if CUT_OFF in tokens else ILL_FORMED, score, hypothesis)
    is_whole = pair.target and NEVER_RIGHT.isdisjoint(pair.target)
    words = form.verbatim(Pair(as_written(sentence), pair.target)) if is_whole else pair.target
    return Candidate(" ".join(words), score, hypothesis)


def _is_raw(tokens: Words, decoded: Pair, form: Form) -> bool:
    """Whether a target that does not parse shows the model's own tokens. A training row that does not parse is text."""
    again = form.encode(decoded)
    return again is None or again.target != tokens
