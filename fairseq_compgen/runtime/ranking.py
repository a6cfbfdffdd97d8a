"""Turns a search's hypotheses into distinct targets, written as the training file has them, the best first."""

from __future__ import annotations

import math
from collections.abc import Sequence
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
    """The log probability in nats, less its penalties. Minus infinity if it is broken."""
    hypothesis: Hypothesis


def ranked(
    sentence: str, source: Words, hypotheses: Sequence[Hypothesis], form: Form, types: Types | None = None
) -> list[Candidate]:
    """Hypotheses with one target add up. One that is broken is kept only if it is the best."""
    verdicts = judged(source, [(one.tokens, one.score) for one in hypotheses], form, types)
    decoded = [_candidate(sentence, one, *verdict, form) for one, verdict in zip(hypotheses, verdicts, strict=True)]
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


def judged(
    source: Words, scored: Sequence[tuple[Words, float]], form: Form, types: Types | None
) -> list[tuple[float, Pair | None]]:
    """Decodes a sentence's hypotheses, and gives the nats that each loses. One that does not decode loses all.

    The lexicon only moves probability between them, so their total still tells how sure the model is.
    """
    nats, lexical, pairs = np.full(len(scored), math.inf), np.zeros(len(scored)), []
    for at, (tokens, _) in enumerate(scored):
        is_joined = tokens[:1] != (ILL_FORMED,)
        ill_typed, tokens = types.best_reading(form, tokens) if types and is_joined else (0, tokens)
        pairs.append(pair := form.decode(Pair(source, tokens)) if is_joined else None)
        if pair:
            nats[at] = ill_typed + form.penalty(pair)
            lexical[at] = types.lexical_penalty(Pair(source, tokens), pair.target) if types else 0
    before = np.array([score for _, score in scored]) - nats
    if lexical.any() and np.isfinite(before).any():
        nats += lexical + np.logaddexp.reduce(before - lexical) - np.logaddexp.reduce(before)
    return list(zip(nats.tolist(), pairs, strict=True))


def _candidate(sentence: str, hypothesis: Hypothesis, penalty: float, pair: Pair | None, form: Form) -> Candidate:
    tokens, score = hypothesis.tokens, hypothesis.score - penalty
    if CUT_OFF in tokens or pair is None or (score == -math.inf and _is_raw(tokens, pair, form)):
        return Candidate(CUT_OFF if CUT_OFF in tokens else ILL_FORMED, score, hypothesis)
    is_whole = pair.target and NEVER_RIGHT.isdisjoint(pair.target)
    words = form.verbatim(Pair(as_written(sentence), pair.target)) if is_whole else pair.target
    return Candidate(" ".join(words), score, hypothesis)


def _is_raw(tokens: Words, decoded: Pair, form: Form) -> bool:
    """Whether a target that does not parse shows the model's own tokens. A training row that does not parse is text."""
    again = form.encode(decoded)
    return again is None or again.target != tokens
