"""The subwords of a prepared folder: what was asked for, how it is learned, and how it is read again."""

from __future__ import annotations

import hashlib
import io
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import damaged, read_bytes
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained.folder import DICTIONARY, Bart
from fairseq_compgen.stored.prepared import MANIFEST, Prepared
from fairseq_compgen.subwords.bpe import load_bpe
from fairseq_compgen.subwords.codec import BPE_FILES, Subwords
from fairseq_compgen.subwords.moses import Moses

DEFAULT_PIECES = 1000


@dataclass(frozen=True)
class Plan:
    bpe: str | None = None
    pieces: int | None = None
    """The most pieces that a sentencepiece model may learn."""
    moses: str | None = None
    """The language of the Moses tokenizer."""
    bart: Bart | None = None
    """For `gpt2`: the BART whose BPE and dictionary are used."""

    @classmethod
    def stored(cls, prepared: Prepared) -> Plan:
        if not (record := prepared.subwords) or record.get("bpe") == "gpt2":
            return cls()
        with damaged(prepared.folder / MANIFEST):
            return cls(record["bpe"], record["pieces"], record["moses"])

    @property
    def name(self) -> str:
        """The description that folders and results record. It is empty for whole words."""
        parts = [f"moses {self.moses}"] if self.moses else []
        if self.bart:
            files = (read_bytes(self.bart.folder / name) for name in (DICTIONARY, *BPE_FILES["gpt2"].values()))
            parts.append(f"gpt2 {hashlib.sha256(b''.join(files)).hexdigest()[:12]}")
        elif self.bpe:
            parts.append(f"{self.bpe} {self.pieces}")
        return ", ".join(parts)

    def write(self, folder: Path, train: Sequence[Pair]) -> dict[str, Any] | None:
        """Puts the BPE's files in the folder, and returns what its manifest must hold."""
        if not (self.bpe or self.moses):
            return None
        record: dict[str, Any] = {"name": self.name, "bpe": self.bpe, "pieces": self.pieces, "moses": self.moses}
        texts = [" ".join(side) for pair in train for side in pair]
        if self.moses:
            moses = Moses.of(self.moses)
            record["cut_words"] = [moses.cut_words(side) for side in zip(*train, strict=True)]
            texts = list(map(moses.encode, texts))
        if self.bart:
            record["bart"] = self.bart.name
            for name in BPE_FILES["gpt2"].values():
                shutil.copyfile(self.bart.folder / name, folder / name)
        elif self.bpe:
            (name,) = BPE_FILES[self.bpe].values()
            (folder / name).write_bytes(_train_sentencepiece(texts, self.pieces or DEFAULT_PIECES))
        return record


def _train_sentencepiece(texts: list[str], pieces: int) -> bytes:
    """Trains a model that normalises nothing, since a prediction must match its reference letter for letter."""
    import sentencepiece

    least = len(set("".join(texts) + " ")) + 3
    if pieces < least:
        raise CompgenError(f"--pieces must be at least {least}, for the characters of this data, not {pieces}")
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=model,
        model_type="bpe",
        vocab_size=pieces,
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        max_sentence_length=2**20,
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def stored_subwords(prepared: Prepared) -> Subwords:
    if not (record := prepared.subwords):
        return Subwords()
    with damaged(prepared.folder / MANIFEST):
        return Subwords.stored(record, load_bpe(record["bpe"], prepared.folder) if record["bpe"] else None)
