"""`compgen`."""

from __future__ import annotations

import argparse
import gc
import io
import logging
import sys

from fairseq_compgen import __version__
from fairseq_compgen.cli import augment, convert_bart, predict, prepare, report, run, score, spans
from fairseq_compgen.errors import CompgenError, exit_on_error

COMMANDS = {
    "prepare": prepare,
    "augment": augment,
    "spans": spans,
    "run": run,
    "predict": predict,
    "score": score,
    "report": report,
    "convert-bart": convert_bart,
}

_HINTS = {"run": ". Flags for fairseq-train go after --", "predict": ". A file of sentences goes after --input"}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="compgen", description="Compositional data augmentation for fairseq.")
    parser.add_argument("--version", action="version", version=f"fairseq-compgen {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_arguments(
            commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    return parser


def main(argv: list[str] | None = None) -> None:
    argv = sys.argv[1:] if argv is None else argv
    split = argv.index("--") if argv[:1] == ["run"] and "--" in argv else len(argv)
    parser = build_parser()
    args, unknown = parser.parse_known_args(argv[:split])
    if unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}{_HINTS.get(args.command, '')}")
    args.fairseq_flags = argv[split + 1 :]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Before fairseq is imported, which would send its log to standard output.
    logging.basicConfig(format="%(message)s", stream=sys.stderr)
    logging.getLogger("fairseq_compgen").setLevel(logging.INFO)
    # Derivations are millions of small objects without cycles, which the collector would search again and again.
    gc.set_threshold(1_000_000)
    with exit_on_error():
        try:
            COMMANDS[args.command].main(args)
        except BrokenPipeError:
            raise SystemExit(141) from None
        except OSError as error:
            raise CompgenError(f"{error.filename}: {error.strerror}" if error.filename else str(error)) from None
        except KeyboardInterrupt:
            print("interrupted", file=sys.stderr)
            raise SystemExit(130) from None
