"""Cuts a sentence of words into the pieces of a pre-trained tokenizer, and links each piece to its words."""

from __future__ import annotations

from typing import Any, NamedTuple

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.text import bare, touch


class Window(NamedTuple):
    """As many pieces as the transformer reads at once."""

    ids: list[int]
    links: list[tuple[int, int]]
    """A piece, and a word whose vector it goes into. The word after the last stands for the sentence."""


def pieces_of(tokenizer: Any, words: Words, prefix: str = "") -> list[Window]:
    """Returns what a transformer reads: one window, or several for a long sentence. The `prefix` belongs to no word."""
    text, word_at = spelled(words)
    first, word_at = tokenizer.encode(prefix + text), [-1] * len(prefix) + word_at
    windows = []
    for part in (first, *first.overflowing):
        owners = (sorted({*word_at[start:stop], len(words)} - {-1}) for start, stop in part.offsets)
        windows.append(Window(part.ids or [0], [(piece, word) for piece, own in enumerate(owners) for word in own]))
    return windows


def word_pieces(tokenizer: Any, word: str) -> list[int]:
    """Returns the pieces of a word out of its context."""
    return tokenizer.encode(bare(word), add_special_tokens=False).ids or [0]


def spelled(words: Words) -> tuple[str, list[int]]:
    """Returns the sentence as it was typed, and the number of each character's word, or -1 for a space."""
    parts, word_at = [], []
    for at, word in enumerate(words):
        space, text = " " * (at > 0 and not touch(words[at - 1], word)), bare(word)
        parts += [space, text]
        word_at += [-1] * len(space) + [at] * len(text)
    return "".join(parts), word_at
