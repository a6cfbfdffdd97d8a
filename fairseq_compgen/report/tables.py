"""Puts the scores of several runs side by side."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import cut_marks, text_of
from fairseq_compgen.evaluation.exact_match import Score
from fairseq_compgen.report.runs import Run

Table = list[tuple[str, list[Score | None]]]
"""For each group of test rows: its name, and each run's score on it, or None if the run has no such rows."""

LENGTH_BINS = 12
SPAN_WORDS = 4
SPANS_SHOWN = 20
MIN_ROWS = 5


def by_case(runs: Sequence[Run]) -> Table:
    names = dict.fromkeys(name for run in runs for name in run.cases)
    return [(name, [run.cases.get(name) for run in runs]) for name in names]


def by_length(runs: Sequence[Run]) -> Table:
    """Scores by the number of words in the source."""
    longest = max(len(row.source.split()) for run in runs for row in run.rows)
    step = math.ceil(longest / LENGTH_BINS) or 1
    scores = [_grouped(run, lambda source: [(len(source) - 1) // step]) for run in runs]
    bins = sorted({number for score in scores for number in score})
    names = [f"{number * step + 1}–{(number + 1) * step}" if step > 1 else str(number + 1) for number in bins]
    return [(name, [score.get(number) for score in scores]) for name, number in zip(names, bins, strict=True)]


def by_span(runs: Sequence[Run]) -> Table:
    """The paper's table 6: scores on the rows that contain a span, for the spans with the highest error rate."""
    spans = (span.words for run in runs for span in run.analysis.bank.spans if len(span.words) <= SPAN_WORDS)
    known = {_lower(text.split()): text for text in map(text_of, spans)}

    def spans_in(source: Words) -> set[Words]:
        words = _lower(source)
        return known.keys() & {words[at : at + size] for size in range(1, SPAN_WORDS + 1) for at in range(len(words))}

    scores = [_grouped(run, spans_in) for run in runs]
    worst: dict[Words, float] = defaultdict(float)
    for score in scores:
        for span, rows in score.items():
            if rows.total >= MIN_ROWS and rows.correct < rows.total:
                # Smoothing with MIN_ROWS correct rows keeps rare spans from filling the table.
                worst[span] = max(worst[span], (rows.total - rows.correct) / (rows.total + MIN_ROWS))
    shown = sorted(worst, key=lambda span: (-worst[span], span))[:SPANS_SHOWN]
    return [(known[span], [score.get(span) for score in scores]) for span in shown]


def _grouped(run: Run, groups: Callable[[Words], Iterable[Hashable]]) -> dict[Any, Score]:
    results: dict[Hashable, list[bool]] = defaultdict(list)
    for row, right in zip(run.rows, run.right, strict=True):
        for group in groups(tuple(row.source.split())):
            results[group].append(right)
    return {group: Score(sum(rights), len(rights)) for group, rights in results.items()}


def _lower(words: Iterable[str]) -> Words:
    """Lowercases and tokenises, so that the words of a span can be found in a test row."""
    return cut_marks(word.lower() for word in words)
