"""Builds derivations for slots. Each is the sentence with a hole for each value whose words are known.

    fly to $1 → book ( to = $1 )        Oslo → " Oslo "

Where the target marks its sentence's words, a hole is a whole argument, and a nested intent is a node too.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.terms import Stretch
from fairseq_compgen.core.trees import CALL, TEXT, Tree, from_tokens
from fairseq_compgen.domains.slots.anchors import find_anchors
from fairseq_compgen.domains.slots.values import Value
from fairseq_compgen.notations import worded
from fairseq_compgen.notations.schema import Argument, holders
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.spans.derivation import Node, Rule, opaque
from fairseq_compgen.spans.eligible import with_holes
from fairseq_compgen.values.roles import slot_of

SENTENCE, VALUE, PHRASE = "sentence", "value", "phrase"
"""The types of rules. A phrase is an argument that holds others."""

START, END = "<start>", "<end>"


def role_of(argument: Argument) -> str:
    """Returns `book.city`. The user's own labels are escaped, so `from.town` and `to.town` are not one `town`."""
    parent, is_label = argument.parent, argument.tree.key is not None or argument.tree.kind == CALL
    holder = parent.text if parent.kind == CALL else parent.key or ""
    owner = argument.owner.removesuffix(holder) + _escaped(holder)
    return f"{owner}.{_escaped(argument.name) if is_label else argument.name}"


def _escaped(label: str) -> str:
    """Escapes the dot, and whatever could be taken for a position, a list's item or a symbol of `placeholder`."""
    return re.sub(r"[.%*<\t]|^\d", lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode()), label)


def owner_and_name(role: str) -> tuple[str, str]:
    """The inverse of `role_of`."""
    owner, _, name = role.rpartition(".")
    return unquote(owner), unquote(name)


def placeholder(role: str) -> str:
    """Returns the symbol that stands for a value among words, such as `<city>`. It never equals START or END."""
    symbol = f"<{slot_of(role)}>"
    return f"<{symbol}>" if symbol in (START, END) else symbol


class Located(NamedTuple):
    """A node before it is built: where its words and its tokens are in the pair."""

    words: Stretch
    tokens: Stretch
    role: str
    parts: tuple[Located, ...] = ()
    type: str = VALUE


class Surroundings(NamedTuple):
    """The label of a value's rule: its role and its two neighbours. A value seen after `to` may not fit after `my`."""

    role: str
    left: str
    right: str

    @classmethod
    def of(cls, rule: Rule) -> Surroundings:
        return cls(*rule.label.rsplit("\t", 2))


def align(pairs: Sequence[Pair], notation: Typed) -> list[Node]:
    trees = {pair: tree for pair in progress(pairs, "reading targets") if (tree := from_tokens(pair.target))}
    if notation.has_words:
        parts = {pair: _marked(pair, tree) for pair, tree in trees.items()}
        whole = set(trees)
    else:
        rows = [(pair.source, tree) for pair, tree in trees.items()]
        values = dict(zip(trees, find_anchors(rows, notation), strict=True))
        parts = {pair: _anchored(own) for pair, own in values.items()}
        whole = {pair for pair, own in values.items() if not own}
    shared = functools.cache(Node)
    return [
        _sentence(pair, parts[pair], shared) if parts.get(pair) or pair in whole else opaque(pair)
        for pair in progress(pairs, "building derivations")
    ]


def _anchored(values: list[Value]) -> tuple[Located, ...]:
    parts = []
    for value in values:
        if value.anchor:
            leaf = value.argument.tree
            size = len(leaf.words) + 2 * (leaf.kind == TEXT)
            parts.append(Located(value.anchor, (leaf.stop - size, leaf.stop), role_of(value.argument)))
    return tuple(sorted(parts, key=lambda part: part.words))


def _marked(pair: Pair, top: Tree) -> tuple[Located, ...]:
    texts = worded.leaves(top)
    start_of = dict(zip((text.start for text in texts), worded.starts(texts, pair.source) or (), strict=False))

    def parts(holder: Tree) -> tuple[Located, ...]:
        found = []
        for argument in next(holders(holder))[1]:
            tree, own = argument.tree, worded.leaves(argument.tree)
            if own and start_of and not worded.is_filler(tree):
                words = (start_of[own[0].start], start_of[own[-1].start] + len(own[-1].words))
                # A slot and the one intent in it have the same words, and are one node.
                inside = tree.children[0] if len(tree.children) == 1 and not tree.children[0].is_leaf else tree
                kind = VALUE if tree.is_leaf else PHRASE
                found.append(Located(words, (tree.start, tree.stop), role_of(argument), parts(inside), kind))
        return tuple(found)

    return parts(top)


def _sentence(pair: Pair, parts: tuple[Located, ...], make: Callable[[Rule, tuple[Node, ...]], Node]) -> Node:
    """Builds the derivation. Its top rule is opaque, so no span includes the words around the values."""
    padded = [START, *(word.casefold() for word in pair.source), END]
    waiting = list(parts)
    while waiting:
        waiting += (part := waiting.pop()).parts
        if part.type == VALUE:
            start, stop = part.words
            padded[start + 1 : stop + 1] = [placeholder(part.role)] * (stop - start)

    def node(part: Located) -> Node:
        source = with_holes(pair.source, part.words, ((one.words, hole) for hole, one in enumerate(part.parts)))
        target = with_holes(pair.target, part.tokens, ((one.tokens, hole) for hole, one in enumerate(part.parts)))
        is_top = part.type == SENTENCE
        label = "" if is_top else "\t".join(Surroundings(part.role, padded[part.words[0]], padded[part.words[1] + 1]))
        types, roles = (part.type, *(inner.type for inner in part.parts)), tuple(inner.role for inner in part.parts)
        rule = Rule(source, target, label, is_top and bool(parts), types, roles)
        return make(rule, tuple(map(node, part.parts)))

    return node(Located((0, len(pair.source)), (0, len(pair.target)), "", parts, SENTENCE))
