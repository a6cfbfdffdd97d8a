"""Picks the examples that the report and `fairseq-compgen spans` show: wrong predictions, spans and substitutions."""

from __future__ import annotations

import difflib
import itertools
import math
import random
from collections import Counter
from typing import NamedTuple

import regex

from fairseq_compgen.checks import FAULTS, Checks
from fairseq_compgen.checks.tally import Tally
from fairseq_compgen.core.text import UNSPACED
from fairseq_compgen.report.runs import Run
from fairseq_compgen.report.user_text import Text, UserText
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.eligible import holes

Marked = list[tuple[str, bool]]
"""A text in pieces, and whether each is highlighted."""

MISTAKES = 30
SUBSTITUTIONS = 6

COUNTED = 5000
"""Examples that `most_used` counts, at most."""

_PIECE = regex.compile(rf"\s+|[\w--{UNSPACED}]+|\X", regex.V1)


class Mistake(NamedTuple):
    source: str
    reference: Marked
    prediction: Marked


class Substitution(NamedTuple):
    before: tuple[Marked, Marked]
    after: tuple[Marked, Marked]


class Rejections(NamedTuple):
    name: str
    fault: str
    seen: int
    rejected: int
    examples: list[Text]


def rejections(tally: Tally, text: UserText) -> list[Rejections]:
    """What each check that applies has rejected."""
    return [
        Rejections(name, FAULTS.get(name, ""), seen, tally.rejected[name], list(map(text.of, tally.examples[name])))
        for name, seen in tally.seen.items()
    ]


def mistakes(run: Run) -> list[Mistake]:
    """Returns an evenly spaced sample of the wrong rows, from the shortest source to the longest."""
    wrong = [row for row, right in zip(run.rows, run.right, strict=True) if not right]
    wrong.sort(key=lambda row: len(row.source))
    return [Mistake(row.source, *difference(*row[1:])) for row in wrong[:: math.ceil(len(wrong) / MISTAKES) or 1]]


def difference(one: str, other: str) -> tuple[Marked, Marked]:
    """Highlights the words and marks in which two texts differ."""
    old, new = _PIECE.findall(one), _PIECE.findall(other)
    edits = difflib.SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
    return (
        _merged([("".join(old[start:stop]), kind != "equal") for kind, start, stop, _, _ in edits]),
        _merged([("".join(new[start:stop]), kind != "equal") for kind, _, _, start, stop in edits]),
    )


def _merged(pieces: Marked) -> Marked:
    runs = itertools.groupby((piece for piece in pieces if piece[0]), lambda piece: piece[1])
    return [("".join(text for text, _ in run), is_marked) for is_marked, run in runs]


def most_used(bank: SpanBank, text: UserText, count: int) -> list[tuple[Text, int]]:
    """Returns the exchangeable spans that training has most often. Of many examples, a sample is counted and scaled."""
    step = len(bank.examples) // COUNTED + 1
    spans = (choice.site.span for tree in bank.examples[::step] for choice in bank.choices(tree))
    uses = Counter(span.filled(holes(len(span.open_slots))).pair for span in spans)
    return [(text.of(pair), step * times) for pair, times in uses.most_common(count)]


def substitutions(bank: SpanBank, text: UserText) -> list[Substitution]:
    """Returns a few random substitutions that make a new source and pass the quick checks, the same on every call."""
    rng, found, checks = random.Random(0), [], Checks(bank)
    for example in rng.choices(bank.examples, k=50 * SUBSTITUTIONS):
        if choices := bank.choices(example):
            site, pool = rng.choice(choices)
            new = bank.substituted(example, site, rng.choice(bank.pools[pool]))
            is_new = new and not bank.in_training(new.source) and bank.form.decode(new.pair)
            if new and is_new and checks.passes(new.pair, example.pair):
                sources, targets = map(difference, text.of(example.pair), text.of(new.pair))
                found.append(Substitution(*zip(sources, targets, strict=True)))
        if len(found) == SUBSTITUTIONS:
            break
    return found
