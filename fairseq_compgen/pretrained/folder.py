"""The folder that `compgen convert-bart` writes."""

from __future__ import annotations

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

from fairseq_compgen.data.files import cache_folder, damaged, read_versioned

logger = logging.getLogger(__name__)

VERSION = 1
GPT2_FILES = {"gpt2_encoder_json": "encoder.json", "gpt2_vocab_bpe": "vocab.bpe"}
RECORD = "bart.json"
MODEL = "model.pt"
DICTIONARY = "dict.txt"
DEFAULT_BART = "facebook/bart-base"


@dataclass(frozen=True)
class Bart:
    folder: Path
    name: str
    """What it was converted from."""
    fingerprint: str
    """Of its weights."""
    sizes: dict[str, int | str]
    """fairseq's settings for its architecture."""

    @classmethod
    def read(cls, folder: Path) -> Bart:
        record = read_versioned(folder / RECORD, VERSION)
        with damaged(folder / RECORD):
            return cls(folder, record["name"], record["fingerprint"], dict(record["sizes"]))

    @classmethod
    def fetch(cls, name: str) -> Bart:
        """A converted folder as it is. Anything else that `convert-bart` takes is converted once, into the cache."""
        source = Path(name)
        if (source / RECORD).is_file():
            return cls.read(source)
        files = sorted(source.resolve().iterdir()) if source.is_dir() else []
        state = repr([name if not files else "", *((str(file), file.stat().st_mtime_ns) for file in files)])
        folder = cache_folder() / "bart" / f"{source.name}.{hashlib.sha256(state.encode()).hexdigest()[:12]}"
        if not (folder / RECORD).is_file():
            from fairseq_compgen.pretrained.convert import convert  # torch takes seconds to import

            logger.info("converting %s into %s", name, folder)
            convert(name, folder)
        return cls.read(folder)

    @property
    def positions(self) -> int:
        return min(int(self.sizes[f"max_{side}_positions"]) for side in ("source", "target"))

    @property
    def flags(self) -> dict[str, list[str]]:
        """For fairseq-train."""
        sizes = {f"--{name.replace('_', '-')}": [str(value)] for name, value in self.sizes.items()}
        return {"--finetune-from-model": [str(self.folder / MODEL)], **sizes}
