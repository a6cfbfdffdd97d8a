"""Reads predictions, from fairseq-generate's output or from a predictions file."""

from __future__ import annotations

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_compgen.corpus.files import read_lines
from fairseq_compgen.corpus.pairs import Pair
from fairseq_compgen.corpus.readers import SOURCE_NAMES, TARGET_NAMES, table_of, wrong_columns
from fairseq_compgen.errors import CompgenError

logger = logging.getLogger(__name__)

_GENERATED = re.compile(r"([STHD])-(\d+)\t(.*)", re.DOTALL)
_SUMMARY = re.compile(r"Generate \S+ with beam=\d+: (?:\d+ of (\d+) correct)?")
_PREDICTION_NAMES = frozenset({"prediction", "hypothesis"})
_COLUMNS = "3 tab-separated columns (source, reference, prediction)"


class Row(NamedTuple):
    source: str
    reference: str
    prediction: str
    """Empty where there is none."""


def read_predictions(path: Path, test: Sequence[Pair] | None = None) -> list[Row]:
    """One row for each test pair, in order. With `test`, that gives the references and says which rows are missing."""
    lines = read_lines(path)
    generated = any((match := _GENERATED.fullmatch(line)) and match[1] in "HD" for line in lines)
    rows = _generated_rows(path, lines, test) if generated else _table_rows(path, lines, test)
    if not rows:
        raise CompgenError(f"{path}: there are no predictions in this file")
    return rows


def _generated_rows(path: Path, lines: list[str], test: Sequence[Pair] | None) -> list[Row]:
    found: dict[str, dict[int, str]] = {kind: {} for kind in "STHD"}
    for number, line in enumerate(lines, 1):
        if match := _GENERATED.fullmatch(line):
            kind, row, text = match[1], int(match[2]), match[3]
            if kind == "S" and row in found["S"]:
                raise CompgenError(f"{path}, line {number}: row {row} comes twice; is this the output of two runs?")
            found[kind].setdefault(
                row, text.partition("\t")[2] if kind in "HD" else text
            )  # the first of an n-best list
    predictions = found["H"] | found["D"]
    count = 1 + max(row for rows in found.values() for row in rows)
    if test is not None:
        if count > len(test):
            raise CompgenError(f"{path} has {count} rows, and the test set only {len(test)}")
        for row, source in found["S"].items():
            if "<unk>" not in source and source.lower().split() != " ".join(test[row].source).lower().split():
                raise CompgenError(f"{path}: S-{row} is not the source of pair {row + 1} of the test set")
        return [_row(pair, predictions.get(row, "")) for row, pair in enumerate(test)]
    if not found["T"]:
        raise CompgenError(f"{path} has no references (T- lines); pass them with --test")
    summary = next((match for line in reversed(lines) if (match := _SUMMARY.match(line))), None)
    if summary is None:
        # Rows come sorted by length, so the ones that are missing are the hard ones.
        logger.warning("warning: %s ends before fairseq-generate's last line; --test shows what is missing", path)
    count = max(count, int(summary[1] or 0) if summary else 0)
    return [Row(found["S"].get(row, ""), found["T"].get(row, ""), predictions.get(row, "")) for row in range(count)]


def _table_rows(path: Path, lines: list[str], test: Sequence[Pair] | None) -> list[Row]:
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    rows = []
    for number, cells in table_of(path, filled, [SOURCE_NAMES, TARGET_NAMES, _PREDICTION_NAMES]).items():
        if len(cells) not in (2, 3):
            raise wrong_columns(f"{path}, line {number}", _COLUMNS, cells)
        rows.append(Row(cells[0], cells[1], cells[2] if len(cells) == 3 else ""))
    if rows and not any(line.count("\t") >= 2 for line in lines):
        raise CompgenError(f"{path}: expected {_COLUMNS}, found 2")
    if test is None:
        return rows
    predictions = {tuple(row.source.split()): row.prediction for row in rows}
    if stray := predictions.keys() - {pair.source for pair in test}:
        raise CompgenError(f"{path}: {' '.join(min(stray))!r} is not a source of the test set")
    return [_row(pair, predictions.get(pair.source, "")) for pair in test]


def _row(pair: Pair, prediction: str) -> Row:
    return Row(" ".join(pair.source), " ".join(pair.target), prediction)
