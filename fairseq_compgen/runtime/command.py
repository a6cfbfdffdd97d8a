"""The command of an installed export, `python -m NAME`."""

from __future__ import annotations

import argparse
import io
import sys
from collections.abc import Callable
from typing import cast

from fairseq_compgen.errors import exit_on_error, explaining_os_errors
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE, Parser, check_options, moment
from fairseq_compgen.runtime.stream import arriving, print_answers


@exit_on_error()
def main(load: Callable[[], Parser], name: str) -> None:
    about = "Read a sentence a line from standard input, and print a line of JSON for each."
    flags = argparse.ArgumentParser(f"python -m {name}", description=about, allow_abbrev=False)
    add = flags.add_argument
    add("--n-best", type=int, default=1, metavar="K", help="the target and K - 1 alternatives")
    add("--min-confidence", type=float, default=MIN_CONFIDENCE, metavar="P", help="to be sure (default: %(default)s)")
    add("--now", metavar="ISO_DATETIME", help="what `tomorrow` is counted from (default: the clock)")
    args = flags.parse_args()
    check_options(args.n_best, args.min_confidence)
    now = None if args.now is None else moment(args.now)
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    lines = arriving(cast(io.BufferedIOBase, sys.stdin.buffer), "standard input")
    try:
        with explaining_os_errors():
            errors = print_answers(load(), lines, False, now, args.n_best, args.min_confidence)
    except BrokenPipeError:
        raise SystemExit(141) from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
    if errors:
        raise SystemExit(1)
