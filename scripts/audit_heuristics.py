"""Turns off each heuristic for programs and flat targets, and prints what changes on each data set.

Usage: .venv/bin/python scripts/audit_heuristics.py ROOT [--data PREFIX ...] [--only HEURISTIC ...]

No model is trained and no test file is read. The measures, in per cent, are:
  rebuilt    of dev pairs, or else of held-out training pairs, those that the rules and classes can derive
  right      of SpanSub's pairs, those in the language, where a program can tell
  attested   of SpanSub's pairs, those in whose tree each parent and child, and each two neighbours, occur in training
  lone       of the words that training has only as a whole source, those that can be put in a longer one
  precision, recall    of spans, against GEO-Aligned's word alignments
"""

import argparse
import contextlib
import functools
import logging
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from audit_spans import agreement, read_links

from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.benchmarks.scan import grammar
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.domains import induced, learn_classes
from fairseq_compgen.domains.programs import projection, statistics, triggers
from fairseq_compgen.errors import NothingToSubstituteError
from fairseq_compgen.formats.readers import read_pairs
from fairseq_compgen.notations import calls_or_flat
from fairseq_compgen.notations.forms import encode_all
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.spans import context_classes, slot_classes
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.classes import Classes

REPOSITORY = Path(__file__).parents[1]
sys.path.append(str(REPOSITORY / "tests"))

ROWS, HELD_OUT, NEW_PAIRS = 1000, 300, 2000

GEO_ALIGNED = "geo-aligned/data/EN.csv"
FILES = {
    "robot": "../inputs/grammars/robot.train.tsv",
    "atis/funql": "atis/atis_funql_train.tsv",
    "atis/lambda": "atis/atis_lambda_train.tsv",
}


def nothing(*_: object) -> frozenset:
    return frozenset()


HEURISTICS: dict[str, contextlib.AbstractContextManager[object]] = {
    "numbered symbols": patch.object(triggers, "MAX_VARIANTS", 0),
    "implied symbols": patch.object(projection, "find_implied", nothing),
    "unordered lists": patch.object(statistics, "_unordered_lists", nothing),
    "unary rules": patch.object(projection, "_merge_unary_rules", nothing),
    "heads of calls": patch.object(context_classes, "_heads_of_calls", nothing),
    "lone names": patch.object(context_classes, "classes_of_lone_names", nothing),
    "optional operators": patch.object(slot_classes, "_optional_operators", nothing),
    "lone words": patch.object(slot_classes, "_lone_words", nothing),
}
OF_ALIGNER = list(HEURISTICS)[:4]
OF_FLAT_GRAMMARS = list(HEURISTICS)[6:]


class DataSet(NamedTuple):
    name: str
    train: list[Pair]
    judge: Callable[[Pair], bool] | None = None
    dev: Sequence[Pair] = ()


def data_sets(root: Path) -> Iterator[DataSet]:
    import languages
    import mail

    in_scan = set(grammar.language()).__contains__
    for name in (name for name in BENCHMARKS if name.startswith("scan/")):
        splits = BENCHMARKS[name].read(root)
        yield DataSet(name, splits.train, in_scan, splits.dev)
    for phrase in ("ni mek", "bis zup"):
        train, dev = languages.split_off(languages.kitchen(), phrase, 150)
        yield DataSet(f"kitchen/{phrase}", train, set(languages.kitchen()).__contains__, dev)
    for notation in mail.NOTATIONS:

        def judge(pair: Pair, notation: object = notation) -> bool:
            return bool(mail.is_right(*map(" ".join, pair), notation))

        yield DataSet(f"mail/{notation.__name__}", mail.mail(400, notation), judge)
    yield DataSet("mail.csv", read_pairs(REPOSITORY / "examples/mail.csv"))
    for name in ("geoquery/query", "geoquery/question", "cogs"):
        yield DataSet(name, BENCHMARKS[name].read(root).train)
    yield DataSet("geo-aligned", list(read_links(root / GEO_ALIGNED)))
    yield from (DataSet(name, read_pairs(root / path)) for name, path in FILES.items() if (root / path).exists())
    yield DataSet("cwq", BENCHMARKS["cwq/resplit"].read(root).train[:300])


def edges(target: Words, notation: Notation) -> Iterator[tuple[str, ...]]:
    top = notation.parse(target)
    for term in top.walk() if top else ():
        heads = [target[part.head] for part in term.parts]
        yield from ((target[term.head], "over", head) for head in heads)
        yield from pairwise(heads)


def audit(root: Path, data: DataSet, wanted: list[str]) -> None:
    name, pairs, judge = data.name, list(dict.fromkeys(data.train)), data.judge
    longer = [pair for pair in pairs if len(pair.source) > 1]
    random.Random(0).shuffle(longer)
    cut = 0 if name == "geo-aligned" or data.dev else min(HELD_OUT, len(longer) // 4)
    train = [pair for pair in pairs if len(pair.source) == 1] + longer[cut:][:ROWS]
    notation = calls_or_flat(train)
    form = notation.forms(train).trees
    dev = data.dev[:: len(data.dev) // HELD_OUT + 1] or longer[:cut]
    train, held_out = (list(dict.fromkeys(encode_all(form, rows))) for rows in (train, dev))
    known = {edge for pair in encode_all(form, pairs[:5000]) for edge in edges(pair.target, notation)}
    inside = {word for pair in train if len(pair.source) > 1 for word in pair.source}
    lone = {pair.source[0] for pair in train} - inside

    def measures(trees: list, classes: Classes) -> dict[str, float]:
        if name == "geo-aligned":
            return dict(zip(("precision", "recall"), agreement(trees, gold), strict=True))
        bank, new = SpanBank(trees, classes), []
        found = {"rebuilt": sum(bank.derive(pair).explained for pair in held_out) / len(held_out)}
        with contextlib.suppress(NothingToSubstituteError):
            new = substitute_spans(bank, NEW_PAIRS, depth=2, seed=1)
        if judge and new:
            found["right"] = sum(judge(form.decode(pair) or pair) for pair in new) / len(new)
        elif new and notation.nested:
            found["attested"] = sum(known.issuperset(edges(pair.target, notation)) for pair in new) / len(new)
        if lone:
            found["lone"] = len(lone & {span.words[0] for span in bank.spans}) / len(lone)
        return found

    gold = read_links(root / GEO_ALIGNED) if name == "geo-aligned" else {}
    align = functools.partial(induced.align, train, notation)
    trees = align()
    usual = trees, learn_classes("auto", trees, notation, Guide())
    with_all = functools.cache(lambda: measures(*usual))
    is_flat = not any(tree.rule.types for tree in trees)
    for heuristic in (heuristic for heuristic in wanted if (heuristic in OF_FLAT_GRAMMARS) == is_flat):
        with HEURISTICS[heuristic]:
            other_trees = align() if heuristic in OF_ALIGNER else trees
            other = other_trees, learn_classes("auto", other_trees, notation, Guide())
        effect = "no change"
        if other != usual:
            without = measures(*other)
            effect = ", ".join(
                f"{key} {100 * with_all()[key]:.1f} / {100 * without.get(key, 0):.1f}" for key in with_all()
            )
        print(f"| {name} | {heuristic} | {effect} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("root", type=Path)
    parser.add_argument("--data", nargs="+", default=[""])
    parser.add_argument("--only", nargs="+", choices=HEURISTICS, default=list(HEURISTICS))
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    print("| Data | Heuristic | With / without |\n|---|---|---|")
    for data in data_sets(args.root):
        if data.name.startswith(tuple(args.data)):
            audit(args.root, data, args.only)


if __name__ == "__main__":
    main()
