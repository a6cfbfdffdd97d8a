"""Works out which subwords were used on a data folder that the user encoded."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.subwords.bpe import build_bpe
from fairseq_compgen.subwords.codec import START, Bpe, Codec, Subwords
from fairseq_compgen.subwords.moses import Moses

SAMPLE_SIZE = 200

_WORD_START, _CONTINUED = "▁", "@@"

GPT2_FLAGS = "--bpe gpt2 --gpt2-encoder-json encoder.json --gpt2-vocab-bpe vocab.bpe"


class SeenPieces:
    """Stands in for a BPE whose pieces show where words end, as those of sentencepiece and subword-nmt do.

    Both cut each word on its own, so a word has the pieces that training gave it. Any other is left whole.
    """

    def __init__(self, rows: Sequence[Words], marks_starts: bool) -> None:
        self._word = re.compile(rf"\S+(?: [^\s{_WORD_START}]+)*" if marks_starts else rf"(?:\S+{_CONTINUED} )*\S+")
        self._marks = re.compile(f"{_WORD_START}| " if marks_starts else f"{_CONTINUED} ")
        self._pieces = {self.decode(word): word for row in rows for word in self._word.findall(" ".join(row))}

    def encode(self, text: str) -> str:
        return " ".join(self._pieces.get(word, word) for word in text.split())

    def decode(self, text: str) -> str:
        return " ".join(self._marks.sub("", word) for word in self._word.findall(text))


def find_subwords(pairs: Sequence[Pair], bpe_cfg: Any, tokenizer_cfg: Any) -> Subwords:
    """Infers each side's codec from the training pairs, and from fairseq's `--bpe` and `--tokenizer`."""
    from fairseq.data import encoders

    bpe = build_bpe(bpe_cfg)
    is_moses = tokenizer_cfg and tokenizer_cfg._name == "moses"
    moses = Moses(encoders.build_tokenizer(tokenizer_cfg).encode) if is_moses else None
    sources, targets = ([row for row in side if row] for side in zip(*pairs, strict=True))
    subwords = Subwords(_codec(sources, bpe, moses), _codec(targets, bpe, moses))
    if bpe and bpe not in (subwords.source.bpe, subwords.target.bpe):
        raise CompgenError(f"--bpe {bpe_cfg._name} does not give the training data's pieces; name the files that did")
    return subwords


def are_numerals(words: Iterable[str]) -> bool:
    return all(word.isdecimal() or word in (START, "<unk>") for word in words)


def refuse_numerals(pairs: Sequence[Pair]) -> None:
    """Stops if pairs that should be in words are still GPT-2's numerals."""
    if are_numerals(word for pair in pairs for side in pair for word in side):
        raise CompgenError(
            f"the training data holds only numerals, as GPT-2's BPE writes them. To find its words, pass {GPT2_FLAGS}"
            " with the files that encoded it. If the numerals are its words, use fairseq-compgen prepare"
        )


def _codec(rows: Sequence[Words], bpe: Bpe | None, moses: Moses | None) -> Codec:
    """The first codec under which most rows survive merging and splitting. A side may have skipped BPE or Moses."""
    start = all(row[0] == START for row in rows)
    bare = [row[start:] for row in rows]
    seen = None
    if all(row[0].startswith(_WORD_START) for row in bare if row):
        seen = SeenPieces(bare, marks_starts=True)
    elif any(piece.endswith(_CONTINUED) and piece != _CONTINUED for row in bare for piece in row[:-1]):
        seen = SeenPieces(bare, marks_starts=False)
    sample = rows[:: len(rows) // SAMPLE_SIZE + 1]
    for chosen, tokenizer, space in product([bpe or seen, None], [moses, None], [False, True]):
        codec = Codec(chosen, tokenizer, start, space)
        if 2 * sum(codec.split(codec.merge(row) or ()) == row for row in sample) > len(sample):
            return codec
    return Codec()
