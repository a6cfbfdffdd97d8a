"""Splits the words of each side of a pair into pieces, and merges them again."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from fairseq_compgen.core.pairs import Pair, Words, words_of
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.pretrained.folder import GPT2_FILES
from fairseq_compgen.subwords.moses import Moses

START = "<s>"

SENTENCEPIECE_MODEL = "sentencepiece.bpe.model"

BPE_FILES = {
    "gpt2": GPT2_FILES,
    "sentencepiece": {"sentencepiece_model": SENTENCEPIECE_MODEL},
}
"""For each `--bpe`, fairseq's flags, and the names that their files have in our folders."""


class Bpe(Protocol):
    def encode(self, text: str) -> str: ...

    def decode(self, text: str) -> str: ...


class SentencePiece:
    def __init__(self, folder: Path) -> None:
        import sentencepiece

        with failing_as("the files of --bpe cannot be read"):
            self._model = sentencepiece.SentencePieceProcessor(model_file=str(folder / SENTENCEPIECE_MODEL))

    def encode(self, text: str) -> str:
        return " ".join(self._model.encode(text, out_type=str))

    def decode(self, text: str) -> str:
        return text.replace(" ", "").replace("▁", " ").strip()


@dataclass(frozen=True)
class Codec:
    """Splits and merges the words of one side. By default it leaves them as they are."""

    bpe: Bpe | None = None
    moses: Moses | None = None
    start: bool = False
    """Whether <s> comes first, as it did in BART's pre-training."""
    space: bool = False
    """Whether the first word also gets a leading space, so that GPT-2's BPE cuts it as it would anywhere else."""

    def split(self, words: Words) -> Words:
        if not (self.bpe or self.moses):
            return words_of(" ".join(words))  # a row that no form can read may hold any white space
        text = " ".join(words)
        text = self.moses.encode(text) if self.moses else text
        text = self.bpe.encode(" " * self.space + text) if self.bpe else text
        return (*[START] * self.start, *text.split())

    def merge(self, pieces: Words) -> Words | None:
        """The words of these pieces, or None if one is not a piece of the BPE."""
        if not (self.bpe or self.moses):
            return pieces
        text = " ".join(pieces[1:] if self.start and pieces[:1] == (START,) else pieces)
        try:
            tokens = tuple((self.bpe.decode(text) if self.bpe else text).split())
        except (ValueError, TypeError, KeyError):
            return None
        return self.moses.decode(tokens) if self.moses else tokens


@dataclass(frozen=True)
class Subwords:
    source: Codec = Codec()
    target: Codec = Codec()

    @classmethod
    def stored(cls, record: dict[str, Any], bpe: Bpe | None) -> Subwords:
        """`record` is the `subwords` of a manifest."""
        sides = [Moses.of(record["moses"], words) for words in record["cut_words"]] if record["moses"] else [None] * 2
        for_bart = record["bpe"] == "gpt2"
        return cls(*(Codec(bpe, moses, start=for_bart, space=for_bart) for moses in sides))

    def __bool__(self) -> bool:
        return any(side.bpe or side.moses for side in (self.source, self.target))

    @property
    def has_bpe(self) -> bool:
        return bool(self.source.bpe or self.target.bpe)

    def split(self, pair: Pair) -> Pair:
        return Pair(self.source.split(pair.source), self.target.split(pair.target))

    def merge(self, pair: Pair) -> Pair | None:
        source, target = self.source.merge(pair.source), self.target.merge(pair.target)
        return None if source is None or target is None else Pair(source, target)
