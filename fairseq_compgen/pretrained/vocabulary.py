"""Converts Hugging Face's vocabulary of a BART to fairseq's.

Hugging Face maps a piece straight to its row of the embedding. fairseq goes in two steps: encoder.json gives GPT-2's
number for the piece, and the row is that numeral's line in dict.txt. GPT-2 numbers the 256 bytes and then the merges
in order, so both files can be rebuilt, and data that was encoded with the originals stays valid.
"""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

from fairseq.data.encoders.gpt2_bpe_utils import bytes_to_unicode

from fairseq_compgen.core.files import read_bytes, read_lines, write_lines
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.pretrained.folder import GPT2_FILES

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]
MASK = "<mask>"
FILES = ["vocab.json", "merges.txt", "tokenizer.json"]


@dataclass(frozen=True)
class Vocabulary:
    rows: dict[str, int]
    merges: list[str]
    """Each is two pieces, separated by a space."""

    @classmethod
    def read(cls, folder: Path) -> Vocabulary:
        vocab, merges, whole = (folder / name for name in FILES)
        path = vocab if vocab.is_file() and merges.is_file() else whole
        if not path.is_file():
            raise CompgenError(f"{folder} has neither {vocab.name} and {merges.name} nor {whole.name}")
        with failing_as(f"{path} is not a BPE vocabulary"):
            content = json.loads(read_bytes(path))
            if path == vocab:
                lines = [line for line in read_lines(merges) if line.strip() and not line.startswith("#version")]
                return cls(dict(content), lines)
            added = {token["content"]: token["id"] for token in content.get("added_tokens", [])}
            pairs = [merge if isinstance(merge, str) else " ".join(merge) for merge in content["model"]["merges"]]
            return cls(content["model"]["vocab"] | added, pairs)

    @property
    def numbers(self) -> dict[str, int]:
        pieces = [*bytes_to_unicode().values(), *(merge.replace(" ", "") for merge in self.merges), "<|endoftext|>"]
        return {piece: number for number, piece in enumerate(dict.fromkeys(pieces))}

    def write_bpe(self, folder: Path) -> None:
        encoder, merges = GPT2_FILES.values()
        write_lines(folder / encoder, [json.dumps(self.numbers)])
        write_lines(folder / merges, ["#version: 0.2", *self.merges])

    def dictionary(self, size: int) -> list[str]:
        """Lists the lines of dict.txt for an embedding with `size` rows. As in fairseq, a final <mask> is left out."""
        pieces = {row: piece for piece, row in self.rows.items()}
        if [pieces.get(row) for row in range(len(SPECIAL))] != SPECIAL:
            raise CompgenError(f"the vocabulary does not start with {' '.join(SPECIAL)}, as BART's does")
        if any(row >= size and piece != MASK for row, piece in pieces.items()):
            raise CompgenError(misfit("the vocabulary", max(pieces) + 1, size))
        numbers, stop = self.numbers, size - (pieces.get(size - 1) == MASK)
        symbols = (pieces.get(row, f"unused{row}") for row in range(len(SPECIAL), stop))
        return [f"{numbers.get(one, f'added{one}' if one.isdecimal() else one)} 1" for one in symbols]


def misfit(dictionary: str, symbols: int, rows: int) -> str:
    return f"{dictionary} does not fit the checkpoint: it has {symbols} symbols, and the checkpoint's embedding {rows}"
