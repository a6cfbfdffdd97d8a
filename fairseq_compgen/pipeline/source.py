"""The first stage: reads SOURCE, and settles its splits, notation, forms, aligner and classes."""

from __future__ import annotations

import difflib
import functools
import hashlib
import logging
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import cast

from fairseq_compgen.benchmarks import BENCHMARKS, LISTED
from fairseq_compgen.benchmarks.benchmark import Benchmark, Gold
from fairseq_compgen.checks.closed import has_real_sentences
from fairseq_compgen.core.pairs import Pair, Splits, fingerprint
from fairseq_compgen.domains import CLASSES, DEFAULT_ALIGNER, Aligner, find_aligner, learn_classes
from fairseq_compgen.domains.given_values import WITH_VALUES, warn_of_unsaid, with_values
from fairseq_compgen.domains.supplied import Alignments
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.holdout import DEV_SHARE, hold_out, hold_out_test, repeated
from fairseq_compgen.formats.corpus import Corpus
from fairseq_compgen.formats.readers import files_of, open_corpus, read_pairs
from fairseq_compgen.notations import AUTO, learn_notation, stored_notation
from fairseq_compgen.notations.forms import Form, Forms, encode_all
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.pipeline.notation import check_targets, choose_notation, guide_for
from fairseq_compgen.pipeline.settings import Data
from fairseq_compgen.spans.analysis import Analysis
from fairseq_compgen.spans.class_file import ClassFile
from fairseq_compgen.spans.classes import SlotClasses
from fairseq_compgen.stored.known import OWN_ALIGNERS
from fairseq_compgen.stored.prepared import SPANS, Prepared, by_fairseq_name
from fairseq_compgen.subwords.plan import Plan

logger = logging.getLogger(__name__)

WATCHED = 50
"""About so many of a refitted model's training rows serve as its dev set."""


