"""Builds the BPE that a folder or fairseq's settings name."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.subwords.codec import BPE_FILES, Bpe, SentencePiece


def build_bpe(cfg: Any) -> Bpe | None:
    """Builds the BPE that fairseq's settings name, if any."""
    from fairseq.data import encoders  # fairseq takes seconds to import

    with failing_as("the files of --bpe cannot be read"):
        bpe: Bpe | None = encoders.build_bpe(cfg)
    return bpe


def load_bpe(kind: str, folder: Path) -> Bpe | None:
    if kind == "sentencepiece":
        return SentencePiece(folder)
    from omegaconf import OmegaConf

    files = {flag: str(folder / name) for flag, name in BPE_FILES[kind].items()}
    return build_bpe(OmegaConf.create({"_name": kind, **files}))
