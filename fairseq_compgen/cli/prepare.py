"""Write a folder that fairseq takes as its data argument."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import add_source_arguments, add_subword_arguments, data_of, filled
from fairseq_compgen.pipeline.prepare import prepare
from fairseq_compgen.pipeline.settings import Pieces


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    add_subword_arguments(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")


def main(args: argparse.Namespace) -> None:
    prepare(data_of(args), filled(Pieces, args), args.out)
