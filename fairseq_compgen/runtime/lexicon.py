"""What a model knows of a word beyond its id: its shape, and which training word has the same stem."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fairseq_compgen.core.text import JOINER

SHAPES = ("lower", "title", "upper", "digits", "number", "mark", "joined")

MIN_STEM = 4
MAX_ENDING = 3


def shape_of(word: str) -> int:
    text = word.strip(JOINER)
    if any(map(str.isdecimal, text)):
        return SHAPES.index("digits" if text.isdecimal() else "number")
    if not any(map(str.isalpha, text)):
        return SHAPES.index("mark")
    case = "upper" if text.isupper() and len(text) > 1 else "title" if text[0].isupper() else "lower"
    return SHAPES.index("joined" if text != word else case)


def stem_table(words: Sequence[str], ranks: Sequence[int]) -> dict[str, int]:
    """Maps each stem to the index of the word that has it. Of several words, the one with the highest rank wins."""
    ranked = sorted(range(len(words)), key=ranks.__getitem__)
    return {stem: index for index in ranked for stem in _stems(words[index])}


def by_stem(word: str, look_up: Callable[[str], int | None], missing: int) -> int:
    """Looks up the longest stem of a word that a `stem_table` has."""
    return next((index for index in map(look_up, _stems(word)) if index is not None), missing)


def _stems(word: str) -> list[str]:
    """`bakery` gives `bakery`, `baker` and `bake`."""
    return [word[:size] for size in range(len(word), max(len(word) - MAX_ENDING, MIN_STEM) - 1, -1)]
