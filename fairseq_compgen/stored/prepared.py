"""The text files of a prepared folder: its splits as they were read, and the manifest with their fingerprints."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairseq_compgen.core.files import damaged
from fairseq_compgen.core.pairs import Pair, Splits, fingerprint
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.notations import PARSED, stored_notation
from fairseq_compgen.notations.forms import Forms
from fairseq_compgen.notations.protocol import Notation
from fairseq_compgen.notations.types import Types
from fairseq_compgen.stored.known import KNOWN, DataSet
from fairseq_compgen.stored.respelled import without_spelling
from fairseq_compgen.stored.rows import read_pairs, write_pairs
from fairseq_compgen.stored.versions import MANIFEST_FORMAT

MANIFEST = "compgen.json"
SPANS = "spans.json"


def by_fairseq_name(splits: Splits) -> dict[str, list[Pair]]:
    """fairseq-train needs a `valid` split, so the training set is used if there is no dev set."""
    named = {"train": splits.train, "valid": splits.dev or splits.train, "test": splits.test}
    return {name: pairs for name, pairs in named.items() if pairs}


def as_stored(forms: Forms) -> dict[str, Any]:
    """The forms as the manifest holds them, with lists in place of tuples."""
    stored = {role: {"name": form.name, "learned": asdict(form)} for role, form in vars(forms).items()}
    return dict(json.loads(json.dumps(stored)))


@dataclass(frozen=True)
class Prepared:
    folder: Path
    name: str
    fingerprints: dict[str, str]
    forms: dict[str, Any]
    """Each form's name and learned fields. The binary files are in the model's form, and the .tsv files in none."""
    cases: dict[str, list[int]]
    subwords: dict[str, Any] | None
    """The tokenizer and BPE settings of the binary files, or None if they hold whole words."""
    types: Types | None = None
    """What decoding knows of the functions, if the targets are programs. A folder of an earlier release has none."""
    is_respelled: bool = False
    held_out: tuple[str, ...] = ()
    """Of `dev` and `test`, those that were taken from the training file. An older folder does not say."""

    @classmethod
    def find(cls, folder: Path) -> Prepared | None:
        if not (folder / MANIFEST).is_file():
            return None
        manifest = MANIFEST_FORMAT.read(folder / MANIFEST)
        with damaged(folder / MANIFEST):
            splits, forms, cases = (dict(manifest[key]) for key in ("splits", "forms", "cases"))
            subwords, types = manifest.get("subwords"), Types(**manifest["types"]) if manifest.get("types") else None
            is_respelled, held_out = "respelled" in manifest, tuple(manifest.get("held_out", ()))
            return cls(folder, manifest["name"], splits, forms, cases, subwords, types, is_respelled, held_out)

    @classmethod
    def write(
        cls,
        folder: Path,
        name: str,
        splits: Splits,
        forms: Forms,
        subwords: dict[str, Any] | None,
        types: Types | None = None,
        held_out: tuple[str, ...] = (),
    ) -> Prepared:
        named = by_fairseq_name(splits)
        for split, pairs in named.items():
            write_pairs(folder / f"{split}.tsv", pairs)
        fingerprints = {split: fingerprint(pairs) for split, pairs in named.items()}
        stored = as_stored(forms)
        manifest = {"name": name, "splits": fingerprints, "forms": stored, "cases": splits.cases, "held_out": held_out}
        MANIFEST_FORMAT.write(folder / MANIFEST, manifest | {"subwords": subwords, "types": types and asdict(types)})
        return cls(folder, name, fingerprints, stored, splits.cases, subwords, types, held_out=held_out)

    @property
    def data_set(self) -> DataSet:
        return KNOWN.get(self.name, DataSet())

    def read_forms(self) -> Forms:
        kinds = {kind.name: kind for kind in self.data_set.forms}
        with damaged(self.folder / MANIFEST):
            return Forms(**{role: kinds[form["name"]](**form["learned"]) for role, form in self.forms.items()})

    def notation(self) -> Notation:
        """The notation of the targets. This works even where the benchmarks, and so their forms, are not imported."""
        is_parsed = any(form.get("name") in PARSED for form in self.forms.values())
        return stored_notation(self.read_forms() if is_parsed else None, [] if is_parsed else self.pairs("train"))

    @property
    def files(self) -> list[Path]:
        patterns = [MANIFEST, SPANS, "dict.*", "*.bin", "*.idx", *(f"{split}.tsv" for split in self.fingerprints)]
        patterns += ["encoder.json", "*.bpe", "*.bpe.model"] if self.subwords else []
        return [file for pattern in patterns for file in self.folder.glob(pattern)]

    def pairs(self, split: str) -> list[Pair]:
        """The pairs of a split, or none if the folder lacks it."""
        if split not in self.fingerprints:
            return []
        path = self.folder / f"{split}.tsv"
        pairs = read_pairs(path)
        if fingerprint(pairs) != self.fingerprints[split]:
            raise CompgenError(
                f"{path} has changed since the folder was prepared; remove the folder and prepare it again"
            )
        return pairs

    def comparable(self, pairs: Iterable[Pair]) -> Counter[Pair]:
        """Counts rows, in a form in which this folder's equal those of the file that it was made from."""
        return Counter(map(without_spelling, pairs) if self.is_respelled else pairs)

    def splits(self) -> Splits:
        return Splits(self.pairs("train"), self.pairs("valid"), self.pairs("test"), self.cases)
