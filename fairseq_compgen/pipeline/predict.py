"""Loads a finished run, to answer raw sentences."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from pathlib import Path

from fairseq_compgen.data.files import damaged
from fairseq_compgen.data.limits import fault
from fairseq_compgen.data.prepared import Prepared
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.result import CHECKPOINT, RESULT, read_result


def check_sentence(sentence: object, where: str) -> str:
    if not isinstance(sentence, str):
        raise CompgenError(f"{where}: expected a string, not {sentence!r:.80}")
    if sentence.strip() and (found := fault("source", tuple(sentence.split()))):
        raise CompgenError(f"{where}: the sentence {found}")
    return sentence


def load_predictor(run: Path) -> Callable[[Sequence[str]], list[str]]:
    for needed in (RESULT, CHECKPOINT, "data/dict.src.txt"):
        if not (run / needed).is_file():
            raise CompgenError(f"{run} is not a finished run of compgen run: it has no {needed}")
    return _loaded(run.resolve(), (run / CHECKPOINT).stat().st_mtime_ns)


@functools.lru_cache(2)
def _loaded(run: Path, saved_at: int) -> Callable[[Sequence[str]], list[str]]:
    """`saved_at` is part of the cache's key, so that a run that has trained on is loaded again."""
    result = read_result(run)
    if not Prepared.find(run / "data"):
        raise CompgenError(f"{run / 'data'} is not a folder that compgen prepared")
    from fairseq_compgen import plugin  # fairseq takes seconds to import
    from fairseq_compgen.tasks.predictor import Predictor

    plugin.load()
    with damaged(run / RESULT):
        beam, unnormalized = result["signature"]["beam"], result["signature"]["unnormalized"]
    return Predictor(run / CHECKPOINT, run / "data", beam, unnormalized)
