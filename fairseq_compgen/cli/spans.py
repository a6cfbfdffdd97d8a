"""Show what was learned from the training pairs: coverage, classes, spans, sample swaps and a tree."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import add_source_arguments, data_of
from fairseq_compgen.pipeline.outputs import telling_of_replaced
from fairseq_compgen.pipeline.survey import survey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument("--out", type=Path, metavar="F.txt", help="write the classes, to edit and pass to --classes")
    parser.add_argument("--tokens", type=Path, metavar="F.txt", help="write 'source ||| target' tokens for an aligner")


def main(args: argparse.Namespace) -> None:
    with telling_of_replaced(args.tokens):
        print(*survey(data_of(args), args.out, args.tokens), sep="\n")
