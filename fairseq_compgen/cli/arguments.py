"""The flags that several commands share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

from fairseq_compgen.benchmarks import BENCHMARKS, LISTED
from fairseq_compgen.domains import ALIGNERS, CLASSES, DEFAULT_ALIGNER
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.holdout import HOLDOUTS
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.notations import AUTO, NOTATIONS
from fairseq_compgen.pipeline.settings import USUAL_COUNT, USUAL_DEPTH, Data, as_moment
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER
from fairseq_compgen.pretrained.folder import DEFAULT_BART
from fairseq_compgen.spans.loops import SAMPLERS
from fairseq_compgen.stored.known import OWN_ALIGNERS
from fairseq_compgen.subwords.codec import BPE_FILES
from fairseq_compgen.subwords.plan import DEFAULT_PIECES

Settings = TypeVar("Settings")


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        metavar="SOURCE",
        help=f"a file of training pairs, a Rasa folder, a prepared folder, or one of {LISTED}",
    )
    parser.add_argument("--from", dest="root", type=Path, metavar="ROOT", help="read a benchmark here; do not download")
    parser.add_argument("--dev", type=Path, metavar="FILE", help="dev pairs, when SOURCE is a file")
    test = parser.add_mutually_exclusive_group()
    test.add_argument("--test", type=Path, metavar="FILE", help="test pairs, when SOURCE is a file")
    test.add_argument(
        "--holdout",
        choices=HOLDOUTS,
        help="keep a fifth of the file to test on (run's default: random for slots, else templates)",
    )
    aligner = parser.add_mutually_exclusive_group()
    aligner.add_argument(
        "--aligner",
        metavar="NAME",
        help=f"{', '.join([*ALIGNERS, *OWN_ALIGNERS])} or your own MODULE:FUNCTION"
        f" (default: a benchmark's own if it has one, else {DEFAULT_ALIGNER})",
    )
    aligner.add_argument("--alignments", type=Path, metavar="FILE", help="Pharaoh links, a line for each row of SOURCE")
    own_classes = (name for known in BENCHMARKS.values() if known.gold for name in known.gold.own_classes)
    parser.add_argument(
        "--classes",
        metavar="NAME|FILE",
        help=f"which spans are exchangeable: {', '.join([*CLASSES, *dict.fromkeys(own_classes)])},"
        " or a file from fairseq-compgen spans --out (default: the aligner's own)",
    )
    parser.add_argument(
        "--form",
        choices=sorted({form.name for known in BENCHMARKS.values() for form in known.forms}),
        help="how the model writes a benchmark's targets; results are always official (default: the benchmark's own)",
    )
    parser.add_argument("--notation", choices=NOTATIONS, default=AUTO, help="how targets are written (default: auto)")
    parser.add_argument(
        "--schema", type=Path, metavar="FILE", help="a list of tools, a JSON Schema, a SQLite file or CREATE TABLE text"
    )
    parser.add_argument("--values", type=Path, metavar="FILE", help="more values: slot<TAB>value[<TAB>wording]")
    parser.add_argument(
        "--now",
        type=iso_datetime,
        metavar="ISO_DATETIME",
        help="what 'tomorrow' in the rows is counted from (default: the day that explains the rows, if one does)",
    )
    add_layout_arguments(parser)


def add_layout_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("where a file of pairs does not show its layout")
    for side in ("source", "target"):
        group.add_argument(f"--{side}-column", metavar="NAME|N", help=f"the {side}s' column or key; N counts from 1")
    group.add_argument("--header", action=argparse.BooleanOptionalAction, help="whether the first row is a header")
    for side in ("source", "target"):
        group.add_argument(f"--{side}-lang", metavar="END", help=f"parallel text: the {side}s are in FILE.END")


def filled(kind: type[Settings], args: argparse.Namespace, **others: Any) -> Settings:
    """Fills each field of the settings from the flag of the same name, or from `others`."""
    return kind(**{field.name: (vars(args) | others)[field.name] for field in fields(kind)})  # type: ignore[arg-type]


def data_of(args: argparse.Namespace) -> Data:
    return filled(Data, args, layout=filled(Layout, args))


def add_subword_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("subwords: what the model reads; spans and results stay in words")
    group.add_argument("--bpe", choices=list(BPE_FILES), help="sentencepiece is trained on the pairs; gpt2 is BART's")
    group.add_argument(
        "--pieces", type=at_least(1), metavar="N", help=f"the most for sentencepiece (default: {DEFAULT_PIECES})"
    )
    group.add_argument(
        "--bart",
        metavar="NAME|DIR",
        help=f"a folder from fairseq-compgen convert-bart, or anything that it takes (default: {DEFAULT_BART})",
    )
    group.add_argument("--tokenizer", choices=["moses"], help="applied before --bpe")
    group.add_argument("--moses-lang", metavar="CODE", help="default: en")


def add_draw_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-n",
        dest="count",
        type=at_least(1),
        default=USUAL_COUNT,
        metavar="N",
        help="distinct new pairs wanted; fewer if the data has no more"
        " (default: %(default)s; at most 10000 where they are read back)",
    )
    parser.add_argument(
        "--depth",
        type=at_least(1),
        default=USUAL_DEPTH,
        metavar="K",
        help="the most substitutions between a training pair and a new one (default: %(default)s)",
    )
    parser.add_argument(
        "--sampler",
        choices=SAMPLERS,
        help="balanced also nests recursive spans to every depth; uniform does not; paper is Algorithm 1 to the"
        " letter, with N draws in each round"
        " (default: the benchmark's own, else balanced)",
    )
    parser.add_argument("--seed", type=at_least(0), default=1, help="default: %(default)s")
    add_reader_arguments(parser)


def add_reader_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--no-read-back",
        dest="read_back",
        action="store_false",
        help="do not check real sentences with a trained model. It is quicker and needs no encoder, but more are wrong",
    )
    parser.add_argument(
        "--encoder",
        metavar="NAME_OR_FOLDER",
        help="the encoder that reads new pairs back, and that run's --model encoder starts from:"
        f" a Hugging Face name, or a folder of such a model"
        f" (default: {DEFAULT_ENCODER} for English, else a multilingual one)",
    )


def at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(f"must be a whole number from {least} to {2**31 - 1}, not {text!r}")
        return int(text)

    return whole_number


def iso_datetime(text: str) -> datetime:
    try:
        return as_moment(text)
    except CompgenError as error:
        raise argparse.ArgumentTypeError(str(error).removeprefix("now ")) from None
