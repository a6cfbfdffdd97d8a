"""Show what was learned from the training pairs: coverage, checks, classes, spans, sample swaps and a tree."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import add_reader_arguments, add_source_arguments, data_of
from fairseq_compgen.pipeline.outputs import telling_of_replaced
from fairseq_compgen.pipeline.settings import Draws
from fairseq_compgen.pipeline.survey import survey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="F.txt", help="write the classes, to edit and pass to --classes")
    parser.add_argument("--tokens", type=Path, metavar="F.txt", help="write 'source ||| target' tokens for an aligner")
    add_reader_arguments(parser)


def main(args: argparse.Namespace) -> None:
    with telling_of_replaced(args.tokens):
        draws = Draws(read_back=args.read_back, encoder=args.encoder)
        print(*survey(data_of(args), draws, args.out, args.tokens), sep="\n")
