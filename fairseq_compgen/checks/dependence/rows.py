"""Reads a pair as its slots, each with its value and its place in the sentence."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple, cast

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import CALL, LIST, OBJECT, TEXT, Tree, from_tokens
from fairseq_compgen.domains.slots.derivations import START, role_of
from fairseq_compgen.notations import worded
from fairseq_compgen.notations.pointing import leaf_of
from fairseq_compgen.notations.schema import Argument, holders
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.values.roles import has_digits, slot_of

MAX_SLOTS = 30
"""Only this many values of a target are compared with each other."""


class Slot(NamedTuple):
    key: str
    """Its role without the function, so that all functions give evidence."""
    text: str
    argument: Argument
    call: int
    """Where the call or object that holds it starts, directly or through a list."""
    start: int = -1
    stop: int = -1
    """Its words in the sentence. They are -1 if no words account for it."""
    after: str = ""
    """The word before it, or the key of the slot that stands there."""


class Row(NamedTuple):
    source: Words
    words: Words
    """The sentence in lower case, with "" for each word of a value."""
    functions: tuple[str, ...]
    holders: list[tuple[str, list[Argument]]]
    said: list[Slot]
    """In the order of their words."""
    unsaid: list[Slot]
    together: list[tuple[Slot, Slot]]
    """Each two slots of one call, both ways round. The length of a list counts as a slot."""


Tie = Callable[[Row, Row], bool]
"""Whether a new row passes, given the row that it was made from."""


class Training:
    """The training rows, and the wordings by which a new pair is read like them."""

    def __init__(self, bank: SpanBank) -> None:
        self.form = cast(Typed, bank.form)
        self._wordings: dict[Words, dict[Words, None]] = defaultdict(dict)
        for span in bank.spans:
            self._wordings[span.top.target][folded(span.top.source)] = None
        self.read = functools.lru_cache(10_000)(self._read)
        self.rows = [row for example in bank.examples if (row := self.read(example.pair))]
        self.values: dict[str, Counter[str]] = defaultdict(Counter)
        for slot in (slot for row in self.rows for slot in row.said + row.unsaid):
            self.values[slot.key][slot.text] += 1
        self.shared = functools.cache(lambda one, other: len(self.values[one].keys() & self.values[other].keys()))
        """How many values two keys have in common."""

    def resemble(self, one: Slot, other: Slot) -> bool:
        """Whether two values are of one kind: both have digits, or their keys have a value in common."""
        return (has_digits(one.text) and has_digits(other.text)) or self.shared(one.key, other.key) > 0

    def _read(self, pair: Pair) -> Row | None:
        if (tree := from_tokens(pair.target)) is None:
            return None
        found = list(holders(self.form.checked(tree)))
        calls: dict[int, int] = {}
        wrappers: dict[int, str] = {}
        slots, sizes = [], []
        for argument in (one for _, own in found for one in own):
            node, parent, key = argument.tree, argument.parent, slot_of(role_of(argument))
            # An object under a key is a part of its call, so `start: {h: 7}` is compared with `end: {h: 9}`.
            is_part = parent.kind == LIST or parent.start in wrappers
            call = calls[node.start] = calls.get(parent.start, 0) if is_part else parent.start
            key = f"{wrappers[parent.start]}.{key}" if parent.start in wrappers else key
            if node.kind == OBJECT and node.key is not None:
                wrappers[node.start] = key
            if node.is_leaf:
                slots.append(Slot(key, node.text.casefold(), argument, call))
            elif node.kind == LIST:
                sizes.append(Slot(key, str(len(node.children)), argument, call))
        slots, words = self._placed(slots, tree, pair.source)
        said = sorted((one for one in slots if one.start >= 0), key=lambda one: one.start)
        ends = {0: START} | {one.stop: f"<<{one.key}>>" for one in said}
        said = [one._replace(after=ends.get(one.start) or words[one.start - 1]) for one in said]
        compared = (slots + sizes)[:MAX_SLOTS]
        return Row(
            pair.source,
            words,
            tuple([one.text for one in (tree.children if tree.kind == LIST else [tree]) if one.kind == CALL]),
            found,
            said,
            [one for one in slots if one.start < 0],
            [(a, b) for a in compared for b in compared if a.key != b.key and a.call == b.call],
        )

    def _placed(self, slots: list[Slot], tree: Tree, source: Words) -> tuple[list[Slot], Words]:
        """Gives each value the first free place that has its words. The longest values go first."""
        whole = folded(source)
        texts = worded.leaves(tree) if self.form.has_words else []
        marked = dict(zip((text.start for text in texts), worded.starts(texts, source) or (), strict=False))
        free, placed = list(whole), {}
        for slot in sorted(slots, key=lambda one: -len(one.argument.tree.words)):
            leaf = slot.argument.tree
            own = folded(leaf.words if leaf.kind == TEXT else cut_text(leaf.text))
            known = self._wordings.get(('"', *leaf.words, '"') if leaf.kind == TEXT else leaf.words, ())
            ways = sorted((own, *known), key=len, reverse=True) if own else ()
            places = ((at, at + len(way)) for way in ways for at in occurrences(way, tuple(free)))
            if pointers := self.form.read_roles.pointers(leaf_of(leaf, slot.argument.role), source):
                places = ((one.start, one.stop) for one in sorted(pointers, key=lambda one: not free[one.start]))
            start = marked.get(leaf.start)
            start, stop = next(places, (-1, -1)) if start is None else (start, start + len(own))
            free[start:stop] = [""] * (stop - start)
            placed[leaf.start] = slot._replace(start=start, stop=stop)
        return [placed[slot.argument.tree.start] for slot in slots], tuple(free)
