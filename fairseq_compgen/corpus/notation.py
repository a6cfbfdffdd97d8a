"""Splits a user's pairs into tokens, and puts tokens together again as the user's training set has them."""

from __future__ import annotations

import functools
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypeVar

import regex

from fairseq_compgen.corpus.forms import Form
from fairseq_compgen.corpus.pairs import Pair, Words
from fairseq_compgen.corpus.terms import CLOSER, QUOTES, parse

_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
"""Scripts that are written without spaces. Each of their characters is a token."""

_ALONE = r"()\[\]{}\"“”„«»¿¡，。、？！：；「」（）"
_TEXT_MARK = rf"{_UNSPACED}\p{{M}}*|[{_ALONE}]|[.,;:!?؟،।](?![\w.,;:!?/=]*[\w/=])|(?<!\w)'|'(?!\w)"
_TEXT = regex.compile(f"({_TEXT_MARK})", regex.V1)
_CODE = regex.compile(
    rf"({_UNSPACED}\p{{M}}*|[{_ALONE},;]|(?<![\w])[=<>!]*=+>?|(?<=\p{{Alnum}})[=<>!]*=+>?|[.:!?]$|^:(?=[\d-]))"
)
_STRING = regex.compile(r"""((?<![\w'])'(?:[^'\\]|\\.|(?<=\w)'(?=\w))*+'(?!\w)|"(?:[^"\\]|\\.)*+")""")
_IS_UNSPACED = regex.compile(_UNSPACED)

USUAL = 0.9
"""The share of training that makes something a rule of the notation."""

MATCHED = 0.97

Token = TypeVar("Token")

Spacing = dict[str, bool]
"""Whether two tokens touch. A key is their kinds, the left token itself with the right one's kind, or one kind."""


@functools.lru_cache(100_000)
def _pieces(word: str, code: bool) -> Words:
    return tuple([sys.intern(piece) for piece in (_CODE if code else _TEXT).split(word) if piece])


def split_source(words: Iterable[str]) -> Words:
    """Punctuation at the ends of words becomes tokens."""
    return tuple([piece for word in words for piece in _pieces(word, False)])


def split_target(words: Words) -> Words:
    """Brackets, commas, quotes and equals signs become tokens. Between quotes is text, split as a source is."""
    tokens: list[str] = []
    for number, stretch in enumerate(_STRING.split(" ".join(words))):
        if number % 2 == 0:
            tokens += [piece for word in stretch.split() for piece in _pieces(word, True)]
            continue
        quote, inside = stretch[0], stretch[1:-1].split()
        tokens.append(quote)
        for word in inside:
            # A quote inside must not become a token, which would end the text.
            pieces = _pieces(word, False)
            tokens += [word] if quote in pieces else pieces
        tokens.append(quote)
    return tuple(tokens)


@dataclass(frozen=True)
class Notation(Form):
    """`answer(f(x))` is six tokens to a model, and comes back as `answer(f(x))`."""

    name: ClassVar[str] = "tokens"
    source_spacing: Spacing
    target_spacing: Spacing
    capitalised: list[str]
    """Words that lose the capital that they have at the start of a source, so that they can move."""
    starts_capital: bool
    lower: bool
    """Whether sources are read in lower case, because targets copy their words so."""
    bracketed: bool
    """Whether most training targets have brackets, and nearly all of those match."""

    @classmethod
    def learn(cls, train: Sequence[Pair]) -> Notation:
        train = list(dict.fromkeys(train))
        split = [Pair(split_source(pair.source), split_target(pair.target)) for pair in train]
        copied = Counter(
            (word in pair.target, word.lower() in pair.target)
            for pair in split
            for word in pair.source
            if word != word.lower()
        )
        inner = {word for pair in split for word in pair.source[1:]}
        kept = inner | {token for pair in split for token in pair.target}
        firsts = [pair.source[0] for pair in split]
        return cls(
            _learn_spacing((pair.source, tokens.source) for pair, tokens in zip(train, split, strict=True)),
            _learn_spacing((pair.target, tokens.target) for pair, tokens in zip(train, split, strict=True)),
            sorted({word for word in firsts if word not in kept and word.lower() in inner}),
            starts_capital=sum(word[0].isupper() for word in firsts) >= USUAL * len(firsts),
            lower=copied[False, True] > 0 and copied[True, False] <= (1 - USUAL) * copied[False, True],
            bracketed=2 * sum(not CLOSER.keys().isdisjoint(pair.target) for pair in split) >= len(split)
            and sum(bool(parse(pair.target)) for pair in split) >= MATCHED * len(split),
        )

    def source(self, words: Words) -> Words:
        tokens = split_source(words)
        if tokens[:1] and tokens[0] in self.capitalised:
            return (tokens[0].lower(), *tokens[1:])
        return tokens

    def encode(self, pair: Pair) -> Pair:
        return Pair(self.source(pair.source), split_target(pair.target))

    def decode(self, pair: Pair) -> Pair:
        source = _joined(pair.source, self.source_spacing)
        if source and self.starts_capital and source[0].capitalize() in self.capitalised:
            source = (source[0].capitalize(), *source[1:])
        return Pair(source, _joined(pair.target, self.target_spacing))

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        return Pair(pair.source, closed(pair.target)) if self.bracketed and old.name != self.name else pair


