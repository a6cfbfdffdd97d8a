"""The only code that knows a data set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from fairseq_compgen.aligners import Aligner, LearnClasses
from fairseq_compgen.benchmarks import (
    cogs,
    cogs_forms,
    cogs_trees,
    cwq,
    cwq_splits,
    geoquery,
    geoquery_forms,
    geoquery_trees,
    scan,
)
from fairseq_compgen.corpus.files import damaged
from fairseq_compgen.corpus.forms import Form, Forms
from fairseq_compgen.corpus.notation import ModelNotation, Notation
from fairseq_compgen.corpus.pairs import Pair, Splits
from fairseq_compgen.corpus.prepared import MANIFEST, Prepared
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.spans.derivation import Node

GOLD = "gold"
"""The aligner that reads a benchmark's own annotation."""

HEURISTIC = "heuristic"
"""One that only guesses from it."""

OWN_ALIGNERS = (GOLD, HEURISTIC)


@dataclass(frozen=True)
class Gold:
    read: Callable[[Path | None], Aligner]
    classes: str
    own_classes: Mapping[str, LearnClasses] = field(default_factory=dict)
    derive: Callable[[Pair], Node] | None = None
    """Where any pair shows its derivation, this spares parsing a generated one."""
    name: str = GOLD


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[Path | None], Splits]
    """Reads from a root folder, or from the cache."""
    gold: Gold | None = None
    forms: Sequence[type[Form]] = (Form,)
    """The forms that a model can be given, the default first."""
    tree_form: type[Form] = Form
    sampler: str = "balanced"
    fragment: int | None = None
    """The most words of a GECA fragment, where its author departs from the usual."""


BENCHMARKS = {
    **{f"scan/{split}": Benchmark(partial(scan.read_text_split, split), fragment=2) for split in scan.TEXT_SPLITS},
    **{f"scan/{split}": Benchmark(partial(scan.read_mcd_split, split), fragment=2) for split in scan.MCD_SPLITS},
    "cogs": Benchmark(
        cogs.read,
        Gold(
            lambda root: cogs_trees,
            cogs_trees.CLASSES,
            {cogs_trees.CLASSES: cogs_trees.learn_frame_classes},
            cogs_trees.derive,
        ),
        forms=(cogs_forms.Bracketed, cogs_forms.Official),
        tree_form=cogs_forms.Bracketed,
    ),
    **{
        f"geoquery/{split}": Benchmark(
            partial(geoquery.read, split),
            Gold(partial(geoquery_trees.SpanTreeAligner.read, split), geoquery_trees.CLASSES),
            forms=(geoquery_forms.Compact, geoquery_forms.Official),
            tree_form=geoquery_forms.Official,
            sampler="uniform",
        )
        for split in geoquery.SUFFIXES
    },
    **{
        name: Benchmark(
            partial(cwq.read, rows),
            Gold(partial(cwq_splits.HeuristicAligner.read, rows), cwq_splits.CLASSES, name=HEURISTIC),
            forms=(cwq_splits.Tokens,),
            tree_form=cwq_splits.Tokens,
            sampler="uniform",
        )
        for name, rows in {"cwq": cwq.official, "cwq/resplit": cwq.resplit}.items()
    },
}


def learn_forms(name: str, train: Sequence[Pair], wanted: str | None) -> Forms:
    """For a benchmark, or for a user's pairs."""
    benchmark = BENCHMARKS.get(name)
    kinds = {kind.name: kind for kind in (benchmark.forms if benchmark else (Form,))}
    if wanted and wanted not in kinds:
        raise CompgenError(f"--form must be {' or '.join(kinds)} for {name}, not {wanted}")
    if not benchmark:
        notation = Notation.learn(train)
        return Forms(notation, ModelNotation.of(notation))
    trees, kind = benchmark.tree_form.learn(train), kinds[wanted or next(iter(kinds))]
    return Forms(trees, trees if kind is benchmark.tree_form else kind.learn(train))


def stored_forms(prepared: Prepared) -> Forms:
    benchmark = BENCHMARKS.get(prepared.name)
    kinds = {kind.name: kind for kind in (benchmark.forms if benchmark else (Notation, ModelNotation))}
    with damaged(prepared.folder / MANIFEST):
        return Forms(**{role: kinds[form["name"]](**form["learned"]) for role, form in prepared.forms.items()})
