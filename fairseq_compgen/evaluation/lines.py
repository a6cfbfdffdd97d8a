"""Puts a target on one line, as `predict` prints it, and reads it back."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from fairseq_compgen.core.pairs import Pair, as_written
from fairseq_compgen.notations.protocol import Notation

UNSURE = "<unsure> "
"""Starts a target, given as text, that must not be acted on."""

_LINE_BREAK = re.compile(r"\s*[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]\s*")


def has_line_break(target: str) -> bool:
    return bool(_LINE_BREAK.search(target))


def as_line(sentence: str, target: str, notation: Notation | None) -> str:
    """Line breaks become spaces. Where that changes the meaning, as after SQL's `--`, the line is a JSON string."""
    line = _LINE_BREAK.sub(" ", target)
    is_same = line == target or not notation or notation.same(Pair.as_written(sentence, target), as_written(line))
    return line if is_same else json.dumps(target)


def from_line(line: str) -> str:
    line = line.removeprefix(UNSURE)
    with suppress(ValueError):
        if line.startswith('"') and has_line_break(target := json.loads(line)):
            return str(target)
    return line
