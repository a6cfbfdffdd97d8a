"""Print a run's target for each raw sentence, a line for a line."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

from fairseq_compgen.data.files import decoded_lines, read_lines
from fairseq_compgen.pipeline.predict import check_sentence, load_predictor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="RUN", help="a folder that compgen run finished")
    parser.add_argument("--input", type=Path, metavar="FILE", help="one sentence a line (default: standard input)")


def main(args: argparse.Namespace) -> None:
    name = str(args.input or "standard input")
    if not args.input and sys.stdin.isatty():
        predictor = load_predictor(args.run)
        print("Type a sentence a line. Ctrl-D ends.", file=sys.stderr)
        for line in sys.stdin:
            print(*predictor([check_sentence(line, name)]), flush=True)
        return
    lines = read_lines(args.input) if args.input else decoded_lines(sys.stdin.buffer.read(), name)
    sentences = [check_sentence(line, f"{name}, line {number}") for number, line in enumerate(lines, 1)]
    for target in load_predictor(args.run)(sentences):
        print(target)
