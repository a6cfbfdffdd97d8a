"""Chooses between the English encoder and the multilingual one, by the training sentences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import bare
from fairseq_compgen.pretrained import failing_as
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER, fetch_encoder

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

FOREIGN = 0.25
"""The share of foreign words from which a text gets the multilingual encoder.

English data sets have under 0.07, and German requests 0.53.
"""


def encoder_for(train: Sequence[Pair]) -> str:
    """`train` is in the model's form. Words that a target copies do not count, since names are foreign anywhere."""
    from tokenizers import Tokenizer

    with failing_as(f"the encoder {DEFAULT_ENCODER} cannot be loaded"):
        tokenizer = Tokenizer.from_file(str(fetch_encoder(DEFAULT_ENCODER) / "tokenizer.json"))

    def is_foreign(word: str) -> bool:
        """Whether the English tokenizer breaks the word up, lacks it, or has it only as a letter of another script."""
        pieces = tokenizer.encode(word, add_special_tokens=False).tokens
        return any(
            piece.startswith("##") or piece == tokenizer.model.unk_token or not piece.isascii() for piece in pieces
        )

    words = Counter(word for pair in set(train) for word in _own_words(pair))
    foreign = sum(count for word, count in words.items() if is_foreign(word))
    return MULTILINGUAL_ENCODER if foreign > FOREIGN * words.total() else DEFAULT_ENCODER


def _own_words(pair: Pair) -> list[str]:
    copied = {bare(token).casefold() for token in pair.target}
    return [word for word in map(bare, pair.source) if word.casefold() not in copied and any(map(str.isalpha, word))]
