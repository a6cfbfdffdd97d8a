"""Finds the brackets, commas and quotes of a target that has no parser of its own, and balances the brackets."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import TypeVar

import regex

from fairseq_compgen.core.pairs import Words, shared
from fairseq_compgen.core.text import ALONE, UNSPACED, cut_marks

CLOSER = {"(": ")", "[": "]", "{": "}"}
BRACKETS: dict[str | int, int] = {**dict.fromkeys(CLOSER, 1), **dict.fromkeys(CLOSER.values(), -1)}
"""Each bracket, with what it adds to the depth."""

QUOTES = ("'", '"')

_CODE = regex.compile(
    rf"({UNSPACED}\p{{M}}*|[{ALONE},;]|(?<![\w])[=<>!]*=+>?|(?<=\p{{Alnum}})[=<>!]*=+>?|[.:!?]$|^:(?=[\d-]))"
)
_STRING = regex.compile(r"""((?<![\w'])'(?:[^'\\]|\\.|(?<=\w)'(?=\w))*+'(?!\w)|"(?:[^"\\]|\\.)*+")""")

Token = TypeVar("Token")


@functools.lru_cache(100_000)
def _pieces(word: str) -> Words:
    return tuple([shared(piece) for piece in _CODE.split(word) if piece])


def split_target(words: Words) -> Words:
    """Brackets, commas, quotes and equals signs become tokens. Between quotes is text, split as a source is."""
    tokens: list[str] = []
    for number, stretch in enumerate(_STRING.split(" ".join(words))):
        if number % 2 == 0:
            tokens += [piece for word in stretch.split() for piece in _pieces(word)]
            continue
        quote, inside = stretch[0], stretch[1:-1].split()
        tokens.append(quote)
        for word in inside:
            # A quote inside must not become a token, which would end the text.
            pieces = cut_marks([word])
            tokens += [word] if quote in pieces else pieces
        tokens.append(quote)
    return tuple(tokens)


def opened(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    """Drops the closing brackets at the end: `f ( g ( a ) )` becomes `f ( g ( a`."""
    stop = len(tokens)
    while stop and tokens[stop - 1] in CLOSER.values():
        stop -= 1
    return tokens[:stop]


def closed(tokens: Words) -> Words:
    """The inverse of `opened`: closes every bracket that is still open."""
    waiting, at = [], 0
    while at < len(tokens):
        token, at = tokens[at], at + 1
        if token in CLOSER:
            waiting.append(CLOSER[token])
        elif waiting and token == waiting[-1]:
            waiting.pop()
        elif token in QUOTES and token in tokens[at:]:
            at = tokens.index(token, at) + 1
    return (*tokens, *reversed(waiting))


def mostly_bracketed(targets: Iterable[Words]) -> bool:
    """Whether at least half of the targets hold a bracket. They may be words or tokens."""
    has_bracket = [not BRACKETS.keys().isdisjoint("".join(target)) for target in targets]
    return 2 * sum(has_bracket) >= len(has_bracket)
