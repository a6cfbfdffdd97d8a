"""Pick the unlabelled sentences most worth labelling, and write them with a run's guesses for you to correct."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import add_layout_arguments, at_least, filled
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.pipeline.suggest import suggest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a folder that fairseq-compgen run finished")
    add("--input", type=Path, required=True, metavar="FILE", help="one sentence a line, or any file that run reads")
    add("-n", dest="count", type=at_least(1), default=100, metavar="N", help="rows wanted (default: %(default)s)")
    add("--out", type=Path, metavar="FILE", help="a new file (default: standard output)")
    add("--like", type=Path, metavar="FILE", help="the training file, if it has moved; the rows take its format")
    add("--now", metavar="ISO_DATETIME", help="what `tomorrow` is counted from (default: the clock)")
    add_layout_arguments(parser)


def main(args: argparse.Namespace) -> None:
    suggest(args.run, args.input, filled(Layout, args), args.count, args.out, args.like, args.now)
