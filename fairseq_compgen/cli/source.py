"""SOURCE, the argument that the commands share: a benchmark, a file of pairs or a prepared folder."""

from __future__ import annotations

import argparse
import functools
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from fairseq_compgen.aligners import CLASSES, DEFAULT_ALIGNER, Aligner, find_aligner
from fairseq_compgen.aligners.supplied import Alignments
from fairseq_compgen.benchmarks import BENCHMARKS, OWN_ALIGNERS, learn_forms, stored_forms
from fairseq_compgen.cli.arguments import layout_of
from fairseq_compgen.cli.run_folder import belongs_to_a_run
from fairseq_compgen.corpus.forms import Forms, encode_all
from fairseq_compgen.corpus.holdout import HOLDOUTS, hold_out, hold_out_test
from fairseq_compgen.corpus.pairs import Pair, Splits, fingerprint
from fairseq_compgen.corpus.prepared import SPANS, Prepared, by_fairseq_name
from fairseq_compgen.corpus.readers import files_of, read_pairs
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.class_file import ClassFile
from fairseq_compgen.subwords.plan import Plan

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Source:
    name: str
    splits: Splits
    forms: Forms
    aligner: str
    classes: str
    """The names of the two, as results and prepared folders record them."""
    root: Path | None = None
    stored: Analysis | None = None
    """What a prepared folder holds, if it is by the same aligner."""
    alignments: Alignments | None = None
    class_file: ClassFile | None = None
    subwords: Plan = field(default_factory=Plan)

    @classmethod
    def read(cls, args: argparse.Namespace, needs_test: bool = False) -> Source:
        name, whole, prepared = _read_splits(args)
        splits = whole
        if args.holdout or (needs_test and not (whole.test or prepared)):
            splits = _with_test(whole, args.holdout, args.source)
        forms = stored_forms(prepared) if prepared else None
        if forms is None or args.form not in (None, forms.model.name):
            forms = learn_forms(name, splits.train, args.form)

        gold = BENCHMARKS[name].gold if name in BENCHMARKS else None
        stored = Analysis.load(prepared.folder / SPANS) if prepared else None
        alignments = Alignments.read(args.alignments, whole.train, forms.trees) if args.alignments else None
        usual = stored.aligner if stored else gold.name if gold else DEFAULT_ALIGNER
        aligner = alignments.name if alignments else args.aligner or usual
        if aligner in OWN_ALIGNERS and not (gold and gold.name == aligner):
            raise CompgenError(f"--aligner {aligner} reads a benchmark's own annotation, and {name} has none for it")
        stored = stored if stored and stored.aligner == aligner else None
        if not (stored or alignments or aligner in OWN_ALIGNERS):
            find_aligner(aligner)

        source = cls(name, splits, forms, aligner, args.classes, args.root, stored, alignments)
        if args.classes is None:
            return replace(source, classes=stored.classes.name if stored else source._usual_classes)
        if args.classes in CLASSES or (gold and aligner == gold.name and args.classes in gold.own_classes):
            return source
        if not Path(args.classes).exists():
            raise CompgenError(f"--classes {args.classes} is no file, nor one of {', '.join(CLASSES)}")
        class_file = ClassFile.read(Path(args.classes))
        return replace(source, classes=class_file.name, class_file=class_file)

    def with_dev(self) -> Source:
        if self.splits.dev:
            return self
        train, dev = hold_out(self.splits.train)
        return replace(self, splits=replace(self.splits, train=train, dev=dev))

    @functools.cached_property
    def analysis(self) -> Analysis:
        if self.stored and self.stored.classes.name == self.classes:
            return self.stored
        gold = BENCHMARKS[self.name].gold if self.aligner in OWN_ALIGNERS else None
        if self.stored:
            derivations = self.stored.derivations
        else:
            aligner: Aligner = self.alignments or (gold.read(self.root) if gold else find_aligner(self.aligner))
            derivations = aligner.align(list(dict.fromkeys(encode_all(self.forms.trees, self.splits.train))))
        learners = {**CLASSES, **(gold.own_classes if gold else {})}
        classes = learners[self._usual_classes if self.class_file else self.classes](derivations)
        if self.class_file:
            classes = self.class_file.applied(derivations, classes)
        return Analysis(self.aligner, derivations, classes)

    @property
    def _usual_classes(self) -> str:
        if self.aligner in OWN_ALIGNERS and (gold := BENCHMARKS[self.name].gold):
            return gold.classes
        return Alignments.CLASSES if self.aligner.startswith("alignments ") else find_aligner(self.aligner).CLASSES

    @property
    def benchmark(self) -> str:
        """Its name, or nothing for a user's data."""
        return self.name if self.name in BENCHMARKS else ""

    @property
    def fingerprints(self) -> dict[str, str]:
        return {split: fingerprint(pairs) for split, pairs in by_fairseq_name(self.splits).items()}


