"""A sentence with its target, reduced to what the doubt looks at: words, functions, values and what is used."""

from __future__ import annotations

import functools
import hashlib
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from fairseq_compgen.core.copies import name_words
from fairseq_compgen.core.pairs import Pair, Words, words_of
from fairseq_compgen.core.text import bare, text_of
from fairseq_compgen.core.trees import CALL, Tree
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.values import MOMENT, NUMBER, Mention, find
from fairseq_compgen.values.chart import places
from fairseq_compgen.values.languages import common_words

NOW = datetime(2024, 6, 12, 10, 7, 13)
"""Any moment will do to find where a sentence says a value. This one is odd, so that only `now` is read as it."""

STEM, SHORTENED = 5, 3
"""The letters of a stem, and the fewest of a day's or a month's short name."""


class Slot(NamedTuple):
    key: str
    text: str
    places: frozenset[int]
    """The sentence's tokens that name it, as `living` and `room` name `living_room`."""


class Outline(NamedTuple):
    tokens: Words
    stems: list[str]
    """One for each token. It is empty for a mark, and `0` for a part of a number, a time or a date."""
    mentions: list[Mention]
    """The clear ones that are no part of another."""
    used: set[int]
    functions: tuple[str, ...]
    """Those of a target with slots. Any other target has the one function ``."""
    arguments: list[Slot]
    has_slots: bool

    @classmethod
    def of(cls, pair: Pair, form: Form, languages: Sequence[str]) -> Outline:
        tokens = form.source(words_of(" ".join(pair.source)))
        stems, mentions = list(map(stem, tokens)), _outermost(find(tokens, languages, NOW))
        tree = form.tree(pair) if isinstance(form, Typed) and form.has_slots else None
        if isinstance(form, Typed) and tree and form.has_words:
            tree = form.checked(form.with_words(tree, tokens))
        in_mention = places(mentions)
        leaves = _leaves(tree, "") if tree else ()
        arguments = [Slot(key, text, _naming(text, stems, in_mention)) for key, text in leaves]
        functions = sorted({node.text for node in tree.walk() if node.kind == CALL}) if tree else []
        used = form.used(pair).union(*(one.places for one in arguments))
        texts = ["".join(one.text.split()) for one in arguments if " " in one.text]  # `6 : 30` is `6:30`
        for one in mentions:
            said = "".join(map(bare, tokens[one.start : one.stop]))
            used |= set(range(one.start, one.stop)) if any(said in text for text in texts) else set()
        stems = ["0" if at in in_mention else one for at, one in enumerate(stems)]
        return cls(tokens, stems, mentions, used, tuple(functions or [""]), arguments, tree is not None)

    @property
    def words(self) -> list[int]:
        """The places of the words, without marks and values."""
        return [at for at, one in enumerate(self.stems) if one not in ("", "0")]

    def text(self, start: int, stop: int) -> str:
        return text_of(self.tokens[start:stop])


def stem(token: str) -> str:
    """The start of a word, which `light`, `Lights` and `lighting` share. It is empty for a mark."""
    text = bare(token).casefold().replace("’", "'")
    if any(map(str.isdecimal, text)):
        return "0"
    return (text.removesuffix("s") if len(text) > 3 else text)[:STEM] if any(map(str.isalpha, text)) else ""


@functools.cache
def common_stems(languages: tuple[str, ...]) -> frozenset[str]:
    """What is no content word: function words, marks and values."""
    return frozenset({"", "0", *(stem(word) for language in languages for word in common_words(language))})


def name_stems(name: str) -> set[str]:
    """The stems of the words in `simulate_presence` or `FindBus`."""
    return set(map(stem, name_words(re.sub(r"\d", " ", name))))


def fact(*parts: str) -> str:
    """A short digest. What is learned is stored as these, so that no wording of a training sentence is."""
    return hashlib.blake2s("\0".join(parts).encode(errors="surrogatepass"), digest_size=5).hexdigest()


def _naming(text: str, stems: Sequence[str], in_mention: set[int]) -> frozenset[int]:
    """Every word of the value must be there. `hall` names `hallway`, and the date `Monday` names `mon`."""

    def naming(word: str) -> set[int]:
        return {
            at
            for at, one in enumerate(stems)
            if one == word
            or (len(one) >= STEM - 1 and word.startswith(one))
            or (len(word) >= SHORTENED and at in in_mention and one.startswith(word))
        }

    found = list(map(naming, set(map(stem, text.split())) - {"", "0"} if " " in text else name_stems(text)))
    return frozenset().union(*found) if all(found) else frozenset()


def _leaves(node: Tree, key: str) -> Iterator[tuple[str, str]]:
    """An item of a list has the list's key, and an argument without a key has its function's name."""
    key = node.key or key
    if node.is_leaf:
        yield key, node.text
    for child in node.children:
        yield from _leaves(child, node.text if node.kind == CALL else key)


def _outermost(mentions: Sequence[Mention]) -> list[Mention]:
    """Also drops `now`, which asks for nothing that acting at once would miss."""
    present = [one for one in mentions if one.kind == MOMENT and one.readings[0].value == NOW]
    kept: list[Mention] = []
    clear = (one for one in mentions if one.is_clear and one.kind != MOMENT)
    for one in sorted(clear, key=lambda one: (one.start - one.stop, one.kind == NUMBER)):
        if not any(other.start <= one.start and one.stop <= other.stop for other in (*kept, *present)):
            kept.append(one)
    return sorted(kept, key=lambda one: one.start)
