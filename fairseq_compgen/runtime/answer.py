"""A parser's answer to one sentence, and its line of JSON."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Alternative:
    target: str
    confidence: float


@dataclass(frozen=True)
class Answer:
    source: str
    target: str = ""
    """It has no mark. It is empty for an empty or unreadable sentence, and `<cut-off>` or `<ill-formed>` alone if the
    model wrote no target."""
    confidence: float = 0.0
    """The chance that the target is right, from 0 to 1."""
    sure: bool = False
    unused: list[str] = field(default_factory=list)
    """The stretches of the sentence that seem to matter, and that the target ignores."""
    alternatives: list[Alternative] = field(default_factory=list)
    error: str | None = None
    """Why the sentence could not be read."""
    faults: list[str] = field(default_factory=list)
    """Why the target must not be acted on, however likely the model finds it."""
    vector: np.ndarray | None = field(default=None, repr=False, compare=False)
    """The backend's vector of the sentence, which is no part of the JSON line."""

    def as_dict(self) -> dict[str, Any]:
        """The fields of the JSON line. It has `error` and `faults` only if there are any."""
        usual = {name: getattr(self, name) for name in ("source", "target", "confidence", "sure", "unused")}
        rare = {name: value for name in ("error", "faults") if (value := getattr(self, name))}
        return usual | {"alternatives": list(map(asdict, self.alternatives))} | rare

    def as_json(self) -> str:
        """One line, which can be written as UTF-8 even if the sentence could not."""
        return json.dumps(self.as_dict(), ensure_ascii=False).encode(errors="replace").decode()
