"""Write new pairs, made by recombining spans of the training pairs."""

from __future__ import annotations

import argparse
import itertools
import logging
from collections.abc import Iterator
from pathlib import Path

from fairseq_compgen.augment import BASELINES
from fairseq_compgen.augment.geca import MAX_FRAGMENT, swap_fragments
from fairseq_compgen.augment.new_pairs import in_notation
from fairseq_compgen.augment.origins import Steps, origin_lines
from fairseq_compgen.augment.spansub import substitute_spans
from fairseq_compgen.benchmarks import BENCHMARKS
from fairseq_compgen.cli.arguments import add_draw_arguments, add_source_arguments
from fairseq_compgen.cli.source import Source, refuse_inputs
from fairseq_compgen.corpus.files import write_lines
from fairseq_compgen.corpus.forms import encode_all
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.loops import SAMPLERS

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="F.tsv", help="for source<TAB>target rows")
    parser.add_argument("--origins", type=Path, metavar="F.jsonl", help="for where each row came from")
    parser.add_argument("--method", choices=["spansub", *BASELINES], default="spansub", help="default: %(default)s")
    add_draw_arguments(parser)


def main(args: argparse.Namespace) -> None:
    if args.origins and args.method != "spansub":
        raise CompgenError(f"--origins records swaps of spans, and goes with --method spansub, not {args.method}")
    source = Source.read(args)
    refuse_inputs(args, {"--out": args.out, "--origins": args.origins})
    if args.out.suffix.lower() in (".csv", ".json", ".jsonl"):
        raise CompgenError(f"--out {args.out}: the new pairs are tab-separated, so name the file .tsv")
    steps: Steps = {}
    pairs = new_pairs(source, args.method, args, steps if args.origins else None)
    if args.origins:
        pairs, again = itertools.tee(pairs)
        made = (pair for pair, _ in again)
        write_lines(args.origins, origin_lines(source.analysis.bank, steps, made, source.forms.trees))
    written = write_lines(args.out, (official for _, official in pairs))
    shortfall = "; the data gave no more" if written < args.count else ""
    logger.info("wrote %d new pairs to %s%s", written, args.out, shortfall)


def sampler_of(source: Source, args: argparse.Namespace) -> str:
    return args.sampler or (BENCHMARKS[source.name].sampler if source.benchmark else SAMPLERS[0])


def new_pairs(
    source: Source, method: str, args: argparse.Namespace, steps: Steps | None = None
) -> Iterator[tuple[Pair, Pair]]:
    """Each as it was made, and in the data's own notation. Raises if there are none."""
    if method == "geca":
        size = BENCHMARKS[source.name].fragment if source.benchmark else None
        bank = SpanBank.unaligned(encode_all(source.forms.trees, source.splits.train))
        made = swap_fragments(bank, args.count, args.seed, size or MAX_FRAGMENT)
    elif method in BASELINES:
        made = BASELINES[method](source.analysis.bank, args.count, args.seed)
    else:
        sampler = sampler_of(source, args)
        made = substitute_spans(source.analysis.bank, args.count, args.depth, args.seed, sampler, steps)
    pairs = in_notation(made, source.forms.trees)
    if method in BASELINES or (source.benchmark and source.forms.model != source.forms.trees):
        # An exchange can make a target that the model's form cannot write.
        pairs = (both for both in pairs if source.forms.model.encode(both[1]))
    first = next(pairs, None)
    if first is None:
        raise NothingToSubstituteError(f"nothing to substitute: {method} makes no new pair from {source.name}")
    return itertools.chain([first], pairs)
