"""A row of the input of `predict`, which may be one that could not be read."""

from __future__ import annotations

import re
from typing import NamedTuple

_UNDECODED = re.compile("[\udc80-\udcff]")


class Sentence(NamedTuple):
    where: str
    """Its file and line."""
    text: str
    error: str | None = None
    """Why the row could not be read."""


def sentence_of(where: str, text: str) -> Sentence:
    """For a text that was decoded with `surrogateescape`, which keeps each byte that is not UTF-8 as a surrogate."""
    if _UNDECODED.search(text):
        return Sentence(where, _UNDECODED.sub("\ufffd", text), "this is not UTF-8 text")
    return Sentence(where, text)
