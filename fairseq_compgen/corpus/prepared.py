"""The text half of a prepared folder: its splits, word for word, and the manifest that vouches for them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from fairseq_compgen.corpus.files import damaged, read_lines, read_versioned, write_text, write_versioned
from fairseq_compgen.corpus.pairs import Pair, Splits, as_tsv, fingerprint
from fairseq_compgen.errors import CompgenError

VERSION = 1
MANIFEST = "compgen.json"
SPANS = "spans.json"


def by_fairseq_name(splits: Splits) -> dict[str, list[Pair]]:
    """fairseq-train needs a `valid` split, so training stands in where it could spare no dev set."""
    named = {"train": splits.train, "valid": splits.dev or splits.train, "test": splits.test}
    return {name: pairs for name, pairs in named.items() if pairs}


@dataclass(frozen=True)
class Prepared:
    folder: Path
    name: str
    fingerprints: dict[str, str]

    @classmethod
    def find(cls, folder: Path) -> Prepared | None:
        if not (folder / MANIFEST).is_file():
            return None
        manifest = read_versioned(folder / MANIFEST, VERSION)
        with damaged(folder / MANIFEST):
            return cls(folder, manifest["name"], dict(manifest["splits"]))

    @classmethod
    def write(cls, folder: Path, name: str, splits: Splits) -> None:
        named = by_fairseq_name(splits)
        for split, pairs in named.items():
            write_text(folder / f"{split}.tsv", as_tsv(pairs))
        fingerprints = {split: fingerprint(pairs) for split, pairs in named.items()}
        write_versioned(folder / MANIFEST, VERSION, {"name": name, "splits": fingerprints})

    def pairs(self, split: str) -> list[Pair]:
        """The pairs of a split, or none if the folder lacks it."""
        if split not in self.fingerprints:
            return []
        path = self.folder / f"{split}.tsv"
        pairs = [Pair.from_text(*line.partition("\t")[::2]) for line in read_lines(path)]
        if fingerprint(pairs) != self.fingerprints[split]:
            raise CompgenError(f"{path} has changed since the folder was prepared; run compgen prepare again")
        return pairs

    def splits(self) -> Splits:
        return Splits(self.pairs("train"), self.pairs("valid"), self.pairs("test"))
