"""SOURCE, the argument that the commands share: a benchmark, a file of pairs or a prepared folder."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_compgen.aligners import ALIGNERS, CLASSES, DEFAULT_ALIGNER, analyse
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.corpus.holdout import hold_out
from fairseq_compgen.corpus.pairs import Splits, fingerprint
from fairseq_compgen.corpus.prepared import SPANS, Prepared, by_fairseq_name
from fairseq_compgen.corpus.readers import read_pairs
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.analysis import Analysis


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=f"a file of training pairs, a prepared folder, or one of {', '.join(BENCHMARKS)}",
    )
    parser.add_argument("--from", dest="root", type=Path, metavar="ROOT", help="read a benchmark here; do not download")
    parser.add_argument("--dev", type=Path, metavar="FILE", help="dev pairs, when SOURCE is a file")
    parser.add_argument("--test", type=Path, metavar="FILE", help="test pairs, when SOURCE is a file")
    parser.add_argument("--aligner", choices=ALIGNERS, help=f"default: the benchmark's own, else {DEFAULT_ALIGNER}")
    parser.add_argument(
        "--classes",
        choices=CLASSES,
        help="which spans are exchangeable: by the slots that take them, or by first and last word as in the paper"
        " (default: slots, but words for simple-align)",
    )


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {2**31 - 1}, not {text!r}")
        return int(text)

    return whole_number


@dataclass(frozen=True)
class Source:
    name: str
    splits: Splits
    aligner: str
    classes: str
    stored: Analysis | None = None

    @classmethod
    def read(cls, args: argparse.Namespace) -> Source:
        path, benchmark = Path(args.source), BENCHMARKS.get(args.source)
        if (benchmark or path.is_dir()) and (args.dev or args.test):
            raise CompgenError(f"--dev and --test go with a file of pairs; {args.source} has its own splits")
        stored = None
        if benchmark:
            name, splits, aligner = args.source, benchmark.read(args.root), benchmark.aligner
        elif prepared := Prepared.find(path):
            stored = Analysis.load(path / SPANS)
            name, splits, aligner = prepared.name, prepared.splits(), stored.aligner
        elif path.is_dir():
            raise CompgenError(f"{path} is a folder, but not one that compgen prepare made")
        elif not path.exists():
            raise CompgenError(f"{path}: no such file, and not a benchmark ({', '.join(BENCHMARKS)})")
        else:
            splits = Splits(*(read_pairs(file) if file else [] for file in (path, args.dev, args.test)))
            name, aligner = path.name, DEFAULT_ALIGNER
        aligner = args.aligner or aligner
        if stored and aligner == stored.aligner and args.classes in (None, stored.classes.name):
            return cls(name, splits, aligner, stored.classes.name, stored)
        return cls(name, splits, aligner, args.classes or ALIGNERS[aligner].CLASSES)

    def with_dev(self) -> Source:
        if self.splits.dev:
            return self
        train, dev = hold_out(self.splits.train)
        return replace(self, splits=Splits(train, dev, self.splits.test))

    @functools.cached_property
    def analysis(self) -> Analysis:
        return self.stored or analyse(self.splits.train, self.aligner, self.classes)

    @property
    def fingerprints(self) -> dict[str, str]:
        return {split: fingerprint(pairs) for split, pairs in by_fairseq_name(self.splits).items()}
