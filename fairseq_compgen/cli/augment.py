"""Write new pairs, made by recombining spans of the training pairs."""

from __future__ import annotations

import argparse
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from fairseq_compgen.augment import BASELINES
from fairseq_compgen.augment.geca import MAX_FRAGMENT, swap_fragments
from fairseq_compgen.augment.spansub import DEFAULT_COUNT, DEFAULT_DEPTH, substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.cli.source import Source, add_source_arguments, at_least
from fairseq_compgen.corpus.files import write_lines
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.corpus.pairs import MAX_WORDS, Pair
from fairseq_compgen.corpus.prepared import Prepared
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.loops import SAMPLERS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="F.tsv", help="for source<TAB>target rows")
    parser.add_argument("--method", choices=["spansub", *BASELINES], default="spansub", help="default: %(default)s")
    add_draw_arguments(parser)


def add_draw_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n",
        dest="count",
        type=at_least(1),
        default=DEFAULT_COUNT,
        metavar="N",
        help="distinct new pairs wanted; fewer if the data has no more (default: %(default)s)",
    )
    parser.add_argument(
        "--depth",
        type=at_least(1),
        default=DEFAULT_DEPTH,
        metavar="K",
        help="the most substitutions between a training pair and a new one (default: %(default)s)",
    )
    parser.add_argument(
        "--sampler",
        choices=SAMPLERS,
        help="balanced also nests recursive spans to every depth; uniform is the paper's"
        " (default: the benchmark's own, else balanced)",
    )
    parser.add_argument("--seed", type=at_least(0), default=1, help="default: %(default)s")


def main(args: argparse.Namespace) -> None:
    source = Source.read(args)
    inputs = [Path(file) for file in (args.source, args.dev, args.test) if file]
    if prepared := Prepared.find(args.out.resolve().parent):
        inputs += prepared.files
    if args.out.resolve() in [file.resolve() for file in inputs]:
        raise CompgenError(f"--out {args.out} is one of the input files, which would be lost")
    written = write_lines(args.out, new_pairs(source, args.method, args))
    shortfall = "; the data gave no more" if written < args.count else ""
    logger.info("wrote %d new pairs to %s%s", written, args.out, shortfall)


def sampler_of(source: Source, args: argparse.Namespace) -> str:
    return args.sampler or (BENCHMARKS[source.name].sampler if source.benchmark else SAMPLERS[0])


def new_pairs(source: Source, method: str, args: argparse.Namespace) -> Iterator[Pair]:
    """In the data's own notation. Raises if there are none."""
    if method == "geca":
        size = BENCHMARKS[source.name].fragment if source.benchmark else None
        bank = SpanBank.unaligned(encode_all(source.forms.trees, source.splits.train))
        pairs = swap_fragments(bank, args.count, args.seed, size or MAX_FRAGMENT)
    elif method in BASELINES:
        pairs = BASELINES[method](source.analysis.bank, args.count, args.seed)
    else:
        pairs = substitute_spans(source.analysis.bank, args.count, args.depth, args.seed, sampler_of(source, args))
    official = (pair for pair in map(source.forms.trees.decode, pairs) if pair and len(pair.target) <= MAX_WORDS)
    if method in BASELINES:  # they can make a target that the model's form cannot write
        official = (pair for pair in official if source.forms.model.encode(pair))
    first = next(official, None)
    if first is None:
        raise NothingToSubstituteError(f"nothing to substitute: {method} makes no new pair from {source.name}")
    return itertools.chain([first], official)
