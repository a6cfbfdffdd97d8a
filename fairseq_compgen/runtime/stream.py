"""Answers the lines of a stream as they arrive, for `predict` and for an export's own command."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import cast

from fairseq_compgen.core.limits import MAX_CHARACTERS
from fairseq_compgen.core.sentences import Sentence, sentence_of
from fairseq_compgen.evaluation.lines import UNSURE, as_line
from fairseq_compgen.notations import PARSED
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.runtime.answer import Answer
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE, Parser

CHUNK = 2**13
"""The most bytes that are read at once, which is a few hundred sentences."""

LONGEST = 4 * MAX_CHARACTERS
"""A line of more bytes has too many characters, and the rest of it is not kept."""

_END = re.compile(rb"\r\n?|\n")


def arriving(stream: io.BufferedIOBase, name: str) -> Iterator[list[Sentence]]:
    """Yields the whole lines that each read brings, so it waits only when there is none. LF, CR or both end a line."""
    rest, number, after_cr = b"", 1, False
    while chunk := stream.read1(CHUNK):
        *lines, rest = _END.split(rest + (chunk.removeprefix(b"\n") if after_cr else chunk))
        rest, after_cr = rest[: LONGEST + 1], chunk.endswith(b"\r")
        if lines:
            yield [_sentence(line, f"{name}, line {at}") for at, line in enumerate(lines, number)]
        number += len(lines)
    if rest:
        yield [_sentence(rest, f"{name}, line {number}")]


def _sentence(line: bytes, where: str) -> Sentence:
    if len(line) > LONGEST:
        return Sentence(where, "", f"the sentence has more characters than the limit of {MAX_CHARACTERS}")
    return sentence_of(where, line.decode("utf-8-sig", "surrogateescape"))


def print_answers(
    parser: Parser,
    batches: Iterable[Sequence[Sentence]],
    as_text: bool = False,
    now: datetime | str | None = None,
    n_best: int = 1,
    min_confidence: float = MIN_CONFIDENCE,
) -> int:
    """Prints a line for each sentence, batch by batch. Returns how many could not be read; each gets a message."""
    notation, errors = cast(Notation, parser.form) if parser.form.name in PARSED else None, 0
    for batch in batches:
        answers = parser.parse(["" if one.error else one.text for one in batch], now, n_best, min_confidence)
        for sentence, answer in zip(batch, answers, strict=True):
            answer = Answer(sentence.text, error=sentence.error) if sentence.error else answer
            if answer.error:
                print(f"error: {sentence.where}: {answer.error}", file=sys.stderr)
                errors += 1
            mark = UNSURE if answer.target and answer.confidence < min_confidence else ""
            print(mark + as_line(answer.source, answer.target, notation) if as_text else answer.as_json())
        sys.stdout.flush()
    return errors
