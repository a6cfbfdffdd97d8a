"""Reads the input of `predict` so that a bad row spoils only itself. What is wrong with a whole file still raises."""

from __future__ import annotations

import codecs
import heapq
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from fairseq_compgen.core.files import decoded_lines
from fairseq_compgen.core.sentences import Sentence, sentence_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.formats.corpus import Corpus, File, Record, Records
from fairseq_compgen.formats.json_text import values

TRIED = 20
"""If none of this many first rows can be read, the fault is the file's, such as a column that is not there."""

_LINE = re.compile(r", line (\d+)[^/\\]*$")


@dataclass(frozen=True)
class LenientFile(File):
    refused: dict[int, str] = field(default_factory=dict)
    """By line, why a row was left out."""

    @cached_property
    def lines(self) -> list[str]:
        """A byte that is not UTF-8 becomes a surrogate, which `sentence_of` finds."""
        if self.content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # no row could be read, so this raises
            return decoded_lines(self.content, str(self.path))
        return [line.decode("utf-8-sig", "surrogateescape") for line in self.content.splitlines()]

    @cached_property
    def json(self) -> list[tuple[int, int, Any]]:
        """In JSON Lines, a line that is no row is left out."""
        try:
            found = list(values(self.path, self.text))
        except CompgenError:
            first = self.filled[0].strip()
            is_document = (first == "{" or first.endswith(("[", "},"))) and self.ending not in (".jsonl", ".ndjson")
            if is_document or not (found := list(self._line_by_line())):
                raise
        hollow = {line for line, _, value in found if isinstance(value, bool) or value in ({}, [])} if found[1:] else ()
        self.refused.update(dict.fromkeys(hollow, "expected a sentence, or an object that holds one"))
        return [one for one in found if one[0] not in hollow]

    def _line_by_line(self) -> Iterator[tuple[int, int, Any]]:
        start = 0
        for number, line in enumerate(self.lines, 1):
            try:
                yield from [(number, start + at, value) for _, at, value in values(self.path, line)]
            except CompgenError as error:
                self.refused[number] = _reason(error, f"{self.path}, line 1")
            start += len(line) + 1

    def refuse(self, line: int, error: CompgenError) -> None:
        self.refused[line] = _reason(error, f"{self.path}, line {line}")

    def with_refused(self, sentences: list[Sentence]) -> list[Sentence]:
        """Puts the rows that were left out back in their places."""
        refused = (Sentence(f"{self.path}, line {line}", "", why) for line, why in sorted(self.refused.items()))
        return list(heapq.merge(sentences, refused, key=_line_of)) if self.refused else sentences


def sentences_of(corpus: Corpus) -> list[Sentence]:
    return [sentence_of(where, source.strip()) for where, source, _ in corpus.texts]


def each_row(records: Records, read: Callable[[Records], Corpus]) -> list[Sentence]:
    """Halves the rows until each one that `read` refuses is alone. The columns stay those of the whole file."""

    def sentences(rows: list[tuple[str, Record]]) -> list[Sentence]:
        part = replace(records, rows=rows)
        vars(part).update(sample=records.sample, fullest=records.fullest, columns=records.columns)
        try:
            return sentences_of(read(part))
        except CompgenError as error:
            if rows is records.rows and all(sentences([row])[0].error for row in rows[:TRIED]):
                raise
            if len(rows) == 1:
                return [Sentence(rows[0][0], "", _reason(error, rows[0][0]))]
            return sentences(rows[: len(rows) // 2]) + sentences(rows[len(rows) // 2 :])

    return sentences(records.rows) if records.rows else []


def _reason(error: CompgenError, where: str) -> str:
    return str(error).removeprefix(f"{where}: ")


def _line_of(sentence: Sentence) -> int:
    return int(found[1]) if (found := _LINE.search(sentence.where)) else 0
