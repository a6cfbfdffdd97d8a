"""Reads a file of pairs: two tab-separated columns, or `IN: source OUT: target` lines."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence, Set
from itertools import islice
from pathlib import Path

from fairseq_compgen.corpus.files import read_lines
from fairseq_compgen.corpus.pairs import MAX_WORDS, Pair
from fairseq_compgen.errors import CompgenError

RESERVED = frozenset({"<s>", "</s>", "<pad>", "<unk>"})

SOURCE_NAMES = frozenset({"source", "src", "input", "in", "utterance", "question", "command", "sentence", "text"})
TARGET_NAMES = frozenset({"target", "tgt", "output", "out", "program", "actions", "logical form", "reference"})

MAX_TITLE_ROWS = 5

_MARKED = re.compile(r"\s*IN:(.*?)(?:\sOUT:(.*))?", re.IGNORECASE | re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')


def read_pairs(path: str | os.PathLike[str]) -> list[Pair]:
    """The pairs of a UTF-8 file, gzipped or not. Raises CompgenError with the file and line of the first fault."""
    return list(read_rows(Path(path)).values())


def read_rows(path: Path) -> dict[int, Pair]:
    """The pairs by line number."""
    lines = {number: line for number, line in enumerate(read_lines(path), 1) if line.strip()}
    marked = sum(bool((match := _MARKED.fullmatch(line)) and match[2] is not None) for line in lines.values())
    rows = _marked_rows(path, lines) if 2 * marked >= len(lines) else _table_rows(path, lines)
    if not rows:
        raise CompgenError(f"{path}: there are no pairs in this file")
    return {number: checked(Pair.from_text(*cells), f"{path}, line {number}") for number, cells in rows.items()}


def checked(pair: Pair, where: str) -> Pair:
    for side, words in zip(("source", "target"), pair, strict=True):
        if not words:
            raise CompgenError(f"{where}: the {side} is empty")
        if len(words) > MAX_WORDS:
            raise CompgenError(f"{where}: the {side} has {len(words)} words, and the limit is {MAX_WORDS}")
        if reserved := RESERVED.intersection(words):
            raise CompgenError(f"{where}: the {side} holds {min(reserved)}, which fairseq keeps for itself")
    return pair


def _marked_rows(path: Path, lines: dict[int, str]) -> dict[int, list[str]]:
    rows = {}
    for number, line in lines.items():
        match = _MARKED.fullmatch(line)
        if not match or match[2] is None:
            raise CompgenError(f"{path}, line {number}: expected 'IN: source OUT: target', as in the other lines")
        rows[number] = [match[1], match[2]]
    return rows


def _table_rows(path: Path, lines: dict[int, str]) -> dict[int, list[str]]:
    rows = table_of(path, lines, [SOURCE_NAMES, TARGET_NAMES])
    for number, cells in rows.items():
        if len(cells) != 2:
            raise wrong_columns(f"{path}, line {number}", "2 tab-separated columns", cells)
    return rows


def table_of(path: Path, lines: dict[int, str], wanted: Sequence[Set[str]]) -> dict[int, list[str]]:
    """Cells by line. Where a header has one name of each wanted set, only those columns of the rows below it."""
    rows = {number: [cell.strip() for cell in line.split("\t")] for number, line in lines.items()}
    rows = _unquoted({number: _without_empty_end(cells) for number, cells in rows.items()})
    for number, cells in islice(rows.items(), MAX_TITLE_ROWS + 1):
        header = [cell.lower().replace("_", " ") for cell in cells]
        found = [[column for column, name in enumerate(header) if name in names] for names in wanted]
        if all(len(columns) == 1 for columns in found):
            below = {later: row for later, row in rows.items() if later > number}
            for later, row in below.items():
                if not 1 < len(row) <= len(header):
                    raise wrong_columns(f"{path}, line {later}", f"{len(header)} tab-separated columns", row)
            return {later: [(row + [""] * len(header))[at] for (at,) in found] for later, row in below.items()}
        if len(cells) > 1:  # data has begun, so there is neither a title nor a header
            break
    return rows


def wrong_columns(where: str, expected: str, cells: list[str]) -> CompgenError:
    other = next((mark for mark in ",;|" if len(cells) == 1 and mark in cells[0]), None)
    hint = f"; if {other!r} separates the columns, save the file with tabs" if other else ""
    return CompgenError(f"{where}: expected {expected}, found {len(cells)}{hint}")


def _without_empty_end(cells: list[str]) -> list[str]:
    while not cells[-1]:
        cells.pop()
    return cells


def _unquoted(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Undoes a spreadsheet's quoting. It shows in every cell being quoted, or in doubled quotes inside quoted cells."""
    cells = [cell for row in rows.values() for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    by_spreadsheet = len(with_quotes) == len(cells) or any('""' in cell[1:-1] for cell in with_quotes)
    if not by_spreadsheet or not all(_QUOTED.fullmatch(cell) for cell in with_quotes):
        return rows
    return {n: [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in row] for n, row in rows.items()}
