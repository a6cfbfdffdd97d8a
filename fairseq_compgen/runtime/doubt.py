"""What a parser has learned about when to doubt itself. It holds no training sentence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fairseq_compgen.core.files import damaged
from fairseq_compgen.core.pairs import Pair, Words, words_of
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.calibration import Calibration
from fairseq_compgen.evaluation.confidence import CONFIDENCE, Confidence
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.runtime.cue_words import PATTERNS
from fairseq_compgen.runtime.cues import learn_cues, unexplained
from fairseq_compgen.runtime.novelty import Novelty
from fairseq_compgen.runtime.outline import Outline, common_stems, fact, stem
from fairseq_compgen.runtime.strays import learn_strays, strays
from fairseq_compgen.values import languages_of

MOST_ROWS = 2000
"""How many training rows are looked at closely. The words of all are known."""

UNUSED = 0.25
"""The share of its confidence that a target keeps if it ignores something. That leaves it below the usual threshold."""


class Judgement(NamedTuple):
    share: float = 1.0
    """The share of its calibrated confidence that a target keeps."""
    unused: Sequence[str] = ()


@dataclass(frozen=True)
class Doubt:
    """Without languages it doubts nothing, and a confidence is the calibration's alone."""

    calibration: Calibration = field(default_factory=Calibration)
    languages: tuple[str, ...] = ()
    facts: frozenset[str] = frozenset()
    """The digests of the known words, and of what `learn_cues` and `learn_strays` found."""
    keys: dict[str, list[str]] = field(default_factory=dict)
    novelty: Novelty = field(default_factory=Novelty)

    @classmethod
    def learn(cls, train: Sequence[Pair], form: Form, vectors: Callable[[list[Words]], np.ndarray | None]) -> Doubt:
        """Learns all but the calibration. A benchmark's own form gets no doubt: its test is meant to be novel.

        `vectors` gives the backend's vectors of some sentences.
        """
        distinct = list({pair.source: pair for pair in train}.values()) if form.is_own else []
        requests = [pair for pair in distinct if not form.is_reply(pair)]
        if not requests:
            return cls()
        sources = [form.source(words_of(" ".join(pair.source))) for pair in requests]
        languages = languages_of(sources)
        languages += ("en",) * PATTERNS.keys().isdisjoint(languages)  # a few short rows may suggest any language
        chosen = np.unique(np.linspace(0, len(requests) - 1, min(len(requests), MOST_ROWS)).round().astype(int))
        rows = [Outline.of(requests[at], form, languages) for at in chosen]
        words = Counter(word for source in sources for word in set(map(stem, source)))
        words -= Counter(word for row in rows for word in _only_in_values(row) - common_stems(languages))
        counts = Counter({fact(word): count for word, count in words.items()})
        keys, frames = learn_strays(rows, languages)
        facts = frozenset({*counts, *frames, *learn_cues(rows, languages)})
        novelty = Novelty.learn(rows, vectors([row.tokens for row in rows]), counts)
        return cls(Calibration(), languages, facts, keys, novelty)

    def judge(self, prediction: Pair, form: Form, vector: np.ndarray | None) -> Judgement:
        """A plain reply is not doubted: it does nothing, and is often the very answer to a strange sentence."""
        if not self.languages or form.is_reply(prediction):
            return Judgement()
        row = Outline.of(prediction, form, self.languages)
        stretches = [(cue.start, cue.stop) for cue in unexplained(row, self.languages, self.facts)]
        stretches += [(at, at + 1) for at in strays(row, self.languages, self.keys, self.facts)]
        share = self.novelty.familiarity(row, vector, self.facts) * (UNUSED if stretches else 1)
        return Judgement(share, [row.text(*stretch) for stretch in _joined(stretches)])

    def stored(self, test: Sequence[float] = ()) -> Confidence:
        """The content of confidence.json, given the confidences of the test rows."""
        learned = {"languages": list(self.languages), "facts": " ".join(sorted(self.facts)), "keys": self.keys}
        return Confidence(self.calibration, list(test), learned | {"novelty": self.novelty.as_stored()})

    def save(self, folder: Path) -> None:
        self.stored().save(folder)

    @classmethod
    def load(cls, folder: Path) -> Doubt:
        stored = Confidence.find(folder)
        if not (stored and stored.doubt):
            raise CompgenError(f"{folder / CONFIDENCE} is missing or incomplete")
        own: dict[str, Any] = stored.doubt
        with damaged(folder / CONFIDENCE):
            facts, novelty = frozenset(own["facts"].split()), Novelty.of(own["novelty"])
            return cls(stored.calibration, tuple(own["languages"]), facts, dict(own["keys"]), novelty)


def _only_in_values(row: Outline) -> set[str]:
    """The words that a row does not make known: `text Ada saying call me` shows nothing of what `call` asks for."""
    outside = {row.stems[at] for at in row.words if at not in row.used}
    return set(row.stems) - outside if row.has_slots else set()


def _joined(stretches: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Sorts the stretches, and makes one of those that touch or overlap."""
    joined: list[tuple[int, int]] = []
    for start, stop in sorted(stretches):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], stop)
        else:
            joined.append((start, stop))
    return joined
