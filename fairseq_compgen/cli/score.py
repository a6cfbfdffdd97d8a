"""Print the exact match of a fairseq-generate output or a predictions file."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import add_layout_arguments, filled
from fairseq_compgen.data.columns import Layout
from fairseq_compgen.data.readers import read_pairs
from fairseq_compgen.evaluation.exact_match import Score
from fairseq_compgen.evaluation.predictions import read_predictions


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions",
        type=Path,
        metavar="FILE",
        help="fairseq-generate's output, or source<TAB>reference<TAB>prediction",
    )
    parser.add_argument(
        "--test",
        type=Path,
        metavar="FILE",
        help="take the references from these pairs; any without a prediction is wrong",
    )
    add_layout_arguments(parser)


def main(args: argparse.Namespace) -> None:
    rows = read_predictions(args.predictions, read_pairs(args.test, filled(Layout, args)) if args.test else None)
    print(Score.of((row.reference, row.prediction) for row in rows))
