"""The grammar of a typed tree's tokens, in the full spelling of `trees.py` or the short one of `short.py`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.core.terms import MAX_NESTING
from fairseq_compgen.core.text import cut_text, starts_word, text_of
from fairseq_compgen.core.trees import ATOM, BRACKETS_OF, CALL, LIST, OBJECT, TEXT, Tree, name_in
from fairseq_compgen.notations.copying import plain_number
from fairseq_compgen.notations.grammar import Grammar
from fairseq_compgen.notations.short import CLOSES, OPENS
from fairseq_compgen.values.roles import is_mark

Path = tuple[Tree, ...]
"""The nodes that are open, from the top down. Each has the children that are finished, without theirs."""

_OPENED_BY = {"[": LIST, "{": OBJECT}


class Rules(Protocol):
    """What a notation and its schema add to the grammar."""

    def may_open(self, path: Path, node: Tree) -> bool:
        """Whether this node, which is still empty, may be the next child."""

    def may_go_on(self, path: Path, text: Tree, source: Words, is_said: bool) -> bool:
        """Whether a text may begin with these words. `is_said` tells whether they are a stretch of the sentence."""

    def may_close(self, path: Path, node: Tree, source: Words) -> bool:
        """Whether a value or a bracket may end here."""


class Place(NamedTuple):
    source: Words
    path: Path = ()
    key: str | None = None
    """The key of the value that is about to begin."""
    name: str | None = None
    """A token that the next one will show to be a key, a function or an atom."""
    text: Tree | None = None
    """The text that is open."""
    starts: Sequence[int] = ()
    """Where the sentence has that text's words."""
    free: int = 0
    """The first word after the earlier texts, in a tree whose texts keep the order of the sentence."""
    after_value: bool = False
    after_comma: bool = False


class Texts(NamedTuple):
    """What may stand between quotes: one stretch of the sentence, or tokens of the known texts."""

    known: frozenset[str] | None
    """None allows any text."""
    longest: int = 0
    may_be_empty: bool = False
    in_order: bool = False
    """Whether each text comes after the one before in the sentence too."""
    whole_words: bool = False
    """Whether a text also uses up the tokens that touch its end, as a tag is for all of `12km`."""

    @classmethod
    def of(cls, texts: Sequence[str]) -> Texts:
        """`texts` are the ones that training targets have without copying them. Their tokens may be combined anew."""
        cut = list(map(cut_text, texts))
        return cls(frozenset(token for text in cut for token in text), 2 * max(map(len, cut), default=0), () in cut)


