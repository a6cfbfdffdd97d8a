"""Answer OpenAI's chat-completion requests with a run or an export."""

from __future__ import annotations

import argparse
from pathlib import Path

from fairseq_compgen.pipeline.predict import load_parser
from fairseq_compgen.service.command import add_service_arguments, serve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN_OR_EXPORT", help="a finished run, or a folder from export")
    add_service_arguments(parser)


def main(args: argparse.Namespace) -> None:
    serve(lambda: load_parser(args.folder), args.folder.resolve().name, args, "fairseq-compgen")
