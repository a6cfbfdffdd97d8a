"""Print a run's target for each raw sentence, a line for a line. A target that may well be wrong is marked."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import cast

from fairseq_compgen.cli.arguments import add_layout_arguments, at_least, filled
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.sentences import Sentence
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.readers import read_sentences
from fairseq_compgen.pipeline.predict import load_parser
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE, check_options, moment
from fairseq_compgen.runtime.stream import arriving, print_answers

ROWS = 256
"""How many rows of a file are answered at a time. The model sorts them by length into smaller batches."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="a folder that fairseq-compgen run finished, or an export")
    add(
        "--input",
        type=Path,
        metavar="FILE",
        help="one sentence a line, or any file that run reads (default: standard input)",
    )
    add("--format", choices=["text", "jsonl"], default="text", help="jsonl adds a confidence (default: %(default)s)")
    add("--n-best", type=at_least(1), default=1, metavar="K", help="with jsonl: the target and K - 1 alternatives")
    add(
        "--min-confidence",
        type=float,
        default=MIN_CONFIDENCE,
        metavar="P",
        help="a target with a lower confidence is unsure; with 0, none is marked (default: %(default)s)",
    )
    add("--now", metavar="ISO_DATETIME", help="what `tomorrow` is counted from (default: the clock)")
    add_layout_arguments(parser)


def main(args: argparse.Namespace) -> None:
    if args.n_best > 1 and args.format == "text":
        raise CompgenError("--n-best goes with --format jsonl")
    check_options(args.n_best, args.min_confidence)
    now = None if args.now is None else moment(args.now)
    batches: Iterable[Sequence[Sentence]]
    if args.input:
        batches = _in_batches(read_sentences(args.input, filled(Layout, args)))
    else:
        batches = arriving(cast(io.BufferedIOBase, sys.stdin.buffer), "standard input")
    parser = load_parser(args.run)
    if not args.input and sys.stdin.isatty():
        print(f"Type a sentence a line. Ctrl-{'Z' if sys.platform == 'win32' else 'D'} ends.", file=sys.stderr)
    if print_answers(parser, batches, args.format == "text", now, args.n_best, args.min_confidence):
        raise SystemExit(1)


def _in_batches(sentences: Sequence[Sentence]) -> Iterator[list[Sentence]]:
    rows = iter(progress(sentences, "predicting"))
    while batch := list(islice(rows, ROWS)):
        yield batch
