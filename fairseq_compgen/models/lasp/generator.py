"""Decoding: the splitter finds trajectories, the parser writes each span's sub-form, and those are composed."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.evaluation.exact_match import CUT_OFF, ILL_FORMED
from fairseq_compgen.models.lasp.base_parser import MARGIN as PARSERS_MARGIN
from fairseq_compgen.models.lasp.base_parser import Parse, Vectors
from fairseq_compgen.models.lasp.composition import Composition, Concatenation
from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.models.lasp.search import search, within
from fairseq_compgen.models.lasp.trajectory import Question, Span, tree_of
from fairseq_compgen.spans.derivation import Pattern

MARGIN = 4.0
"""A trajectory that is this many nats behind the best is dropped."""

UNSPLIT = -3.0
"""A beam of trajectories also holds the one without a REDUCE, with at least this log probability."""

LEAST_UNSPLIT = -8.0
"""Bounds what the unsplit question says against a form, as the parser alone cannot write an unusually deep one."""

SPAN_BEAM = 3
"""The widest beam for a part of a question, which has few likely sub-forms."""


class Reading(NamedTuple):
    log_prob: float
    meaning: Words
    tree: Span
    sub_forms: tuple[Pattern, ...]
    """The spans' sub-forms, in the order of reduction."""


def decode(model: LaspModel, sources: Sequence[Words], beam: int, trajectories: int) -> list[list[Reading]]:
    """Finds one or more likeliest meanings of each source. With both widths 1, this is the paper's decoding."""
    questions = list(map(model.question, sources))
    vectors: Vectors = {}
    if model.splitter is None:
        trees = [{Span(question): 0.0} for question in questions]
    else:
        found = search(model.splitter, questions, model.span_vectors(vectors), within(MARGIN), trajectories, MARGIN)
        trees = [
            {tree_of(question, trajectory): score for trajectory, score in scores.items()}
            for question, scores in zip(questions, found, strict=True)
        ]
        if trajectories > 1:
            for question, row in zip(questions, trees, strict=True):
                row[Span(question)] = max(row.get(Span(question), UNSPLIT), UNSPLIT)
    parses = model.parser.parse((tree for row in trees for tree in row if not tree.inner), vectors, beam)
    parts = (span for row in trees for tree in row if tree.inner for _, span in tree.walk())
    parses |= model.parser.parse(parts, vectors, min(beam, SPAN_BEAM))
    composer = _Composer(parses, model.composition, beam)
    readings = [composer.merged(row) for row in trees]
    if trajectories > 1 and model.splitter:
        return [_rescored_unsplit(model, *row) for row in zip(questions, readings, strict=True)]
    return readings


def _rescored_unsplit(model: LaspModel, question: Question, readings: list[Reading]) -> list[Reading]:
    """Mixes each score with the parser's for the unsplit question, since a span is parsed without its context."""
    wholes = [(Span(question), model.composition.outer(reading.meaning, []) or ()) for reading in readings]
    own = torch.tensor([reading.log_prob for reading in readings], dtype=torch.float64)
    whole = own.new_tensor(list(map(sum, model.parser.log_probs(wholes))))
    if isinstance(model.composition, Concatenation):  # clauses that are parsed apart may differ in their variables
        scores = (own + whole) / 2
    else:
        scores = own + model.unsplit_weight * whole.clip(min=LEAST_UNSPLIT)
        scores += own.logsumexp(0) - scores.logsumexp(0)
    rescored = (one._replace(log_prob=score) for one, score in zip(readings, scores.tolist(), strict=True))
    return sorted(rescored, key=_unlikeliness)


class _Composer:
    def __init__(self, parses: Mapping[Span, list[Parse]], composition: Composition, beam: int) -> None:
        self._parses, self._composition, self._beam = parses, composition, beam
        self._known: dict[Span, list[Reading]] = {}

    def merged(self, trees: Mapping[Span, float]) -> list[Reading]:
        """Sums the probabilities of trajectories with the same meaning, and keeps the likeliest one's tree."""
        readings = [
            reading._replace(log_prob=reading.log_prob + score)
            for tree, score in trees.items()
            for reading in self._readings(tree)
        ]
        merged: dict[Words, Reading] = {}
        for reading in sorted(readings, key=_unlikeliness):
            if first := merged.get(reading.meaning):
                reading = first._replace(log_prob=float(np.logaddexp(first.log_prob, reading.log_prob)))
            merged[reading.meaning] = reading
        return sorted(merged.values(), key=_unlikeliness)[: self._beam] or [self._failure(*next(iter(trees.items())))]

    def _readings(self, span: Span) -> list[Reading]:
        """Returns the span's likeliest well-formed readings."""
        if span not in self._known:
            inner: list[tuple[Reading, ...]] = [()]
            for part in span.inner:
                longer = ((*before, reading) for before in inner for reading in self._readings(part))
                inner = sorted(longer, key=lambda parts: sum(map(_unlikeliness, parts)))[: self._beam]
            options = [
                (log_prob + sum(part.log_prob for part in parts), sub_form, parts)
                for (log_prob, sub_form), parts in itertools.product(self._parses[span], inner)
            ]
            readings = self._known[span] = []
            for log_prob, sub_form, parts in sorted(options, key=lambda option: -option[0]):
                if len(readings) == self._beam or (readings and log_prob < readings[0].log_prob - PARSERS_MARGIN):
                    break
                meaning = self._composition.compose(sub_form, [part.meaning for part in parts])
                if meaning and CUT_OFF not in sub_form:
                    sub_forms = (*(form for part in parts for form in part.sub_forms), sub_form)
                    readings.append(Reading(log_prob, meaning, span, sub_forms))
        return self._known[span]

    def _failure(self, tree: Span, score: float) -> Reading:
        best = [self._parses[span][0] for _, span in tree.walk()]
        tokens = (token for parse in best for token in parse.sub_form if isinstance(token, str))
        log_prob = score + sum(parse.log_prob for parse in best)
        return Reading(log_prob, (ILL_FORMED, *tokens), tree, tuple(parse.sub_form for parse in best))


def _unlikeliness(reading: Reading) -> float:
    return -reading.log_prob
