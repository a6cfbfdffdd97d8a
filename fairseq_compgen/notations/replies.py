"""Plain replies, such as `Which room?`, among targets that are otherwise calls.

A model writes a reply as one token. It therefore only chooses among training's replies, and never garbles one.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from fairseq_compgen.core.markers import NEVER_RIGHT

_CALL = re.compile(r"""^\{|^[\[(](?s:.*)[\])]$|^\[?[\w.]+(\(| \( )|["']\s*:\s*["'{\[\d]|\w=["'\d]""")
_CODE = re.compile(r"[=_{}<>|;$]|\w\[|\w\(| \( ")
_TOKEN = re.compile(r"<reply:([0-9]{1,9})>")


def may_be_reply(text: str) -> bool:
    """Whether a target is not even an attempt at a call. `{"name": "dim"` and `dim(to=5` are faulty calls."""
    return bool(text) and not (_CALL.search(text) or any(marker in text for marker in NEVER_RIGHT))


def are_prose(texts: Sequence[str]) -> bool:
    """Whether most texts are words for a person, and not statements of some language such as `x = 1`."""
    return 2 * sum(" " in text and not _CODE.search(text) for text in texts) >= len(texts)


def token_of(number: int) -> str:
    return f"<reply:{number}>"


def number_in(token: str) -> int | None:
    return int(found[1]) if (found := _TOKEN.fullmatch(token)) else None
