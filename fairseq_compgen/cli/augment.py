"""Write new pairs, made by recombining spans of the training pairs."""

from __future__ import annotations

import argparse
import logging
from pathlib import Path

from fairseq_compgen.augment.spansub import DEFAULT_COUNT, DEFAULT_DEPTH, substitute_spans
from fairseq_compgen.cli.source import Source, add_source_arguments, at_least
from fairseq_compgen.corpus.files import write_text
from fairseq_compgen.corpus.pairs import as_tsv
from fairseq_compgen.errors import CompgenError

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="F.tsv", help="for source<TAB>target rows")
    parser.add_argument("--method", choices=["spansub"], default="spansub")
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
    parser.add_argument("--seed", type=at_least(0), default=1, help="default: %(default)s")


def main(args: argparse.Namespace) -> None:
    source = Source.read(args)
    if args.out.resolve() in [Path(file).resolve() for file in (args.source, args.dev, args.test) if file]:
        raise CompgenError(f"--out {args.out} is one of the input files, which would be lost")
    pairs = substitute_spans(source.analysis.bank, args.count, args.depth, args.seed)
    write_text(args.out, as_tsv(pairs))
    shortfall = f"; the data gave no more at depth {args.depth}" if len(pairs) < args.count else ""
    logger.info("wrote %d new pairs to %s%s", len(pairs), args.out, shortfall)
