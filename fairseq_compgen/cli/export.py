"""Write a run's parser as a package that pip installs, and that needs no torch. It covers the encoder and the LSTM."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.pipeline.export import DEFAULT_NAME, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a folder that fairseq-compgen run finished")
    add("--out", type=Path, required=True, metavar="DIR", help="a new folder, or an earlier export to replace")
    add("--name", default=DEFAULT_NAME, help="the name to import (default: %(default)s)")


def main(args: argparse.Namespace) -> None:
    print(*export(args.run, args.out, args.name), sep="\n")
