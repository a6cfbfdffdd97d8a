"""The tokenizer. Its tokens give back a sentence's very characters, so that a value stays whole wherever it moves.

Where two tokens touch, the one that is less likely to be a value carries the joiner:

    pay Ana's 12km, 200,000!    pay Ana ￭'s 12 ￭km ￭, 200,000 ￭!

White space other than a single space is a token too. `cut_marks` is a coarser cut, for targets that copy whole words.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Iterable
from itertools import pairwise

import regex

from fairseq_compgen.core.pairs import NO_BREAK_SPACES, Pair, Words, as_written, shared, words_of

UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
"""Scripts that are written without spaces. Each of their characters is a token."""

IS_UNSPACED = regex.compile(UNSPACED)

ALONE = r"()\[\]{}\"“”„«»¿¡，。、？！：；「」（）"
"""Marks that are never part of a word."""

JOINER = "￭"

SPACE = "\\u0020"
"""Characters of a script without spaces touch their neighbours unless this token stands between them."""

_LETTER = rf"[[\p{{L}}\p{{M}}_]--{UNSPACED}]"
_PIECE = regex.compile(
    rf"(?P<number>(?:^[-−](?=\d))?\d+(?:[.,:]\d+)*)|(?P<unspaced>{UNSPACED}\p{{M}}*)"
    rf"|(?P<word>{_LETTER}+)|(?P<clitic>(?<=\w)['’]{_LETTER}+)|(?P<mark>\X)",
    regex.V1,
)
_LIKE_A_VALUE = {"number": 3, "word": 2, "clitic": 1, "mark": 0}
_RESERVED = frozenset("()[]{}\"',;=:\\")
"""As tokens of their own these are the structure of a target, so in a text they get a backslash."""

_MARK = regex.compile(rf"({UNSPACED}\p{{M}}*|[{ALONE}]|[.,;:!?؟،।](?![\w.,;:!?/=]*[\w/=])|(?<!\w)'|'(?!\w))", regex.V1)
_ODD_SPACE = re.compile(rf"(^\s+|\s+$|\s{{2,}}|[^\S {NO_BREAK_SPACES}])")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


def cut(words: Iterable[str]) -> Words:
    return cut_text(" ".join(words))


def cut_text(text: str) -> Words:
    """Cuts a text into tokens that keep all its white space, even at either end."""
    tokens: list[str] = []
    for number, part in enumerate(_ODD_SPACE.split(text)):
        if number % 2:
            tokens.append(JOINER + "".join(f"\\u{ord(one):04x}" for one in part) + JOINER)
            continue
        for at, pieces in enumerate(map(_pieces, words_of(part))):
            if at and not part.isascii() and (IS_UNSPACED.match(tokens[-1]) or IS_UNSPACED.match(pieces[0])):
                tokens.append(SPACE)
            tokens += pieces
    return tuple(tokens)


def cut_marks(words: Iterable[str]) -> Words:
    """Takes only brackets, quotes and closing punctuation off words, without joiners: `(b12)?` gives `( b12 ) ?`."""
    return tuple([piece for word in words for piece in _marks(word)])


def single_spaced(tokens: Words) -> Words:
    """The tokens of the same text with one plain space for each line break or run of spaces."""
    return cut(words_of(text_of(tokens))) if f"{JOINER}\\u" in "".join(tokens) else tokens


def join(tokens: Iterable[str]) -> Words:
    """The inverse of `cut`."""
    return as_written(text_of(tokens))


def text_of(tokens: Iterable[str]) -> str:
    """The text of some tokens. A joiner at either end is dropped, so any stretch gives its own characters."""
    parts, touches = [], True
    for token in tokens:
        text, touches_left, touches_right = _read(token)
        parts.append(text if touches or touches_left else f" {text}")
        touches = touches_right
    return "".join(parts)


def spaced_as(origin: Words, made: Pair) -> Words:
    """The source of a new pair, spaced as its origin's script is wherever a value of the other kind of script came in.

    `leave Oslo now` with 東京 gets spaces around it, and `去東京。` with Oslo gets none before the full stop.
    """
    if "".join((*origin, *made.source)).replace(JOINER, "").isascii():
        return made.source
    kept = [token for token in origin if token in made.source and bare(token).isalpha()]
    is_unspaced = 2 * sum(bool(IS_UNSPACED.match(token)) for token in kept) > len(kept) and SPACE not in origin
    settled, tokens = {*pairwise(origin), *pairwise(made.target)}, list(made.source[:1])
    for left, right in pairwise(made.source):
        if (left, right) not in settled and SPACE not in (left, right) and JOINER not in left[-1] + right[0]:
            if touch(left, right) and not is_unspaced:
                tokens.append(SPACE)
            elif is_unspaced and not touch(left, right) and not (left + right).isalnum():
                tokens[-1] += JOINER
        tokens.append(right)
    return tuple(tokens)


def reads_as(again: Words, tokens: Words) -> bool:
    """Whether a sentence, cut `again`, has these tokens, apart from the spacing that `spaced_as` changes."""
    if again == tokens or again[:1] != tokens[:1] or not any(map(IS_UNSPACED.match, tokens)):
        return again == tokens
    return without_spacing(again) == without_spacing(tokens)


def without_spacing(tokens: Iterable[str]) -> list[str]:
    return [token.strip(JOINER) for token in tokens if token != SPACE]


def bare(token: str) -> str:
    """A token's characters."""
    return _read(token)[0]


def touch(left: str, right: str) -> bool:
    """Whether no space stands between two neighbouring tokens."""
    return _read(left)[2] or _read(right)[1]


def starts_word(before: str, token: str) -> bool:
    """Whether a token is the first after a word. White space that is a token counts as the next word's."""
    return not touch(before, token) or bare(token).strip(NO_BREAK_SPACES).isspace()


@functools.lru_cache(100_000)
def _marks(word: str) -> Words:
    return tuple([shared(piece) for part in word.split() for piece in _MARK.split(part) if piece])


@functools.lru_cache(200_000)
def _pieces(word: str) -> Words:
    found = list(_PIECE.finditer(word))
    tokens = [_escaped(piece[0]) for piece in found]
    for at in range(1, len(found)):
        left, right = found[at - 1].lastgroup or "", found[at].lastgroup or ""
        if "unspaced" in (left, right):
            continue
        if _LIKE_A_VALUE[left] < _LIKE_A_VALUE[right]:
            tokens[at - 1] += JOINER
        else:
            tokens[at] = JOINER + tokens[at]
    return tuple([shared(f"\\{token}" if token in _RESERVED else token) for token in tokens])


def _escaped(piece: str) -> str:
    """Escapes the joiner, and no-break spaces, at which fairseq would split a token."""
    return "".join(f"\\u{ord(one):04x}" if one in (JOINER, *NO_BREAK_SPACES) else one for one in piece)


@functools.lru_cache(200_000)
def _read(token: str) -> tuple[str, bool, bool]:
    """A token's characters, and whether it touches its left and its right neighbour."""
    text, is_unspaced = token.strip(JOINER), token == SPACE or bool(IS_UNSPACED.match(token))
    text = text[1:] if text[:1] == "\\" and text[1:] in _RESERVED else _ESCAPE.sub(lambda m: chr(int(m[1], 16)), text)
    return text, is_unspaced or token.startswith(JOINER), is_unspaced or token.endswith(JOINER)
