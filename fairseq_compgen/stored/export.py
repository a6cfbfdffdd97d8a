"""The data of an export: its manifest, and the names of the files beside it."""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import damaged
from fairseq_compgen.stored.versions import Format

EXPORT_FORMAT = Format(2)
"""Version 2 adds the lexicon to the types of programs."""

ABOUT = "PKG-INFO"

MODEL = "model"
"""The folder of an export's package that holds all its data."""

MANIFEST = "export.json"
TOKENIZER = "tokenizer.json"

PIECES, ENCODE, STEP, RESCORE = (f"{name}.onnx" for name in ("pieces", "encode", "step", "rescore"))


@dataclass(frozen=True)
class Search:
    beam: int
    unnormalized: bool
    grammar: bool
    margin: float | None
    length_ratio: float
    length_more: int
    """A target has at most this many tokens more than `length_ratio` times its source's."""


@dataclass(frozen=True)
class Manifest:
    benchmark: str | None
    """The name of the benchmark whose form it has, if that is not one of a user's."""
    form: dict[str, Any]
    """The `name` and `learned` fields of the form that the search obeys."""
    types: dict[str, Any] | None
    subwords: dict[str, Any] | None
    """As in a prepared folder, with the `words` of the training targets."""
    search: Search
    targets: list[str]
    """The target dictionary. A word that the model can only copy is left blank."""
    symbols: dict[str, Any] | None = None
    """For the encoder, the arguments of its `SymbolTable`."""
    digests: dict[str, dict[str, int]] = field(default_factory=dict)
    """For the LSTM, ids by the `digest` of a word: of the blank `targets`, of the `sources` or of their `folded` case,
    and of their `stems`."""

    @classmethod
    def read(cls, folder: Path) -> Manifest:
        content = EXPORT_FORMAT.read(folder / MANIFEST)
        with damaged(folder / MANIFEST):
            return cls(search=Search(**content.pop("search")), **content)

    def write(self, folder: Path) -> None:
        EXPORT_FORMAT.write(folder / MANIFEST, asdict(self))


def model_folder(export: Path) -> Path | None:
    """Finds the data of an export, or of its package once that is installed. None for any other folder."""
    found = [*export.glob(f"{MODEL}/{MANIFEST}"), *export.glob(f"*/{MODEL}/{MANIFEST}")]
    is_export = len(found) == 1 and (found[0].parents[1] == export or (export / ABOUT).is_file())
    return found[0].parent if is_export else None


def digest(word: str) -> str:
    return hashlib.blake2s(word.encode(errors="surrogatepass"), digest_size=8).hexdigest()