@dataclass(frozen=True)
class ModelNotation(Notation):
    """The same for a model. It can copy a name only if both sides spell it alike, and it is spared counting out
    the brackets that end a target."""

    name: ClassVar[str] = "model tokens"

    @classmethod
    def of(cls, notation: Notation) -> ModelNotation:
        return cls(**vars(notation))

    @property
    def symbols(self) -> Words:
        return tuple(CLOSER.values()) if self.bracketed else ()

    def source(self, words: Words) -> Words:
        return split_source(word.lower() for word in words) if self.lower else super().source(words)

    def encode(self, pair: Pair) -> Pair:
        return Pair(self.source(pair.source), self._opened(split_target(pair.target)))

    def decode(self, pair: Pair) -> Pair:
        return super().decode(Pair(pair.source, closed(pair.target) if self.bracketed else pair.target))

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        source = tuple([word.lower() for word in pair.source]) if self.lower else pair.source
        return Pair(source, self._opened(pair.target))

    def penalty(self, official: Pair) -> float:
        return float("inf") if self.bracketed and not parse(split_target(official.target)) else 0

    def _opened(self, tokens: Words) -> Words:
        return opened(tokens) if self.bracketed else tokens


def opened(tokens: tuple[Token, ...]) -> tuple[Token, ...]:
    """Without the closers that end it."""
    stop = len(tokens)
    while stop and tokens[stop - 1] in CLOSER.values():
        stop -= 1
    return tokens[:stop]


def closed(tokens: Words) -> Words:
    """With the closers of the brackets that are still open."""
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


def _joints(tokens: Words) -> Iterator[tuple[str, str, str]]:
    """For each two tokens side by side: the left one, its kind and that of the right one."""
    quote, left, left_kind = "", "", ""
    for token in tokens:
        if token in QUOTES and quote in ("", token):
            start = end = token + ("closes" if quote else "opens")
            quote = "" if quote else token
        else:
            start, end = _kinds(token, bool(quote))
        if left:
            yield left, left_kind, start
        left, left_kind = token, end


@functools.lru_cache(100_000)
def _kinds(token: str, quoted: bool) -> tuple[str, str]:
    """Of its start and its end. Spacing in a text need not be that of the code around it."""

    def kind(character: str) -> str:
        return "unspaced" if _IS_UNSPACED.match(token) else "word" if character.isalnum() else character

    start, end = kind(token[0]), kind(token[-1]) if len(token) == 1 or token[-1] == "=" else kind("w")
    return (f"{start}-quoted" if quoted and start != "word" else start), (
        f"{end}-quoted" if quoted and end != "word" else end
    )


def _keys(left: str, left_kind: str, right_kind: str) -> tuple[str, str, str, str]:
    return f"{left_kind} {right_kind} {left}", f"{left_kind} {right_kind}", f"{left_kind} ", f" {right_kind}"


def _learn_spacing(sides: Iterable[tuple[Words, Words]]) -> Spacing:
    """From (words, their tokens). The majority decides."""
    seen: Counter[tuple[tuple[str, str, str], bool]] = Counter()
    for words, tokens in sides:
        text, at = " ".join(words), 0
        for joint in _joints(tokens):
            at += len(joint[0])
            touch = text[at] != " "
            at += not touch
            seen[joint, touch] += 1
    votes: dict[str, int] = defaultdict(int)
    for (joint, touch), count in seen.items():
        own, both, left, right = _keys(*joint)
        for key in (own, both, *[left] * (joint[2] == "word"), *[right] * (joint[1] == "word")):
            votes[key] += count if touch else -count
    spacing: Spacing = {}
    if any(touch for _, touch in seen):
        for joint, _ in seen:
            own, both, *sides_alone = _keys(*joint)
            spacing[both] = votes[both] > 0
            if votes[own] and (votes[own] > 0) != spacing[both]:
                spacing[own] = votes[own] > 0
            spacing.update({key: True for key in sides_alone if votes[key] > 0 and key.strip() != "word"})
    return spacing


def _joined(tokens: Words, spacing: Spacing) -> Words:
    if not spacing:
        return tokens
    words = list(tokens[:1])
    for joint, token in zip(_joints(tokens), tokens[1:], strict=True):
        own, both, left, right = _keys(*joint)
        if spacing.get(own, spacing.get(both, left in spacing or right in spacing)):
            words[-1] += token
        else:
            words.append(token)
    return tuple(words)
