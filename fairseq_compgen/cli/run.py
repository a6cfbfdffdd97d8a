"""Prepare, train, decode and score. Run again, it resumes. Flags after -- go to fairseq-train."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.cli.arguments import (
    add_draw_arguments,
    add_source_arguments,
    add_subword_arguments,
    data_of,
    filled,
)
from fairseq_compgen.pipeline.recipes import MODELS
from fairseq_compgen.pipeline.run import run
from fairseq_compgen.pipeline.settings import AUTO_MODEL, METHODS, SIZES, Draws, Pieces, Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_source_arguments(parser)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new folder, or that of a run to resume"
    )
    default = "default: %(default)s"
    parser.add_argument(
        "--model",
        choices=[AUTO_MODEL, *MODELS],
        default=AUTO_MODEL,
        help="default: auto, which is encoder for real sentences,"
        " and lstm for a command language or a paper's benchmark",
    )
    parser.add_argument(
        "--method",
        choices=METHODS,
        help="default: spansub+rands2; spansub for bart, none for LASP, and as published the paper's",
    )
    parser.add_argument("--size", choices=SIZES, default="small", help=default)
    parser.add_argument(
        "--as-published",
        action="store_true",
        help="the paper's own method on its benchmarks, without our additions; --size paper also takes its models",
    )
    parser.add_argument(
        "--compare", action="store_true", help="also train without augmentation, in DIR/none, and say which is better"
    )
    parser.add_argument(
        "--refit",
        action=argparse.BooleanOptionalAction,
        help="predict's model trains on every row of SOURCE. --refit adds the rows of --dev and --test;"
        " --no-refit trains once, without the rows that are held out",
    )
    add_draw_arguments(parser)
    add_subword_arguments(parser)


def main(args: argparse.Namespace) -> None:
    parts = {
        "data": data_of(args),
        "draws": filled(Draws, args),
        "pieces": filled(Pieces, args),
    }
    for line in run(filled(Run, args, method=args.method or "", **parts)):
        print(line, flush=True)
