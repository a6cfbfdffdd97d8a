"""The types that every format shares.

A format's reader takes a `File` and returns a `Corpus`. Tables, workbooks, JSON and Parquet only store rows, so their
readers return `Records`, and a second reader finds the pairs in those: chat messages, say, in any of the four.
"""

from __future__ import annotations

import itertools
import logging
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_compgen.core.files import decoded_lines, extension, read_bytes, write_lines
from fairseq_compgen.core.limits import checked
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.columns import Layout, choose
from fairseq_compgen.formats.json_text import values
from fairseq_compgen.notations.guide import Guide

logger = logging.getLogger(__name__)

SAMPLE = 500
"""How many rows are looked at to tell what a column holds."""

Record = dict[str, Any]

Texts = tuple[str, str, str]
"""The file and line of a row, its source and its target."""

Entry = Callable[[str, str], Any]
"""Turns a source and a target into an entry of a file, or into None if the format cannot hold them."""

Save = Callable[[Path, Iterable[Any]], object]
"""Writes a file with these entries, all or nothing."""


class Writer(NamedTuple):
    entry: Entry
    save: Save


@dataclass(frozen=True)
class Corpus:
    """A file that was read. Its writer and guide are made on demand, from what is in memory."""

    texts: list[Texts]
    writer: Callable[[], Writer]
    """Writes new pairs in the file's own form."""
    guide: Callable[[], Guide] = Guide
    """The tools' schemas and the lists of values that the file holds beside its pairs."""
    endings: Collection[str] = ()
    """The extensions that ask for the file's own form."""
    has_keys: bool = False
    """Whether the writer's entries are records with named keys, which any store of records can save."""

    @cached_property
    def rows(self) -> list[tuple[str, Pair]]:
        """Each pair, after its file and line. Raises CompgenError at the first that is empty or beyond a limit."""
        return [(where, checked(Pair.as_written(source, target), where)) for where, source, target in self.texts]

    @property
    def pairs(self) -> list[Pair]:
        return [pair for _, pair in self.rows]


@dataclass(frozen=True)
class File:
    """A path whose content is read at most once, however many readers look at it."""

    path: Path
    layout: Layout
    needs_targets: bool = True
    """False for the input of `predict`, whose rows all count, with or without a target."""

    @property
    def ending(self) -> str:
        return extension(self.path)

    @cached_property
    def content(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def lines(self) -> list[str]:
        return decoded_lines(self.content, str(self.path))

    @cached_property
    def filled(self) -> list[str]:
        return [line for line in self.lines if line.strip()]

    @cached_property
    def text(self) -> str:
        return "\n".join(self.lines)

    @cached_property
    def json(self) -> list[tuple[int, int, Any]]:
        """The line, offset and value of each JSON document."""
        return list(values(self.path, self.text))

    @cached_property
    def ends(self) -> list[str]:
        """What ends each line."""
        return [end.decode() for end in re.findall(rb"\r\n?|\n", self.content)]

    def refuse(self, line: int, error: CompgenError) -> None:
        """Raises for a row that cannot be read. The input of `predict` only notes it, and the row is left out."""
        raise error

    def saver(
        self, document: Callable[[Iterable[Any]], Iterable[str]], line_ends: int = 1, has_cells: bool = False
    ) -> Save:
        """Saves a document's lines with this file's line ends, so that the new file can be appended to this one.

        If this file has fewer than `line_ends` after its last entry, the new file starts with the rest.
        With `has_cells`, a line break inside an entry is part of a cell, and stays as it is.
        """
        newline = self.ends[-1] if self.ends else "\n"
        empty = sum(1 for _ in itertools.takewhile(lambda line: not line.strip(), reversed(self.lines)))
        is_closed = self.content.endswith((b"\n", b"\r"))
        lacking = [""] * max(line_ends - empty - is_closed, int(not is_closed))
        inner = "\n" if has_cells else newline
        return lambda path, entries: write_lines(
            path, itertools.chain(lacking, (line.replace("\n", inner) for line in document(entries))), newline
        )


@dataclass(frozen=True)
class Records:
    """Rows of keys and values. Columns that have no names have the keys "1", "2" and so on."""

    file: File
    rows: list[tuple[str, Record]]
    """Each after its file and line."""
    saver: Callable[[], Save]
    is_ordered: bool = False
    """Whether two columns of unknown names are the source and then the target."""
    document: Any = None
    """The JSON object that holds the rows, if one does."""
    finish: Callable[[Record], Record] = dict
    """Gives a new row what was taken off the rows for reading."""

    @cached_property
    def sample(self) -> list[Record]:
        return [row for _, row in self.rows[:: len(self.rows) // SAMPLE + 1]]

    @cached_property
    def fullest(self) -> Record:
        """The first row with the most keys. Readers look at its keys, and new rows get them."""
        return max(self.sample, key=len)

    @cached_property
    def columns(self) -> dict[str, list[Any]]:
        return {key: [row.get(key) for row in self.sample] for key in self.fullest}

    @property
    def has_names(self) -> bool:
        return not all(map(str.isdecimal, self.fullest))

    def pair_keys(self) -> tuple[str, str]:
        """The keys of the source and the target. The second is "" if no target is needed."""
        return choose(self.columns, self.file.layout, self.rows[0][0], self.is_ordered, self.file.needs_targets)

    def tell_columns(self, source: str, target: str) -> None:
        """Says which columns were taken, unless there was no choice."""
        if target and [*self.columns] not in (["source", "target"], ["1", "2"]):
            names = (f"column {key}" if key.isdecimal() else repr(key) for key in (source, target))
            logger.info("%s: the sentences are in %s, and the targets in %s", self.file.path, *names)

    def corpus(self, texts: Iterable[Texts], entry: Callable[[], Entry], guide: Callable[[], Guide] = Guide) -> Corpus:
        def writer() -> Writer:
            row_of = entry()
            return Writer(lambda source, target: (row := row_of(source, target)) and self.finish(row), self.saver())

        return Corpus(list(texts), writer, guide, {self.file.ending}, self.has_names)
