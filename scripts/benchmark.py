"""Measures speed and memory, and prints each figure beside its target as a Markdown table. Run nothing beside it.

Usage: .venv/bin/python scripts/benchmark.py [GROUP ...] [--from ROOT] [--baseline COMMIT]
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from speed.commands import ROOT, Code, Cost
from speed.export import Measured, measured
from speed.notations import rows_by_notation
from speed.tool_calls import tool_calls

from fairseq_compgen.core.files import write_lines
from fairseq_compgen.errors import exit_on_error
from fairseq_compgen.evaluation.predictions import Row
from fairseq_compgen.evaluation.result import read_result
from fairseq_compgen.evaluation.tree_match import is_same
from fairseq_compgen.pipeline.export import DEFAULT_NAME
from fairseq_compgen.pipeline.predict import prepared_in


class Figure(NamedTuple):
    work: str
    value: float
    target: float | None = None
    unit: str = "×"

    @property
    def shown(self) -> str:
        return f"{self.value:.{2 if self.value < 10 else 1 if self.value <= 100 else 0}f}{self.unit}"

    def row(self, baseline: Figure | None) -> str:
        value = f"**{self.shown}**" if self.target and self.value > self.target else self.shown
        target = f"{self.target:g}{self.unit}" if self.target else ""
        return f"| {self.work} | {baseline.shown if baseline else ''} | {value} | {target} |"


def steps(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    from speed.steps import spent_by_variant  # fairseq takes seconds to import

    for number, name in enumerate(args.data):
        code.cost("prepare", name, *_source(args), "--out", folder / str(number))
        spent = spent_by_variant(folder / str(number), name, args.updates)
        none, random, paper, own, lstm = (spent[key] for key in ("none", "random", "paper", "own", "lstm"))
        a_token = random["training"] / random["tokens"] / (none["training"] / none["tokens"])
        for figure in (
            Figure("choosing and building, of a random step", 100 * random["choosing"] / random["training"], 15, "%"),
            Figure("time a real target token, random against none", a_token, 1.5),
            Figure("a learned step with T = 4 against a random one", paper["training"] / random["training"], 1.3),
            Figure("a learned step with T = 0 against a random one", own["training"] / random["training"], 1.3),
            Figure("`lstm_copy` against `lstm`, training", none["training"] / lstm["training"], 1),
            Figure("`lstm_copy` against `lstm`, decoding", none["decoding"] / lstm["decoding"], 1),
        ):
            yield figure._replace(work=f"`{name}`: {figure.work}")


def augment(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    cost = code.cost("augment", "cogs", "-n", 400_000, *_source(args), "--out", folder / "new.tsv")
    yield Figure("`fairseq-compgen augment cogs -n 400000`: time", cost.seconds, 20, " s")
    yield Figure("`fairseq-compgen augment cogs -n 400000`: memory", cost.megabytes, 800, " MB")


def run(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    cost = code.cost("run", "scan/mcd1", *_source(args), "--out", folder / "run")
    yield Figure("`fairseq-compgen run scan/mcd1`: time", cost.seconds, unit=" s")
    yield Figure("`fairseq-compgen run scan/mcd1`: exact match", read_result(folder / "run")["exact_match"], unit="%")


def growth(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    """`augment` reads the rows, aligns them, and writes as many new ones."""
    for notation, rows in rows_by_notation(args.root):
        costs = []
        for some in (rows[::10], rows):
            write_lines(file := folder / f"{notation}-{len(some)}.tsv", some)
            flags = ["--notation", notation, "-n", len(some), "--out", file.with_suffix(".new.tsv")]
            costs.append(code.cost("augment", file, *flags, *code.unread))
        yield from _ratios(f"`{notation}`, {len(rows):,} rows", *costs)


def values(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    """Times `augment -n 1000` on tool calls whose values are mostly distinct, and on ten times as many."""
    costs = []
    for count in (args.rows // 10, args.rows):
        write_lines(file := folder / f"{count}.tsv", tool_calls(count))
        costs.append(
            cost := code.cost("augment", file, *code.unread, "-n", 1000, "--out", file.with_suffix(".new.tsv"))
        )
        yield Figure(f"`fairseq-compgen augment -n 1000` on {count:,} tool calls: time", cost.seconds, unit=" s")
    yield from _ratios(f"{args.rows:,} tool calls", *costs)


def _ratios(work: str, few: Cost, many: Cost) -> Iterator[Figure]:
    yield Figure(f"{work} against a tenth: time", many.seconds / few.seconds, 12)
    yield Figure(f"{work} against a tenth: memory", many.megabytes / few.megabytes, 12)


def start(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    yield Figure("`fairseq-compgen --help`", code.usual_seconds("--help"), 0.3, " s")
    code.cost(
        "run",
        ROOT / "examples/mail.csv",
        "--model",
        "lstm",
        "--method",
        "none",
        "--out",
        folder / "run",
        "--",
        "--max-update",
        200,
    )
    write_lines(folder / "one.txt", ["count messages from Zed"])
    seconds = code.usual_seconds("predict", folder / "run", "--input", folder / "one.txt")
    yield Figure("`fairseq-compgen predict`, from its start to the first answer", seconds, 4, " s")


def export(code: Code, args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    """Times the dev sentences, and scores the test rows, with a run and with its installed export."""
    if not (trained := args.run and args.run.resolve()):
        code.cost("run", "sgd", *_source(args), "--model", "encoder", "--out", trained := folder / "run")
    code.cost("export", trained, "--out", folder / "export")
    flags = ["--quiet", "--no-index", "--no-deps", "--target", str(folder / "installed")]
    subprocess.run([sys.executable, "-m", "pip", "install", *flags, folder / "export"], check=True)
    prepared = prepared_in(trained)
    dev, test, notation = prepared.pairs("valid"), prepared.pairs("test"), prepared.notation()
    sentences = [[" ".join(pair.source) for pair in rows] for rows in (dev, test)]
    before, after = measured(trained, None, *sentences), measured(folder / "installed", DEFAULT_NAME, *sentences)

    def accuracy(one: Measured) -> float:
        return 100 * sum(is_same(Row.of(*row), notation) for row in zip(test, one.targets, strict=True)) / len(test)

    for name, one in (("the run", before), ("its export", after)):
        yield Figure(f"{name}: size", one.megabytes, 35 if one is after else None, " MB")
        yield Figure(f"{name}: memory", one.memory, 200 if one is after else None, " MB")
        yield Figure(f"{name}: one sentence, warm", one.milliseconds, unit=" ms")
        yield Figure(f"{name}: from its start to the first answer", one.start, unit=" s")
        if test:
            yield Figure(f"{name}: tree match", accuracy(one), unit="%")
    yield Figure("the export's graphs, of its time", 100 * after.in_graphs, unit="%")
    yield Figure("the export against the run: one sentence, warm", after.milliseconds / before.milliseconds, 0.2)
    yield Figure("the export against the run: to the first answer", after.start / before.start, 0.2)
    if test:
        yield Figure("the export against the run: tree match lost", accuracy(before) - accuracy(after), 1, " points")


GROUPS = {group.__name__: group for group in (start, augment, run, growth, values, steps, export)}
WITH_BASELINE = (start, augment, run)
"""The others measure ratios, each with its own baseline."""


def _source(args: argparse.Namespace) -> list[object]:
    return ["--from", args.root.resolve()] if args.root else []


@exit_on_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--from", dest="root", type=Path, metavar="ROOT", help="read the benchmarks here")
    parser.add_argument("--data", nargs="+", default=["scan/mcd1", "geoquery/query", "cogs"], help="for steps")
    parser.add_argument("--updates", type=int, default=200, help="that steps times (default: %(default)s)")
    parser.add_argument("--rows", type=int, default=50_000, help="the larger size for values (default: %(default)s)")
    parser.add_argument("--run", type=Path, metavar="RUN", help="a finished run for export (default: it trains on sgd)")
    parser.add_argument("--baseline", metavar="COMMIT", help="also time this commit's commands")
    args = parser.parse_args()
    for unknown in set(args.groups) - GROUPS.keys():
        parser.error(f"GROUP must be one of {', '.join(GROUPS)}, not {unknown}")
    with tempfile.TemporaryDirectory() as scratch:

        def folder() -> Path:
            return Path(tempfile.mkdtemp(dir=scratch))

        old = Code.of_commit(args.baseline, folder()) if args.baseline else None
        print("| Work | Baseline | Measured | Target, at most |\n|---|---|---|---|")
        for group in (group for name, group in GROUPS.items() if name in (args.groups or GROUPS)):
            before = {one.work: one for one in group(old, args, folder())} if old and group in WITH_BASELINE else {}
            for figure in group(Code(), args, folder()):
                print(figure.row(before.get(figure.work)), flush=True)


if __name__ == "__main__":
    main()
