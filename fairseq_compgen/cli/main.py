"""Parses the command line, and runs one subcommand."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import logging
import signal
import sys
from importlib import import_module

from fairseq_compgen import __version__
from fairseq_compgen.errors import exit_on_error, explaining_os_errors

COMMANDS = {
    "prepare": "write a folder that fairseq takes as its data argument",
    "augment": "write new pairs, made by recombining spans of the training pairs",
    "spans": "show what was learned from the training pairs",
    "run": "prepare, train, decode and score",
    "predict": "print a run's target for each raw sentence",
    "suggest": "write the unlabelled sentences most worth labelling, with a run's guesses",
    "export": "write a run as a package that needs no torch",
    "serve": "answer chat-completion requests with a run or an export",
    "score": "print the scores of some predictions",
    "report": "write one HTML page about some runs",
    "convert-bart": "write a pre-trained BART as a fairseq checkpoint",
}
"""Each is a module of this package, with `add_arguments` and `main`."""

_HINTS = {
    "run": ". Flags for fairseq-train go after --",
    "predict": ". Sentences come from standard input or a file after --input, and targets go to standard output",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """Builds a parser with the flags of that command alone, so that no other command's modules are loaded."""
    name = "fairseq-compgen" if sys.argv[0].endswith("fairseq-compgen") else "compgen"
    parser = argparse.ArgumentParser(prog=name, description="Compositional data augmentation for fairseq.")
    parser.add_argument("--version", action="version", version=f"fairseq-compgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        flags = commands.add_parser(name, help=summary, allow_abbrev=False)
        if name == command:
            module = import_module(f"{__package__}.{name.replace('-', '_')}")
            module.add_arguments(flags)
            flags.description = module.__doc__
            flags.set_defaults(main=module.main)
    return parser


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    split = argv.index("--") if argv[:1] == ["run"] and "--" in argv else len(argv)
    parser = build_parser(argv[0] if argv else None)
    args, unknown = parser.parse_known_args(argv[:split])
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{_HINTS.get(args.command, '')}")
    args.fairseq_flags = tuple(argv[split + 1 :])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Before fairseq is imported, which would send its log to standard output.
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("fairseq_compgen").setLevel(logging.INFO)
    # Derivations are millions of small objects without cycles. The collector searches each once, while it is in the
    # processor's cache, and not again as it grows old or at the exit.
    gc.set_threshold(10_000, 1_000)
    atexit.register(gc.freeze)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that drafts are removed, and fairseq is stopped
    with exit_on_error():
        try:
            with explaining_os_errors():
                args.main(args)
        except BrokenPipeError:
            raise SystemExit(141) from None
        except KeyboardInterrupt:
            print("interrupted; the same command resumes" if args.command == "run" else "interrupted", file=sys.stderr)
            raise SystemExit(130) from None
