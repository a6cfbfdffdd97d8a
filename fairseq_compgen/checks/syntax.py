"""The syntax of a language that has no parser here, such as Cypher or a shell pipeline, as far as training shows it."""

from __future__ import annotations

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.terms import Kind, parse_terms
from fairseq_compgen.core.tokens import BRACKETS, CLOSER, QUOTES
from fairseq_compgen.spans.groups import Groups

QUERIES = 0.3
"""A file is in such a language if this share of its targets have marks, and are more than calls."""

RARE = 0.05
"""A token that is always copied from its sentence is a value if at most this share of the rows have it, or only one."""

SAMPLE = 300

# No token holds a space, so these cannot be mistaken for one.
EDGE, TEXT, NUMBER, VALUE = " edge", " text", " number", " value"

_DEPENDENT = {*BRACKETS, TEXT, NUMBER}
_MARK = re.compile(r"[^\w\s]")
_NUMBER = re.compile(r"[-+]?\d[\d.]*")
_DIGITS = re.compile(r"\d+")
_NAME = re.compile(r"[$?]\w+|[^\W\d]\w*")

Use = tuple[Hashable, Hashable]
"""How a variable stands: the class before it, and its token's class if something is attached, as in `m.title`."""


def are_queries(pairs: Sequence[Pair]) -> bool:
    """Whether the targets have a syntax that their brackets do not show."""

    def is_query(target: Words) -> bool:
        top = parse_terms(target)
        is_calls = top and (top.kind is Kind.CALL or (top.parts and all(one.kind is Kind.CALL for one in top.parts)))
        return not is_calls and bool(_MARK.search("".join(target)))

    sample = pairs[:: len(pairs) // SAMPLE + 1]
    return sum(is_query(pair.target) for pair in sample) >= QUERIES * len(sample)


class Syntax:
    """A target passes if its brackets and quotes match, its variables are bound, and training has each two
    neighbouring classes of token side by side. So `year > 1990` may become `year < 2005`, but not `year LIMIT 1990`."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        rows = [(source, _with_texts(target)) for source, target in pairs]
        self._class_of = _learn_classes([row for row in rows if len(row[1]) > 1])
        self._must_parse = all(parse_terms(pair.target) for pair in pairs)
        self._variables = _variables({token for _, target in rows for token in target})
        self._neighbours: set[tuple[Hashable, Hashable]] = set()
        self._first_uses: set[tuple[Use, bool]] = set()
        for _, target in rows:
            classes = self._classes(target)
            self._neighbours.update(pairwise(classes))
            self._first_uses.update(self._first_uses_in(target, classes))

    def allows(self, target: Words) -> bool:
        tokens = _with_texts(target)
        classes = self._classes(tokens)
        firsts = self._first_uses_in(tokens, classes)
        return (
            all(two in self._neighbours or None in two for two in pairwise(classes))
            and all(None in use or {(use, is_alone), (use, True)} & self._first_uses for use, is_alone in firsts)
            and not (self._must_parse and parse_terms(target) is None)
        )

    def _classes(self, tokens: Words) -> list[Hashable]:
        """The class of each token and of both edges. It is None for a new token, such as one of --values.

        A value or a bracket says little alone, so it takes in the class before it: `LIMIT 5` is not `> 5`. A closing
        bracket takes in the class before its opening one.
        """
        found: list[Hashable] = [EDGE]
        before: str | None = EDGE
        waiting = []
        for shape in map(_shape, tokens):
            own = self._class_of.get(shape)
            if shape in CLOSER:
                waiting.append(before)
            elif shape in BRACKETS and waiting:
                before = waiting.pop()
            found.append(before and (before, shape) if shape in _DEPENDENT else own)
            before = own
        return [*found, EDGE]

    def _first_uses_in(self, tokens: Words, classes: list[Hashable]) -> Iterator[tuple[Use, bool]]:
        """Each variable's first use, which must be one that binds it, and whether that is its only use."""
        uses: dict[str, list[Use]] = defaultdict(list)
        for before, own, token in zip(classes, classes[1:], tokens, strict=False):
            if (name := _name(token)) in self._variables:
                uses[name].append((before, "" if token == name else own))
        return ((own[0], len(own) == 1) for own in uses.values())


def _learn_classes(rows: list[tuple[Words, Words]]) -> dict[str, str]:
    """Two tokens are of one class if they occur between the same two tokens on each side. For tokens that are always
    copied from their sentence, one on each side is enough."""
    uses = Counter(_shape(token) for _, target in rows for token in set(target))
    unsaid = {_shape(token) for source, target in rows for token in set(target).difference(source)}
    words = uses.keys() - _DEPENDENT
    values = {word for word in words - unsaid if uses[word] <= max(1, RARE * len(rows))}
    groups: Groups[str] = Groups()
    first_in: dict[Words, str] = {}
    for _, target in rows:
        shapes = (EDGE, EDGE, *(VALUE if shape in values else shape for shape in map(_shape, target)), EDGE, EDGE)
        for at, shape in enumerate(shapes[2:-2], 2):
            is_copied = shape == VALUE or (shape in words and shape not in unsaid)
            for width in (1, 2) if is_copied else (2,) if shape in words else ():
                frame = (*shapes[at - width : at], *shapes[at + 1 : at + 1 + width])
                groups.join(shape, first_in.setdefault(frame, shape))
    return {shape: groups.find(VALUE if shape in values else shape) for shape in uses}


def _variables(tokens: set[str]) -> set[str]:
    """The names with a sigil, such as `?x`, and those that start several tokens, as `m` does `m:Movie` and `m.year`."""
    starts = Counter(name for name, _ in {(_name(token), _shape(token)) for token in tokens} if name)
    return {name for name, count in starts.items() if count > 1 or name[0] in "$?"}


def _with_texts(target: Words) -> Words:
    """The tokens, with one for each quoted text."""
    tokens, at = [], 0
    while at < len(target):
        is_text = target[at] in QUOTES and target[at] in target[at + 1 :]
        tokens.append(TEXT if is_text else target[at])
        at = 1 + (target.index(target[at], at + 1) if is_text else at)
    return tuple(tokens)


@functools.lru_cache(50_000)
def _shape(token: str) -> str:
    return NUMBER if _NUMBER.fullmatch(token) else _DIGITS.sub("0", token)


@functools.lru_cache(50_000)
def _name(token: str) -> str:
    return found[0] if (found := _NAME.match(token)) else ""
