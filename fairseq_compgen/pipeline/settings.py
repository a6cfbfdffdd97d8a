"""What a user can set. The commands and the Python API both fill these in, and the stages read nothing else."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date, datetime, time
from pathlib import Path
from typing import NamedTuple

from fairseq_compgen.augment import BASELINES
from fairseq_compgen.augment.spansub import DEFAULT_COUNT, DEFAULT_DEPTH
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.evaluation.holdout import HOLDOUTS
from fairseq_compgen.formats.columns import Layout
from fairseq_compgen.formats.corpus import Corpus
from fairseq_compgen.notations import AUTO, NOTATIONS
from fairseq_compgen.spans.loops import SAMPLERS
from fairseq_compgen.subwords.codec import BPE_FILES


class Method(NamedTuple):
    offline: str | None
    augmenter: str


METHODS = {
    "none": Method(None, "none"),
    "spansub": Method("spansub", "none"),
    "rands2": Method(None, "random"),
    "l2s2": Method(None, "learned"),
    "spansub+rands2": Method("spansub", "random"),
    "spansub+l2s2": Method("spansub", "learned"),
    **{name: Method(name, "none") for name in BASELINES},
}

SIZES = ("small", "paper")

AUTO_MODEL = "auto"


class Default(int):
    """A number that the user did not give, so a model or a paper may have its own."""


USUAL_COUNT = Default(DEFAULT_COUNT)
USUAL_DEPTH = Default(DEFAULT_DEPTH)


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if value not in choices:
        raise CompgenError(f"{name} must be one of {', '.join(filter(None, choices))}, not {value!r}")


def as_moment(now: object) -> datetime:
    """Reads the value of --now: a datetime, a date, or either in ISO form. A date stands for its midnight."""
    if isinstance(now, datetime):
        return now
    if isinstance(now, date):
        return datetime.combine(now, time())
    try:
        return datetime.fromisoformat(re.sub("[zZ]$", "+00:00", now.strip()))  # type: ignore[attr-defined]
    except (AttributeError, TypeError, ValueError):
        raise CompgenError(f"now must be an ISO date or time, such as 2025-03-14T09:30, not {now!r:.80}") from None


@dataclass(frozen=True)
class Data:
    """Where the pairs are, and how to take them apart. None leaves a choice to the data."""

    source: str | tuple[Pair, ...] | Corpus
    """A benchmark's name, the path of a file or a prepared folder, or the training rows themselves."""
    root: Path | None = None
    dev: Path | tuple[Pair, ...] | None = None
    test: Path | tuple[Pair, ...] | None = None
    holdout: str | None = None
    layout: Layout = field(default_factory=Layout)
    aligner: str | None = None
    alignments: Path | None = None
    classes: str | None = None
    form: str | None = None
    notation: str = AUTO
    schema: Path | None = None
    values: Path | None = None
    now: datetime | None = None
    """What `tomorrow` in the rows is counted from. Anything that `as_moment` reads may be given."""

    def __post_init__(self) -> None:
        if self.now is not None:
            object.__setattr__(self, "now", as_moment(self.now))
        check_choice("notation", self.notation, NOTATIONS)
        check_choice("holdout", self.holdout, (None, *HOLDOUTS))
        for one, other in (("test", "holdout"), ("aligner", "alignments")):
            if getattr(self, one) and getattr(self, other):
                raise CompgenError(f"{one} and {other} do not go together")

    @property
    def name(self) -> str:
        """What messages call the data."""
        return self.source if isinstance(self.source, str) else "the pairs"


@dataclass(frozen=True)
class Draws:
    """The settings of offline augmentation. A run also trains with this seed and sampler."""

    count: int = USUAL_COUNT
    depth: int = USUAL_DEPTH
    sampler: str | None = None
    seed: int = 1
    read_back: bool = True
    encoder: str | None = None
    """The pre-trained encoder that reads new pairs back, and that --model encoder starts from."""

    def __post_init__(self) -> None:
        for name, value in (("n", self.count), ("depth", self.depth)):
            if value < 1:
                raise CompgenError(f"{name} must be 1 or more, not {value}")
        check_choice("sampler", self.sampler, (None, *SAMPLERS))


@dataclass(frozen=True)
class Pieces:
    """The subwords that a model reads. By default it reads whole words."""

    bpe: str | None = None
    pieces: int | None = None
    bart: str | None = None
    tokenizer: str | None = None
    moses_lang: str | None = None

    def __post_init__(self) -> None:
        check_choice("bpe", self.bpe, (None, *BPE_FILES))
        check_choice("tokenizer", self.tokenizer, (None, "moses"))


@dataclass(frozen=True)
class Run:
    out: Path
    data: Data
    method: str = ""
    """If it is empty, the model's default method is used."""
    model: str = AUTO_MODEL
    size: str = SIZES[0]
    as_published: bool = False
    compare: bool = False
    refit: bool | None = None
    """By default the final model has every row of SOURCE. True adds the dev and test rows, and False trains once."""
    draws: Draws = Draws()
    pieces: Pieces = Pieces()
    fairseq_flags: tuple[str, ...] = ()
    """More flags for fairseq-train. They override the recipe's."""

    def __post_init__(self) -> None:
        check_choice("method", self.method or None, (None, *METHODS))
        check_choice("size", self.size, SIZES)
        if os.pathsep in str(self.out):
            raise CompgenError(
                f"--out {self.out} has {os.pathsep!r}, at which fairseq would cut it into several folders"
            )
        if self.compare and self.method == "none":
            raise CompgenError("--compare sets a method beside --method none, so it needs another")

    @property
    def follows_the_paper(self) -> bool:
        return self.as_published or self.size == "paper"
