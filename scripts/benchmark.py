"""Measures speed and memory, and prints each figure beside its target as a Markdown table. Run nothing beside it.

Usage: .venv/bin/python scripts/benchmark.py [GROUP ...] [--from ROOT]
"""

from __future__ import annotations

import argparse
import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from speed.commands import cost_of, costs_by_size

from fairseq_compgen.errors import exit_on_error


class Figure(NamedTuple):
    work: str
    value: float
    target: float
    unit: str = "×"

    def __str__(self) -> str:
        value = f"{self.value:.{2 if self.value < 10 else 0}f}{self.unit}"
        return (
            f"| {self.work} | {value if self.value <= self.target else f'**{value}**'} | {self.target:g}{self.unit} |"
        )


def steps(args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    from speed.steps import spent_by_variant  # fairseq takes seconds to import

    for number, name in enumerate(args.data):
        cost_of("compgen", "prepare", name, *_source(args), "--out", folder / str(number))
        spent = spent_by_variant(folder / str(number), name, args.updates)
        none, random, paper, own, lstm = (spent[key] for key in ("none", "random", "paper", "own", "lstm"))
        a_token = random["training"] / random["tokens"] / (none["training"] / none["tokens"])
        for figure in (
            Figure("choosing and building, of a random step", 100 * random["choosing"] / random["training"], 15, "%"),
            Figure("time a real target token, random against none", a_token, 1.5),
            Figure("a learned step with T = 4 against a random one", paper["training"] / random["training"], 2.3),
            Figure("a learned step with T = 0 against a random one", own["training"] / random["training"], 1.3),
            Figure("`lstm_copy` against `lstm`, training", none["training"] / lstm["training"], 1),
            Figure("`lstm_copy` against `lstm`, decoding", none["decoding"] / lstm["decoding"], 1),
        ):
            yield figure._replace(work=f"`{name}`: {figure.work}")


def augment(args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    cost = cost_of("compgen", "augment", "cogs", "-n", 400_000, *_source(args), "--out", folder / "new.tsv")
    yield Figure("`compgen augment cogs -n 400000`: time", cost.seconds, 15, " s")
    yield Figure("`compgen augment cogs -n 400000`: memory", cost.megabytes, 800, " MB")


def growth(args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    for stage, (few, many) in costs_by_size(args.root, folder).items():
        yield Figure(f"Ten times the pairs, {stage}: time", many.seconds / few.seconds, 12)
        yield Figure(f"Ten times the pairs, {stage}: memory", many.megabytes / few.megabytes, 12)


def start(args: argparse.Namespace, folder: Path) -> Iterator[Figure]:
    yield Figure(
        "`compgen --help`", statistics.median(cost_of("compgen", "--help").seconds for _ in range(9)), 0.3, " s"
    )


# A child's peak memory is at least its parent's, so `steps`, which loads torch here, goes last.
GROUPS = {group.__name__: group for group in (start, augment, growth, steps)}


def _source(args: argparse.Namespace) -> list[object]:
    return ["--from", args.root] if args.root else []


@exit_on_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)} (default: all)")
    parser.add_argument("--from", dest="root", type=Path, metavar="ROOT", help="read the benchmarks here")
    parser.add_argument("--data", nargs="+", default=["scan/mcd1", "geoquery/query", "cogs"], help="for steps")
    parser.add_argument("--updates", type=int, default=200, help="that steps times (default: %(default)s)")
    args = parser.parse_args()
    for unknown in set(args.groups) - GROUPS.keys():
        parser.error(f"GROUP must be one of {', '.join(GROUPS)}, not {unknown}")
    print("| Work | Measured | Target, at most |\n|---|---|---|")
    for name, group in GROUPS.items():
        with tempfile.TemporaryDirectory() as folder:
            for figure in group(args, Path(folder)) if name in (args.groups or GROUPS) else ():
                print(figure, flush=True)


if __name__ == "__main__":
    main()
