"""Turns the sums that steps log into the figures that fairseq prints."""

from __future__ import annotations

from typing import Any

from fairseq import metrics


def log_ratio(logs: list[dict[str, Any]], name: str, part: str, whole: str, scale: float = 1, digits: int = 3) -> None:
    """Logs the sum of `part` over the sum of `whole` as `name`, unless the latter is 0."""
    if total := float(sum(log.get(whole, 0) for log in logs)):
        metrics.log_scalar(name, scale * float(sum(log.get(part, 0) for log in logs)) / total, total, round=digits)
