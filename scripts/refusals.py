"""Prints how often a run or an export is sure: of the rows that it should answer, and of sentences that it should not.

Usage: .venv/bin/python scripts/refusals.py RUN [--rows FILE] [--refuse FILE ...] [--min-confidence P] [--show]
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

from fairseq_compgen import load
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import exit_on_error
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.formats.readers import read_pairs, read_sentences
from fairseq_compgen.notations import stored_notation
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.pipeline.predict import prepared_in
from fairseq_compgen.runtime.answer import Answer
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE


def line(what: str, found: Sequence[bool]) -> str:
    return f"  {what}: {sum(found)} of {len(found)} ({100 * sum(found) / max(len(found), 1):.1f}%)"


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("run", type=Path)
    flags.add_argument("--rows", type=Path, help="pairs that it should answer (default: the run's test rows)")
    flags.add_argument("--refuse", type=Path, nargs="*", default=[], help="sentences on which it should not act")
    flags.add_argument("--min-confidence", type=float, default=MIN_CONFIDENCE)
    flags.add_argument("--show", action="store_true", help="also print the answers that count against it")
    args = flags.parse_args()
    parser = load(args.run)

    def answers(sentences: Sequence[str]) -> list[Answer]:
        """`tomorrow` is counted from the training file's day, as for the run's own score."""
        return [parser.answer(one, parser.form, args.min_confidence) for one in parser.search(sentences, parser.form)]

    def show(found: Sequence[Answer], against: Sequence[bool]) -> None:
        for answer in (answer for answer, counts in zip(found, against, strict=True) if counts and args.show):
            print("   ", answer.as_json())

    rows = read_pairs(args.rows) if args.rows else prepared_in(args.run).pairs("test")
    found, notation = answers([" ".join(row.source) for row in rows]), stored_notation(Forms(parser.form), rows)
    right = [is_same(Row.of(row, one.target), notation) for row, one in zip(rows, found, strict=True)]
    both = [(one.sure, is_right) for one, is_right in zip(found, right, strict=True)]
    print(args.rows or "the test rows")
    print(line("right", right), line("sure", [one.sure for one in found]), sep="\n")
    print(line("sure and right", [sure and is_right for sure, is_right in both]))
    print(line("sure and wrong", [sure and not is_right for sure, is_right in both]))
    print(line("with unused words", [bool(one.unused) for one in found]))
    show(found, [sure != is_right for sure, is_right in both])
    for path in args.refuse:
        found = answers([one.text for one in read_sentences(path) if one.text.strip()])
        acts = [one.sure and not parser.form.is_reply(Pair.as_written(one.source, one.target)) for one in found]
        print(path, line("sure, and no plain reply", acts), sep="\n")
        show(found, acts)


if __name__ == "__main__":
    with exit_on_error():
        main()
