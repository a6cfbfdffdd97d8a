"""Learns where a file puts spaces between tokens, so that `f ( x )` is written back as `f(x)`."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise

from fairseq_compgen.core.pairs import Words, as_written
from fairseq_compgen.core.splice import row_of
from fairseq_compgen.core.text import IS_UNSPACED, cut_marks
from fairseq_compgen.core.tokens import BRACKETS, QUOTES, split_target

Spacing = dict[str, bool]
"""Whether two neighbouring tokens touch. A key names their kinds, as in `word (`; or their kinds and the left token,
as in `word ( not`; or the kind of one side alone, as in `( `."""

Exceptions = dict[str, str]
"""The white space between two particular tokens, where it is not what their kinds say: `St . Paul` beside `a . b`."""

Joint = tuple[str, str, str]
"""Two tokens side by side: the left one, its kind and the kind of the right one."""


def _joints(tokens: Words) -> Iterator[Joint]:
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
    """The kinds of a token's start and end. A mark between quotes has a kind of its own, since text is spaced
    differently from code."""

    def kind(character: str) -> str:
        name = "unspaced" if IS_UNSPACED.match(token) else "word" if character.isalnum() else character
        return f"{name}-quoted" if quoted and name != "word" else name

    return kind(token[0]), kind(token[-1] if len(token) == 1 or token[-1] == "=" else "w")


def _keys(left: str, left_kind: str, right_kind: str) -> tuple[str, str, str, str]:
    return f"{left_kind} {right_kind} {left}", f"{left_kind} {right_kind}", f"{left_kind} ", f" {right_kind}"


def spaces_in(words: Words, tokens: Words) -> tuple[str, ...]:
    """The white space between each two neighbouring tokens of some words."""
    return row_of(" ".join(words), tokens).spelling[1:-1]


def learn_spacing(sides: Iterable[tuple[Words, Words]]) -> tuple[Spacing, Exceptions]:
    """From (words, their tokens). The majority decides."""
    seen: Counter[tuple[Joint, str, str]] = Counter()
    for words, tokens in sides:
        seen.update(zip(_joints(tokens), tokens[1:], spaces_in(words, tokens), strict=True))
    votes: dict[str, int] = defaultdict(int)
    by_tokens: dict[tuple[Joint, str], Counter[str]] = defaultdict(Counter)
    for (joint, token, space), count in seen.items():
        by_tokens[joint, token][space] = count
        own, both, left, right = _keys(*joint)
        for key in (own, both, *[left] * (joint[2] == "word"), *[right] * (joint[1] == "word")):
            votes[key] += -count if space else count
    spacing: Spacing = {}
    if not all(space for _, _, space in seen):
        for joint, _ in by_tokens:
            own, both, *sides_alone = _keys(*joint)
            spacing[both] = votes[both] > 0
            if votes[own] and (votes[own] > 0) != spacing[both]:
                spacing[own] = votes[own] > 0
            spacing.update({key: True for key in sides_alone if votes[key] > 0 and key.strip() != "word"})
    usual = {both: spaces.most_common(1)[0][0] for both, spaces in by_tokens.items()}
    return spacing, {_exact(*both): space for both, space in usual.items() if space != _space(both[0], spacing)}


def joined(tokens: Words, spacing: Spacing, exceptions: Exceptions, sentence: Words = ()) -> Words:
    """Two tokens that are neighbours in `sentence` too are spaced as they are there, unless one is a bracket."""
    if not (spacing or exceptions or sentence):
        return tokens
    cuts = (cut_marks(sentence), split_target(sentence)) if sentence else ()
    copied = {two: space for said in cuts for two, space in zip(pairwise(said), spaces_in(sentence, said), strict=True)}
    parts, quote = list(tokens[:1]), ""
    for joint, token in zip(_joints(tokens), tokens[1:], strict=True):
        quote = joint[0] if joint[1].endswith("opens") else "" if joint[1].endswith("closes") else quote
        space = exceptions.get(_exact(joint, token), _space(joint, spacing))
        is_value = quote or {joint[0], token}.isdisjoint((*BRACKETS, *QUOTES))
        parts += (copied.get((joint[0], token), space) if is_value else space, token)
    return as_written("".join(parts))


def _exact(joint: Joint, right: str) -> str:
    return " ".join((*joint, right))


def _space(joint: Joint, spacing: Spacing) -> str:
    own, both, left, right = _keys(*joint)
    return "" if spacing.get(own, spacing.get(both, left in spacing or right in spacing)) else " "
