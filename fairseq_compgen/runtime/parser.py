"""Answers raw sentences: the model's best target, the chance that it is right, and whether to act on it."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from fairseq_compgen.core.limits import fault
from fairseq_compgen.core.markers import NEVER_RIGHT
from fairseq_compgen.core.pairs import Pair, Words, words_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.types import Types
from fairseq_compgen.runtime.answer import Alternative, Answer
from fairseq_compgen.runtime.backend import Backend, Found
from fairseq_compgen.runtime.doubt import Doubt, Judgement
from fairseq_compgen.runtime.ranking import Candidate, ranked

MIN_CONFIDENCE = 0.5
MOST_ANSWERS = 100


class Searched(NamedTuple):
    sentence: str
    found: Found
    candidates: list[Candidate]

    @property
    def target(self) -> str:
        return self.candidates[0].target if self.candidates else ""


class Parser:
    def __init__(self, backend: Backend, form: Form, doubt: Doubt | None = None, types: Types | None = None) -> None:
        """`form` is the model's, as `for_decoding` gives it. `types` are those of the prepared folder."""
        self.backend, self.form, self.doubt, self.types = backend, form, doubt or Doubt(), types
        self._form_at = functools.lru_cache(4)(form.at)

    def parse(
        self,
        sentences: Iterable[str],
        now: datetime | date | str | None = None,
        n_best: int = 1,
        min_confidence: float = MIN_CONFIDENCE,
    ) -> list[Answer]:
        """Returns an answer for each sentence. Several threads may call it at once.

        `now` is what `tomorrow` is counted from, by default the clock. `n_best` counts the target with its
        alternatives, and changes nothing else. A sentence that is too long, or is not text, gets an `error`.
        """
        check_options(n_best, min_confidence)
        texts, form = listed(sentences), self._form_at(moment(now))
        errors = list(map(error_in, texts))
        searched = self.search(["" if error else text for text, error in zip(texts, errors, strict=True)], form)
        short = [one.sentence if 0 < len(one.candidates) < n_best else "" for one in searched]
        wider = self.search(short, form, 2 * n_best)
        return [
            Answer(text, error=error) if error else self.answer(one, form, min_confidence, n_best, more.candidates)
            for text, error, one, more in zip(texts, errors, searched, wider, strict=True)
        ]

    def search(self, sentences: Sequence[str], form: Form, beam: int = 0) -> list[Searched]:
        """The candidates of each sentence, as this form decodes them. An empty sentence has none."""
        sources: list[Words] = [form.source(words) if words else () for words in map(words_of, sentences)]
        results = iter(self.backend.search(list(filter(None, sources)), beam) if any(sources) else ())
        founds = [next(results) if source else Found() for source in sources]
        return [
            Searched(sentence, found, ranked(sentence, source, found.hypotheses, form, self.types))
            for sentence, source, found in zip(sentences, sources, founds, strict=True)
        ]

    def answer(
        self,
        searched: Searched,
        form: Form,
        min_confidence: float = MIN_CONFIDENCE,
        n_best: int = 1,
        wider: Iterable[Candidate] = (),
    ) -> Answer:
        """Weighs a sentence's candidates. Those of a `wider` search may only be alternatives."""
        sentence, found, candidates = searched
        if not searched.target:
            return Answer(sentence, vector=found.vector)
        known = {one.target for one in candidates}
        more = [one for one in wider if one.target not in known and one.score > -math.inf]
        more.sort(key=lambda one: -one.score)
        chances = self.doubt.calibration.confidences(*([one.score for one in part] for part in (candidates, more)))
        faults, judged = self.checked(sentence, candidates[0], form, found.vector)
        confidence = 0.0 if faults else _rounded(judged.share * chances[0])
        alternatives: list[Alternative] = []
        for one, chance in zip((candidates + more)[1:], chances[1:], strict=True):
            if len(alternatives) + 1 < n_best:
                own_faults, own = self.checked(sentence, one, form, found.vector)
                before = alternatives[-1].confidence if alternatives else confidence
                if not own_faults:
                    alternatives.append(Alternative(one.target, min(_rounded(own.share * chance), before)))
        is_sure, unused = confidence >= min_confidence and candidates[0].score > -math.inf, list(judged.unused)
        return Answer(sentence, searched.target, confidence, is_sure, unused, alternatives, None, faults, found.vector)

    def checked(
        self, sentence: str, candidate: Candidate, form: Form, vector: np.ndarray | None
    ) -> tuple[list[str], Judgement]:
        """A candidate's faults, and what the doubt makes of it."""
        if not candidate.target or not NEVER_RIGHT.isdisjoint(candidate.target.split()):
            return [], Judgement(0.0)
        prediction = Pair.as_written(sentence, candidate.target)
        return form.faults(prediction), self.doubt.judge(prediction, form, vector)


def check_options(n_best: int, min_confidence: float) -> None:
    if not (isinstance(n_best, int) and 1 <= n_best <= MOST_ANSWERS):
        raise CompgenError(f"--n-best must be from 1 to {MOST_ANSWERS}, not {n_best!r:.40}")
    if not (isinstance(min_confidence, int | float) and 0 <= min_confidence <= 1):
        raise CompgenError(f"--min-confidence must be from 0 to 1, not {min_confidence!r:.40}")


def listed(sentences: Iterable[str]) -> list[str]:
    if isinstance(sentences, str):
        raise CompgenError("sentences must be a list of strings, not one string")
    texts = list(sentences)
    for number, text in enumerate(texts, 1):
        if not isinstance(text, str):
            raise CompgenError(f"sentence {number}: expected a string, not {text!r:.80}")
    return texts


def error_in(sentence: str) -> str | None:
    """Why a sentence cannot be read, if it cannot."""
    found = fault("source", tuple(sentence.split())) if sentence.strip() else None
    return found and f"the sentence {found}"


def moment(now: datetime | date | str | None) -> datetime:
    """Reads `now` as a caller may give it. None is the local clock, and a date is its midnight."""
    if now is None:
        return datetime.now().replace(microsecond=0)
    if isinstance(now, datetime):
        return now
    text = str(now)
    try:
        return datetime.fromisoformat(f"{text[:-1]}+00:00" if text.endswith("Z") else text)
    except ValueError:
        raise CompgenError(f"--now must be a date and time such as 2025-03-14T09:30, not {text!r:.40}") from None


def _rounded(chance: float) -> float:
    """Rounds down, so that the confidences of a list still add up to at most 1."""
    return int(1e4 * chance) / 1e4
