"""Draws LASP's splits as boxes within boxes."""

from __future__ import annotations

import math
from itertools import groupby
from typing import NamedTuple

from fairseq_compgen.core.text import text_of
from fairseq_compgen.evaluation.splits import Shown
from fairseq_compgen.report.runs import Run

DRAWN = 8
"""How many right predictions are drawn, and how many wrong ones."""


class Box(NamedTuple):
    items: list[str | Box]
    sub_form: str


class Drawn(NamedTuple):
    box: Box
    is_right: bool
    reference: str


def drawn(run: Run) -> list[Drawn]:
    """An evenly spaced sample of the questions that were split, from few spans to many."""
    rows = sorted((row for row, spans in enumerate(run.splits) if len(spans) > 1), key=lambda row: len(run.splits[row]))
    found = []
    for is_right in (True, False):
        alike = [row for row in rows if run.right[row] == is_right]
        for row in alike[:: math.ceil(len(alike) / DRAWN) or 1]:
            found.append(Drawn(_box_of(run, run.splits[row]), is_right, run.rows[row].reference))
    return found


def _box_of(run: Run, spans: list[Shown]) -> Box:
    items: dict[int, str | Box] = dict(enumerate(spans[-1].words.split()))
    for span in spans:
        inside: list[str | Box] = []
        taken = [items.pop(at) for at in range(span.start, span.stop) if at in items]
        for are_words, group in groupby(taken, lambda item: isinstance(item, str)):
            own = list(group)
            inside += [text_of(map(str, own))] if are_words else own
        items[span.start] = box = Box(inside, run.sub_form(span))
    return box