@dataclass(frozen=True)
class Source:
    name: str
    splits: Splits
    notation: Notation
    forms: Forms
    aligner: str
    classes: str
    """The names of the aligner and the classes, as results and prepared folders record them."""
    root: Path | None = None
    stored: Analysis | None = None
    """The analysis that a prepared folder holds, if the same aligner made it."""
    alignments: Callable[[Form], Alignments] | None = None
    """Reads the links of --alignments for the tokens of a form."""
    class_file: ClassFile | None = None
    guide: Guide = field(default_factory=Guide)
    subwords: Plan = field(default_factory=Plan)
    held_out: tuple[str, ...] = ()
    """Of `dev` and `test`, those that come out of the training file, and not from a file of their own."""

    def with_dev(self, share: float = DEV_SHARE) -> Source:
        """Sets dev rows aside for good, if there are none."""
        if self.splits.dev:
            return self
        form = self.forms.trees if self.forms.trees.is_own else None
        return self.without(hold_out(self.splits.train, form, share)[1])

    def without(self, dev: list[Pair]) -> Source:
        """Makes these training rows the dev set. The notation and its schema are learned again without them."""
        held = set(dev)
        train = [pair for pair in self.splits.train if pair not in held]
        source = replace(self, splits=replace(self.splits, train=train, dev=dev))
        if self.stored or not dev:
            return source
        if self.benchmark:
            return replace(source, forms=self.benchmark.learn_forms(train, self.forms.model.name))
        notation = learn_notation(self.notation.title, train, self.guide)
        return replace(source, notation=notation, forms=notation.forms(train))

    def joined(self, names: Sequence[str]) -> Source:
        """Adds the rows of these splits to training. It is this very source if training has them all.

        Rows that a prepared folder held out join under its own notation and spans, since the files that those were
        learned with, such as a schema, are not at hand.
        """
        known = set(self.splits.train)
        added = dict.fromkeys(pair for name in names for pair in getattr(self.splits, name) if pair not in known)
        if not added:
            return self
        source = replace(self, splits=replace(self.splits, train=(rows := [*self.splits.train, *added])))
        if self.stored and set(names) <= set(self.held_out):
            return source
        guide = replace(self.guide, tools=getattr(self.notation, "tools", {}))
        notation = learn_notation(self.notation.title, rows, guide)
        return replace(source, notation=notation, forms=notation.forms(rows), stored=None, guide=guide)

    def watching_itself(self) -> Source:
        """Drops the dev and test rows. Some training rows become the dev set, which only shows that training works."""
        rows = self.splits.train
        return replace(self, splits=Splits(rows, rows[:: len(rows) // WATCHED + 1], []))

    def require_refittable(self) -> None:
        """Raises if --refit cannot add the dev and test rows."""
        if self.benchmark:
            raise CompgenError(f"--refit is for your own pairs; the test set of {self.name} is never trained on")
        is_given = self.aligner.startswith("alignments ") or self.classes not in CLASSES
        if self.stored and is_given and self.held_out != ("dev", "test"):
            raise CompgenError(
                "--refit takes the dev and test rows apart too, so it does not go with a folder that was prepared with"
                " --alignments, --values or a file of classes. Pass the files themselves"
            )

    @functools.cached_property
    def analysis(self) -> Analysis:
        if self.stored and self.stored.classes.name == self.classes:
            return self.stored
        if self.stored:
            derivations = self.stored.derivations
        else:
            gold, links = self.gold, self.alignments and self.alignments(self.forms.trees)
            links = links and replace(links, links=defaultdict(set, links.links))  # rows that --refit adds have none
            aligner: Aligner = links or (gold.read(self.root) if gold else find_aligner(self.aligner))
            derivations = aligner.align(list(dict.fromkeys(self.tokens)), self.notation)
        name, own = (
            self.usual_classes if self.class_file else self.base_classes,
            self.gold.own_classes if self.gold else {},
        )
        if self.stored and self.stored.classes.name == self.base_classes:
            classes = self.stored.classes
        else:
            classes = (
                own[name](derivations) if name in own else learn_classes(name, derivations, self.notation, self.guide)
            )
        if self.class_file:
            classes = self.class_file.applied(derivations, classes)
        if self.guide.values and not isinstance(classes, SlotClasses):
            raise CompgenError(f"--values needs classes of rules, and the classes {classes.name!r} are of words")
        if isinstance(classes, SlotClasses):
            if self.guide.values and domain_of(self.notation).makes_spans:
                warn_of_unsaid(self.guide.values, classes)
            elif self.guide.values:
                classes = with_values(classes, derivations, self.forms.trees, self.guide)
            classes = replace(classes, name=self.classes)
        return Analysis(self.aligner, derivations, classes, self.forms.trees)

    @functools.cached_property
    def has_real_sentences(self) -> bool:
        return has_real_sentences(self.tokens, self.forms.trees)

    @property
    def base_classes(self) -> str:
        return self.classes.partition(WITH_VALUES)[0]

    @functools.cached_property
    def tokens(self) -> list[Pair]:
        """The training pairs in the form of derivations."""
        return encode_all(self.forms.trees, self.splits.train)

    @property
    def usual_classes(self) -> str:
        if self.gold:
            return self.gold.classes
        return Alignments.CLASSES if self.aligner.startswith("alignments ") else find_aligner(self.aligner).CLASSES

    @property
    def benchmark(self) -> Benchmark | None:
        """The benchmark, if it has code of its own. One without is treated as a user's data."""
        return _with_own_code(self.name)

    @property
    def gold(self) -> Gold | None:
        """The benchmark's own aligner, if that is the one in use."""
        gold = self.benchmark.gold if self.benchmark else None
        return gold if gold and gold.name == self.aligner else None

    @property
    def fingerprints(self) -> dict[str, str]:
        return {split: fingerprint(pairs) for split, pairs in by_fairseq_name(self.splits).items()}


def is_users_file(data: Data) -> bool:
    """Whether SOURCE is a path, and neither a benchmark nor a prepared folder."""
    return isinstance(data.source, str) and data.source not in BENCHMARKS and not Prepared.find(Path(data.source))


def open_source(data: Data) -> Corpus | None:
    """Reads the user's training rows. Returns None for a benchmark, a prepared folder or bare pairs."""
    if not isinstance(data.source, str):
        return data.source if isinstance(data.source, Corpus) else None
    if not is_users_file(data):
        return None
    path = Path(data.source)
    if files_of(path, data.layout) == (path,) and not path.exists():
        near = difflib.get_close_matches(path.name, [file.name for file in path.parent.glob("*")], 1, 0.8)
        hint = f"; did you mean {path.with_name(near[0])}?" if near else f" ({LISTED})"
        raise CompgenError(f"{path}: no such file, and not a benchmark{hint}")
    return open_corpus(path, data.layout)


def read_source(data: Data, needs_test: bool = False, corpus: Corpus | None = None) -> Source:
    """`corpus` is what `open_source` returned, if the caller has it already."""
    corpus = corpus or open_source(data)
    name, whole, prepared = _read_splits(data, corpus)
    benchmark = _with_own_code(name)
    guide, kept = guide_for(data, corpus), prepared.read_forms() if prepared else None
    if benchmark and (data.notation != AUTO or data.schema or data.now):
        raise CompgenError(f"{name} has its own notation, so it takes no --notation, --schema or --now")
    notation = stored_notation(kept, whole.train) if kept or benchmark else None
    if notation is None or data.notation not in (AUTO, notation.title) or data.schema or data.now:
        title = notation.title if notation and data.notation == AUTO else choose_notation(data, whole.train)
        notation, kept = learn_notation(title, whole.train, guide), None
        check_targets(data, corpus, whole.train, notation, guide)

    splits, held_out = whole, prepared.held_out if prepared else () if whole.dev else ("dev",)
    if data.test:
        _warn_of_repeats(whole)
    if data.holdout or (needs_test and not (whole.test or prepared)):
        splits, held_out = _with_test(whole, data.holdout, notation, data.name), (*held_out, "test")
        notation = learn_notation(notation.title, splits.train, guide)

    known = [kind.name for kind in (benchmark.forms if benchmark else (Form,))]
    forms = kept
    if forms is None or data.form not in (None, forms.model.name):
        if data.form not in (None, *known):
            raise CompgenError(f"--form must be {' or '.join(known)} for {name}, not {data.form}")
        forms = benchmark.learn_forms(splits.train, data.form) if benchmark else notation.forms(splits.train)

    stored = Analysis.load(prepared.folder / SPANS, forms.trees) if prepared and kept else None
    alignments = functools.partial(Alignments.read, data.alignments, whole.train) if data.alignments else None
    usual = stored.aligner if stored else benchmark.gold.name if benchmark and benchmark.gold else DEFAULT_ALIGNER
    aligner = alignments(forms.trees).name if alignments else data.aligner or usual
    stored = stored if stored and stored.aligner == aligner else None
    source = Source(
        name, splits, notation, forms, aligner, "", data.root, stored, alignments, guide=guide, held_out=held_out
    )
    if aligner in OWN_ALIGNERS and not source.gold:
        raise CompgenError(f"--aligner {aligner} reads a benchmark's own annotation, and {name} has none for it")
    if not (stored or alignments or source.gold):
        find_aligner(aligner)  # raises if there is none of that name
    source = _with_classes(source, data.classes)
    digest = hashlib.sha256(repr(guide.values).encode()).hexdigest()[:12]
    return replace(source, classes=f"{source.base_classes}{WITH_VALUES}{digest}") if guide.values else source


def _with_own_code(name: str) -> Benchmark | None:
    benchmark = BENCHMARKS.get(name)
    return benchmark if benchmark and benchmark.recipe else None


def _with_classes(source: Source, wanted: str | None) -> Source:
    if wanted is None:
        return replace(source, classes=source.stored.classes.name if source.stored else source.usual_classes)
    if wanted in CLASSES or (source.gold and wanted in source.gold.own_classes):
        return replace(source, classes=wanted)
    if not Path(wanted).exists():
        raise CompgenError(f"classes must be one of {', '.join(CLASSES)}, and {wanted} is no file of classes either")
    class_file = ClassFile.read(Path(wanted))
    return replace(source, classes=class_file.name, class_file=class_file)


def _read_splits(data: Data, corpus: Corpus | None) -> tuple[str, Splits, Prepared | None]:
    if isinstance(data.source, str) and not corpus:
        for flag in ("dev", "test", "holdout", "alignments"):
            if getattr(data, flag):
                raise CompgenError(f"--{flag} goes with a file of pairs; {data.source} has its own splits")
        if data.source not in BENCHMARKS and (prepared := Prepared.find(Path(data.source))):
            return prepared.name, prepared.splits(), prepared
        return data.source, BENCHMARKS[data.source].read(data.root), None
    name = Path(data.name).absolute().name
    train = corpus.pairs if corpus else _pairs(cast("tuple[Pair, ...]", data.source), data)
    splits = Splits(train, _pairs(data.dev, data), _pairs(data.test, data))
    return f"./{name}" if name in BENCHMARKS else name, splits, None


def _pairs(given: Path | tuple[Pair, ...] | None, data: Data) -> list[Pair]:
    return read_pairs(given, data.layout) if isinstance(given, Path) else list(given or ())


def _warn_of_repeats(splits: Splits) -> None:
    if found := repeated(splits.test, splits.train):
        logger.warning(
            "warning: %d of %d test sentences are also in training, such as %r. They say nothing about new ones",
            *(len(found), len(splits.test), f"{' '.join(found[0].source):.80}"),
        )


def _with_test(splits: Splits, wanted: str | None, notation: Notation, name: str) -> Splits:
    """Holds out a test set: by default of new templates, or of random rows for slots and where templates are few."""
    usual = ["random"] if domain_of(notation).is_intent_with_values else ["templates", "random"]
    test: list[Pair] = []
    for kind in [wanted] if wanted else usual:
        train, test = hold_out_test(splits.train, kind, notation)
        if test:
            logger.info("--holdout %s keeps %d of %d rows to test on", kind, len(test), len(splits.train))
            return replace(splits, train=train, test=test)
        if kind != "random" and not wanted:
            logger.warning("warning: %s can spare no templates, so the test rows will be like the training rows", name)
    raise CompgenError(
        f"{name}: --holdout {kind} finds too few rows whose symbols training would still have;"
        f" pass {'' if kind == 'random' else '--holdout random or '}--test FILE"
    )
