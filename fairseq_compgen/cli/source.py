"""SOURCE, the argument that the commands share: a benchmark, a file of pairs or a prepared folder."""

from __future__ import annotations

import argparse
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from fairseq_compgen.aligners import ALIGNERS, CLASSES, DEFAULT_ALIGNER
from fairseq_compgen.benchmarks import BENCHMARKS, GOLD, stored_forms
from fairseq_compgen.corpus.forms import Form, Forms, encode_all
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
    parser.add_argument(
        "--aligner",
        choices=[*ALIGNERS, GOLD],
        help=f"default: {GOLD} for a benchmark that has its own annotation, else {DEFAULT_ALIGNER}",
    )
    own_classes = (name for known in BENCHMARKS.values() if known.gold for name in known.gold.own_classes)
    parser.add_argument(
        "--classes",
        choices=[*CLASSES, *dict.fromkeys(own_classes)],
        help="how to learn which spans are exchangeable; words is the paper's rule (default: the aligner's own)",
    )
    parser.add_argument(
        "--form",
        choices=sorted({form.name for known in BENCHMARKS.values() for form in known.forms}),
        help="how the model writes a benchmark's targets; results are always official (default: the benchmark's own)",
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
    forms: Forms
    aligner: str
    classes: str
    root: Path | None = None
    stored: Analysis | None = None
    """What a prepared folder holds."""

    @classmethod
    def read(cls, args: argparse.Namespace) -> Source:
        name, splits, stored = _read_splits(args)
        benchmark = BENCHMARKS.get(name)
        gold = benchmark.gold if benchmark else None
        analysis = Analysis.load(stored.folder / SPANS) if stored else None
        aligner = args.aligner or (analysis.aligner if analysis else GOLD if gold else DEFAULT_ALIGNER)
        if aligner == GOLD and not gold:
            raise CompgenError(f"--aligner {GOLD} reads a benchmark's own annotation, and {name} has none")
        analysis = analysis if analysis and analysis.aligner == aligner else None
        usual = gold.classes if gold and aligner == GOLD else ALIGNERS[aligner].CLASSES
        classes = args.classes or (analysis.classes.name if analysis else usual)
        if classes not in CLASSES and not (gold and aligner == GOLD and classes in gold.own_classes):
            raise CompgenError(f"--classes {classes} does not apply to {name} with --aligner {aligner}")
        forms = _forms(name, splits, args.form, stored_forms(stored) if stored else None)
        return cls(name, splits, forms, aligner, classes, args.root, analysis)

    def with_dev(self) -> Source:
        if self.splits.dev:
            return self
        train, dev = hold_out(self.splits.train)
        return replace(self, splits=replace(self.splits, train=train, dev=dev))

    @functools.cached_property
    def analysis(self) -> Analysis:
        if self.stored and self.stored.classes.name == self.classes:
            return self.stored
        gold = BENCHMARKS[self.name].gold if self.aligner == GOLD else None
        if self.stored:
            derivations = self.stored.derivations
        else:
            aligner = gold.read(self.root) if gold else ALIGNERS[self.aligner]
            derivations = aligner.align(encode_all(self.forms.trees, list(dict.fromkeys(self.splits.train))))
        learners = {**CLASSES, **(gold.own_classes if gold else {})}
        return Analysis(self.aligner, derivations, learners[self.classes](derivations))

    @property
    def benchmark(self) -> str:
        """Its name, or nothing for a user's data."""
        return self.name if self.name in BENCHMARKS else ""

    @property
    def fingerprints(self) -> dict[str, str]:
        return {split: fingerprint(pairs) for split, pairs in by_fairseq_name(self.splits).items()}


def _read_splits(args: argparse.Namespace) -> tuple[str, Splits, Prepared | None]:
    path, benchmark = Path(args.source), BENCHMARKS.get(args.source)
    if (benchmark or path.is_dir()) and (args.dev or args.test):
        raise CompgenError(f"--dev and --test go with a file of pairs; {args.source} has its own splits")
    if benchmark:
        return args.source, benchmark.read(args.root), None
    if prepared := Prepared.find(path):
        return prepared.name, prepared.splits(), prepared
    if path.is_dir():
        raise CompgenError(f"{path} is a folder, but not one that compgen prepare made")
    if not path.exists():
        raise CompgenError(f"{path}: no such file, and not a benchmark ({', '.join(BENCHMARKS)})")
    train, dev, test = (read_pairs(file) if file else [] for file in (path, args.dev, args.test))
    return f"./{path.name}" if path.name in BENCHMARKS else path.name, Splits(train, dev, test), None


def _forms(name: str, splits: Splits, wanted: str | None, stored: Forms | None) -> Forms:
    if stored and wanted in (None, stored.model.name):
        return stored
    benchmark = BENCHMARKS.get(name)
    kinds = {kind.name: kind for kind in (benchmark.forms if benchmark else (Form,))}
    if wanted and wanted not in kinds:
        raise CompgenError(f"--form must be {' or '.join(kinds)} for {name}, not {wanted}")
    if not benchmark:
        return Forms()
    trees, kind = benchmark.tree_form.learn(splits.train), kinds[wanted or next(iter(kinds))]
    return Forms(trees, trees if kind is benchmark.tree_form else kind.learn(splits.train))