def refuse_inputs(args: argparse.Namespace, outputs: dict[str, Path | None]) -> None:
    """Raises if a command would write over what it reads, or write two things to one file. `outputs` is by flag."""
    pairs = [Path(file) for file in (args.source, args.dev, args.test) if file]
    inputs = [file for path in pairs for file in files_of(path, layout_of(args))]
    inputs += [Path(file) for file in (args.alignments, args.classes) if file]
    taken = {file.resolve(): "one of the input files, which would be lost" for file in inputs if file.exists()}
    for flag, path in outputs.items():
        if path is None:
            continue
        if belongs_to_a_run(path):
            raise CompgenError(f"{flag} {path} belongs to a run, and is left as it is")
        prepared = Prepared.find(path.resolve().parent)
        taken.update(dict.fromkeys(prepared.files if prepared else (), "one of the input files of a prepared folder"))
        if path.resolve() in taken:
            raise CompgenError(f"{flag} {path} is {taken[path.resolve()]}")
        taken[path.resolve()] = f"also {flag}"


def _read_splits(args: argparse.Namespace) -> tuple[str, Splits, Prepared | None]:
    path, benchmark, layout = Path(args.source), BENCHMARKS.get(args.source), layout_of(args)
    for flag in ("dev", "test", "holdout", "alignments"):
        if (benchmark or path.is_dir()) and getattr(args, flag):
            raise CompgenError(f"--{flag} goes with a file of pairs; {args.source} has its own splits")
    if benchmark:
        return args.source, benchmark.read(args.root), None
    if prepared := Prepared.find(path):
        return prepared.name, prepared.splits(), prepared
    if path.is_dir():
        raise CompgenError(f"{path} is a folder, but not one that compgen prepare made")
    if files_of(path, layout) == (path,) and not path.exists():
        raise CompgenError(f"{path}: no such file, and not a benchmark ({', '.join(BENCHMARKS)})")
    train, dev, test = (read_pairs(file, layout) if file else [] for file in (path, args.dev, args.test))
    return f"./{path.name}" if path.name in BENCHMARKS else path.name, Splits(train, dev, test), None


def _with_test(splits: Splits, wanted: str | None, name: str) -> Splits:
    """Unless the user chose, it holds out templates, or random rows where there are too few of those."""
    test: list[Pair] = []
    for kind in [wanted] if wanted else [HOLDOUTS[0], "random"]:
        train, test = hold_out_test(splits.train, kind)
        if test:
            logger.info("--holdout %s keeps %d of %d rows to test on", kind, len(test), len(splits.train))
            return replace(splits, train=train, test=test)
        if kind != "random" and not wanted:
            logger.warning("warning: %s can spare no templates, so the test rows will be like the training rows", name)
    raise CompgenError(
        f"{name}: --holdout {kind} finds too few rows whose symbols training would still have;"
        f" pass {'' if kind == 'random' else '--holdout random or '}--test FILE"
    )