class TreeGrammar(Grammar):
    def __init__(self, rules: Rules, texts: Texts, is_short: bool) -> None:
        self._rules, self._texts, self._is_short = rules, texts, is_short

    def start(self, source: Words) -> Place:
        return Place(source)

    def after(self, state: Place, token: str) -> Place | None:
        try:
            if state.text is not None:
                is_last = token == (CLOSES if self._is_short else '"')
                return self._end_text(state, state.text) if is_last else self._go_on(state, state.text, token)
            return self._short(state, token) if self._is_short else self._full(state, token)
        except ValueError:
            return None

    def _short(self, place: Place, token: str) -> Place:
        """Steps in the short spelling, which has no commas, and a key with its marks as one token."""
        if token == "(":
            return self._full(place, token)
        place = self._settled(place)
        if token in ")]}":
            return self._full(place, token)
        _require(token not in (",", '"', "=", CLOSES))
        place = self._full(place, ",") if place.after_value else place
        is_text = token.endswith(OPENS)
        if not (is_text or token.endswith("=")):
            return self._full(place, token)
        if key := token.removesuffix('"')[:-1]:
            place = self._with_key(place, key)
        return self._full(place, '"') if is_text else place

    def _full(self, place: Place, token: str) -> Place:
        if place.name is not None and token in "=(":
            bare = place._replace(name=None)
            return self._with_key(bare, place.name) if token == "=" else self._open(bare, CALL, name_in(place.name))
        place = self._settled(place)
        if token == ",":
            _require(place.after_value and bool(place.path))
            return place._replace(after_value=False, after_comma=True)
        if token in ")]}":
            _require(bool(place.path) and place.key is None and not place.after_comma)
            *above, node = place.path
            _require(BRACKETS_OF[node.kind][1] == token and self._rules.may_close(tuple(above), node, place.source))
            return self._finished(place._replace(path=tuple(above)), node.holding([]))
        _require(not place.after_value)
        if token == '"':
            return self._open(place, TEXT)
        if token in _OPENED_BY:
            return self._open(place, _OPENED_BY[token])
        named = place._replace(name=token)
        as_key = not self._is_short and _works(self._with_key, place, token)
        _require(as_key or _works(self._open, place, CALL, name_in(token)) or _works(self._settled, named))
        return named

    def _settled(self, place: Place) -> Place:
        """Takes the waiting name, if any, as an atom."""
        if place.name is None:
            return place
        atom = Tree(ATOM, plain_number(name_in(place.name)), key=place.key)
        _require(self._rules.may_open(place.path, atom) and self._rules.may_close(place.path, atom, place.source))
        return self._finished(place._replace(name=None), atom)

    def _with_key(self, place: Place, token: str) -> Place:
        key = name_in(token)
        _require(place.key is None and bool(place.path))
        values = (Tree(kind, "0" * (kind == ATOM), key=key) for kind in (TEXT, ATOM, LIST, OBJECT))
        _require(any(self._rules.may_open(place.path, value) for value in values))
        return place._replace(key=key)

    def _open(self, place: Place, kind: str, function: str = "") -> Place:
        node = Tree(kind, function, key=place.key)
        _require(len(place.path) <= MAX_NESTING and self._rules.may_open(place.path, node))
        place = place._replace(key=None, after_comma=False)
        if kind != TEXT:
            return place._replace(path=(*place.path, node))
        _require(not self._texts.in_order or place.free < len(place.source))
        return place._replace(text=node, starts=range(place.free, len(place.source)))

    def _go_on(self, place: Place, text: Tree, token: str) -> Place:
        known, size, source = self._texts.known, len(text.words), place.source
        if is_mark(token):
            _require(bool(size and place.starts) and token not in text.words)
            return place._replace(text=text._replace(words=(*text.words, token)))
        _require(not (size and is_mark(text.words[-1])))
        read = str if self._texts.in_order else str.casefold  # `iPhone` may be the value for `iphone`
        word = read(token)
        starts = [at for at in place.starts if at + size < len(source) and read(source[at + size]) == word]
        text = text._replace(words=(*text.words, token))
        _require(known is None or bool(starts) or (size < self._texts.longest and known.issuperset(text.words)))
        _require(self._rules.may_go_on(place.path, text, source, bool(starts)))
        return place._replace(text=text, starts=starts)

    def _end_text(self, place: Place, text: Tree) -> Place:
        _require(bool(text.words) or self._texts.may_be_empty)
        text = text._replace(text=text_of(text.words))
        _require(self._rules.may_close(place.path, text, place.source))
        if self._texts.in_order:
            source, free = place.source, place.starts[0] + len(text.words)
            while self._texts.whole_words and free < len(source) and not starts_word(*source[free - 1 : free + 1]):
                free += 1
            place = place._replace(free=free)
        return self._finished(place._replace(text=None), text)

    def _finished(self, place: Place, node: Tree) -> Place:
        path = place.path and (*place.path[:-1], place.path[-1].holding([*place.path[-1].children, node]))
        return place._replace(path=path, key=None, after_value=True, after_comma=False)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _works(step: Callable[..., Place], *arguments: object) -> bool:
    try:
        step(*arguments)
    except ValueError:
        return False
    return True
