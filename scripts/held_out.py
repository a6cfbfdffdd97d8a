"""Prepares a folder whose test set stands in for a benchmark's, to choose a recipe on. It holds no test pair.

Usage: .venv/bin/python scripts/held_out.py BENCHMARK --out DIR [--fold N] [flags of prepare]
Then:  fairseq-compgen run DIR --out RUN

cogs: deep pairs made from the dev set. geoquery/query: one of three folds of the training set's templates.
shaw/tmcd: training rows with a pairing of functions that the rest lack. Any other: a random quarter of them.
"""

import argparse
import logging
import random
import re
from collections import Counter
from dataclasses import replace
from itertools import pairwise

from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.cli import prepare
from fairseq_compgen.cli.arguments import data_of, filled
from fairseq_compgen.core.pairs import Pair, Splits
from fairseq_compgen.pipeline.prepare import plan_subwords, write_prepared
from fairseq_compgen.pipeline.settings import Pieces
from fairseq_compgen.pipeline.source import Source, read_source
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.loops import Loops

FOLDS = 3
DEEP_PAIRS = 2000
MOST_HELD, MOST_USES = 160, 14
"""A fold of pairings has at most so many rows, and holds out no pairing that has more uses than this."""
WATCHED = 12
"""Without a dev set, so many training rows stand for one, since the encoder's recipe chooses nothing by it."""


def deep_pairs(source: Source) -> Splits:
    """By case: in steps of 15 words."""
    dev = replace(source, splits=replace(source.splits, train=source.splits.dev))
    analysis: Analysis = dev.analysis
    loops, rng = Loops(analysis.bank), random.Random(0)
    made = (loops.reshaped(rng.choice(analysis.derivations), rng) for _ in range(DEEP_PAIRS))
    test = list(filter(None, (source.forms.trees.decode(pair) for pair in made if pair)))
    cases: dict[str, list[int]] = {}
    for row, pair in sorted(enumerate(test), key=lambda item: len(item[1].source)):
        cases.setdefault(f"from {len(pair.source) // 15 * 15} words", []).append(row)
    return replace(source.splits, test=test, cases=cases)


def template(pair: Pair) -> str:
    return re.sub("'[^']*'", "_", " ".join(pair.target))


def held_out_templates(source: Source, fold: int) -> Splits:
    """Only rows that the question split also trains on are scored, so that one recipe can serve both splits."""
    train, other = source.splits.train, BENCHMARKS["geoquery/question"].read(source.root)
    templates = sorted({template(pair) for pair in train})
    random.Random(0).shuffle(templates)
    held = set(templates[fold::FOLDS])
    scored = {*other.train, *other.dev}
    test = [pair for pair in train if template(pair) in held and pair in scored]
    return Splits([pair for pair in train if template(pair) not in held], source.splits.dev, test)


def held_out_pairings(train: list[Pair], fold: int) -> set[int]:
    """The rows of random pairings of a function and its first argument. Every function keeps a training row."""
    functions = [re.findall(r"\w+(?=\()", " ".join(pair.target)) for pair in train]
    pairings = [set(pairwise(own)) for own in functions]
    uses = Counter(pairing for own in pairings for pairing in own)
    rare = sorted(pairing for pairing, count in uses.items() if count <= MOST_USES)
    random.Random(fold + 1).shuffle(rare)
    held: set[int] = set()
    for pairing in rare:
        more = held | {row for row, own in enumerate(pairings) if pairing in own}
        left = {function for row, own in enumerate(functions) if row not in more for function in own}
        if len(more) <= MOST_HELD and all(left.issuperset(functions[row]) for row in more):
            held = more
    return held


def stand_in(source: Source, fold: int) -> Source:
    if source.name == "cogs":
        return replace(source, splits=deep_pairs(source))
    if source.name == "geoquery/query":
        return replace(source, splits=held_out_templates(source, fold))
    train = source.splits.train
    at_random = set(random.Random(fold).sample(range(len(train)), len(train) // 4))
    held = held_out_pairings(train, fold) if source.name == "shaw/tmcd" else at_random
    dev = BENCHMARKS[source.name].read(source.root).dev
    source = source.without([train[row] for row in sorted(held)])
    rest = source.splits.train
    return replace(source, splits=Splits(rest, dev or rest[:WATCHED], source.splits.dev))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    prepare.add_arguments(parser)
    parser.add_argument("--fold", type=int, choices=range(FOLDS), default=0)
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")  # before fairseq does
    source = stand_in(read_source(data_of(args)), args.fold)
    subwords = plan_subwords(filled(Pieces, args), data_of(args))
    write_prepared(replace(source, subwords=subwords), args.out)


if __name__ == "__main__":
    main()
