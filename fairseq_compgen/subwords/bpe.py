"""Builds the BPE that a folder or fairseq's settings name."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.subwords.codec import BPE_FILES, Bpe, SentencePiece


def build_bpe(cfg: Any) -> Bpe | None:
    """Builds the BPE that fairseq's settings name, if any."""
    from fairseq.data import encoders  # fairseq takes seconds to import

    try:
        bpe: Bpe | None = encoders.build_bpe(cfg)
    except Exception as error:  # each library raises its own type for a missing or broken file
        raise CompgenError(f"the files of --bpe cannot be read ({type(error).__name__}: {error!s:.200})") from None
    return bpe


def load_bpe(kind: str, folder: Path) -> Bpe | None:
    if kind == "sentencepiece":
        return SentencePiece(folder)
    from omegaconf import OmegaConf

    files = {flag: str(folder / name) for flag, name in BPE_FILES[kind].items()}
    return build_bpe(OmegaConf.create({"_name": kind, **files}))
