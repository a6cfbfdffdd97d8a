"""The notation `brackets`: intent trees, with or without the words of their sentence, and S-expressions.

[IN:PLAY play [SL:ARTIST miles davis ] ]    (order (size LARGE) (not HAM))    (lambda $0 (from $0 boston))
"""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from fairseq_compgen.core.pairs import NO_BREAK_SPACES, Pair, Words
from fairseq_compgen.core.splice import with_text
from fairseq_compgen.core.terms import MAX_NESTING
from fairseq_compgen.core.text import cut
from fairseq_compgen.core.tokens import CLOSER
from fairseq_compgen.core.trees import ATOM, CALL, LIST, OBJECT, TEXT, Tree
from fairseq_compgen.notations import heads, worded
from fairseq_compgen.notations.affixes import learn_affixes
from fairseq_compgen.notations.style import Style
from fairseq_compgen.notations.tree_grammar import Path
from fairseq_compgen.notations.typed import Typed
from fairseq_compgen.notations.word_splits import learn_splits, split_words

COMMUTATIVE = ("and", "or")
_BINDERS = ("lambda", "λ", "exists", "forall")


@dataclass(frozen=True)
class Brackets(Typed):
    """Its `style` also holds the `opener`; whether a tree has the sentence's `words`, how it `splits` them, and the
    `affixes` of its slots; the labels whose bare words are one of the `texts`; the functions that are `applied` by
    another head, as in `(apply size a)`; and those whose arguments are `sorted`, by name or by text."""

    name: ClassVar[str] = "brackets"
    STYLES: ClassVar[dict[str, Sequence[Any]]] = {"after_opener": ("", " "), "closers": ("  ", "", " ")}
    """`closers` has two spaces for `a ] ]`, one for `a ]]`, and none for `a]]`."""

    @classmethod
    def structure(cls, train: Sequence[Pair]) -> Style:
        opener = "[" if 2 * sum(pair.target[0][0] == "[" for pair in train) > len(train) else "("
        with_words = cls({"opener": opener, "words": True, "texts": []})
        rows = [(pair.source, tree) for pair in train if (tree := with_words.tree(pair))]
        said = [(source, tree) for source, tree in rows if "".join(_words(tree)) == _packed(source)]
        if 2 * len(said) > len(train):
            splits = learn_splits((" ".join(source).split(), _words(tree)) for source, tree in said)
            affixes = learn_affixes([(cut(source), tree) for source, tree in said])
            return with_words.style | {"splits": splits, "sorted": {}} | ({"affixes": affixes} if affixes else {})
        bare = cls({"opener": opener, "words": False, "texts": []})
        trees = [(cut(pair.source), tree) for pair in train if (tree := bare.tree(pair))]
        calls = [(source, node) for source, tree in trees for node in tree.walk() if node.kind == CALL]
        return bare.style | {"texts": heads.of_texts(calls), "applied": heads.applied(calls), "sorted": {}}

    @property
    def has_words(self) -> bool:
        return bool(self.style["words"])

    @property
    def _holds_texts(self) -> bool:
        """Whether all bare words are text. Otherwise they are symbols, as in an S-expression."""
        return self.has_words or self.style["opener"] == "["

    @property
    def _applied(self) -> dict[str, str]:
        return self.style.get("applied") or {}

    def read(self, pair: Pair) -> Tree:
        text, opener, closer = " ".join(pair.target), self.style["opener"], CLOSER[self.style["opener"]]
        quoted = "" if self._holds_texts else r'"(?:[^"\\]|\\.)*"|'
        word = rf"[^\s\{opener}\{closer}]+"
        levels: list[tuple[int, list[Tree]]] = [(0, [])]
        for token in re.finditer(rf"{quoted}[\{opener}\{closer}]|{word}(?:[{NO_BREAK_SPACES}]+{word})*", text):
            start = token.start()
            if token[0] == opener and len(levels) <= MAX_NESTING:
                levels.append((start, []))
                continue
            if token[0] == closer and len(levels) > 1:
                start, items = levels.pop()
                node = self._node(items, text, is_top=len(levels) == 1)
            elif token[0] in (opener, closer):
                raise ValueError("its brackets do not match")
            else:
                is_text = quoted and token[0][0] == '"'
                node = Tree(TEXT, json.loads(token[0], strict=False)) if is_text else Tree(ATOM, token[0])
            levels[-1][1].append(with_text(node, text, start, token.end()))
        tops = levels[0][1]
        if len(levels) > 1 or len(tops) != 1 or (tops[0].is_leaf and not self._may_be(tops[0])):
            raise ValueError("it is not one tree")
        return tops[0]

    def _node(self, items: list[Tree], text: str, is_top: bool) -> Tree:
        if not items or items[0].kind != ATOM:
            if self._holds_texts:
                raise ValueError("a bracket has no label")
            return Tree(LIST, "", tuple(items))
        label, children = items[0].text, items[1:]
        if children and children[0].kind == ATOM and self._applied.get(children[0].text) == label:
            return Tree(CALL, children[0].text, tuple(children[1:]))
        only_words = bool(children) and all(child.kind == ATOM for child in children) and not is_top
        if only_words and (self._holds_texts or label in self.style["texts"]):
            return Tree(TEXT, text[children[0].start : children[-1].stop], key=label)
        return Tree(CALL, label, tuple(_words_joined(children, text) if self._holds_texts else children))

    def syntax(self, pair: Pair) -> Tree:
        def spliceable(node: Tree) -> Tree:
            if node.kind == TEXT and node.key is not None:  # its brackets and label stay if only its words change
                before, _, after = node.spelling[0].rpartition(node.text)
                words = Tree(TEXT, node.text, spelling=(node.text,))
                node = Tree(CALL, node.key, (words,), spelling=(before, after))
            # A tree may space its sentence's words in its own way, so `6 : 30` counts as an unchanged `6:30`.
            text = _packed([node.text]) if self.has_words else node.text
            return node._replace(text=text, children=tuple(map(spliceable, node.children)))

        return spliceable(self.read(pair))

    def write(self, tree: Tree, source: Words) -> str:
        if tree.is_leaf and not self._may_be(tree):
            raise ValueError
        return self._text(tree)

    def may_hold(self, path: Path, node: Tree) -> bool:
        if node.kind == OBJECT or (node.key is not None and node.kind != TEXT):
            return False
        if self._holds_texts:
            return node.text in self.roles if node.kind == CALL else node.kind == TEXT and bool(path)
        return bool(path) or not node.is_leaf or self._may_be(node)

    def may_go_on(self, path: Path, text: Tree, source: Words, is_said: bool) -> bool:
        """Only a text in quotes can hold the notation's own brackets."""
        opener = self.style["opener"]
        is_quoted = text.key is None and not self._holds_texts
        is_writable = is_quoted or {opener, CLOSER[opener]}.isdisjoint(text.words[-1])
        return is_writable and super().may_go_on(path, text, source, is_said)

    def _may_be(self, leaf: Tree) -> bool:
        """A symbol alone is an S-expression too."""
        return leaf.kind == ATOM and leaf.key is None and not self._holds_texts

    def _text(self, tree: Tree) -> str:
        style, opener, closer = self.style, self.style["opener"], CLOSER[self.style["opener"]]
        if tree.key is not None and tree.kind != TEXT:
            raise ValueError
        if tree.kind == TEXT and tree.key is None and not self._holds_texts:
            return json.dumps(tree.text, ensure_ascii=False)
        if tree.is_leaf and (opener in tree.text or closer in tree.text):
            raise ValueError
        words = [split_words(tree.text, style.get("splits", {}))] if tree.is_leaf else []
        if tree.is_leaf and tree.key is None:
            return words[0]
        applier = [self._applied[tree.text]] if tree.kind == CALL and tree.text in self._applied else []
        items = [tree.key or tree.text] * (tree.kind != LIST) + words + list(map(self._text, tree.children))
        inside = " ".join(applier + items)
        return f"{opener}{style['after_opener']}{inside}{style['closers'][inside.endswith(closer) :][:1]}{closer}"

    def with_words(self, tree: Tree, source: Words) -> Tree:
        return worded.shortened(tree, source) if self.has_words else super().with_words(tree, source)

    def with_texts(self, tree: Tree, source: Words) -> Tree:
        if self.has_words and not all(node.kind in (CALL, TEXT) for node in tree.walk()):
            raise ValueError
        return worded.completed(tree, source) if self.has_words else super().with_texts(tree, source)

    def checked(self, tree: Tree) -> Tree:
        return worded.without_filler(tree) if self.has_words else tree

    def admits(self, made: Pair) -> bool:
        return super().admits(made) and (not self.has_words or worded.has_one_place(made))

    def with_order(self, rows: Sequence[tuple[Words, Tree]]) -> Brackets:
        order, by = ({}, {}) if self.has_words else heads.sets(rows, self._text)
        return replace(self, order=order, style=self.style | {"sorted": by})

    def rank(self, owner: str, name: str, argument: Tree) -> object | None:
        if owner not in self.style["sorted"] or not heads.is_labelled(argument):
            return None
        names = self.order[owner]
        return self._text(argument) if self.style["sorted"][owner] == "text" else [*names, name].index(name)

    def meaning(self, tree: Tree) -> object:
        """Bound variables may have any names. Order counts except in an intent tree, under `and` and `or`, and in a
        set. Of an intent tree's words, only those of its innermost slots count."""
        is_intent_tree = self.has_words or (self._holds_texts and ":" in tree.text)  # as in `[IN:PLAY`
        of_intents = tree.text.partition(":")[0] + ":"

        def meant(node: Tree, bound: dict[str, int]) -> object:
            if node.kind == ATOM:
                return bound.get(node.text, node.text)
            if node.kind == TEXT and self.has_words and (node.key or "").startswith(of_intents):
                return node.key, frozenset()
            if node.kind == TEXT:
                return node.key, _packed([node.text]) if is_intent_tree else node.text
            depth = max(bound.values(), default=0)
            bound = bound | {name: depth + at for at, name in enumerate(_bound_by(node, bound), 1)}
            inner = [meant(child, bound) for child in node.children if not (self.has_words and worded.is_filler(child))]
            is_unordered = (
                is_intent_tree or node.text.lower().strip("_") in COMMUTATIVE or node.text in self.style["sorted"]
            )
            return bound.get(node.text, node.text), frozenset(Counter(inner).items()) if is_unordered else tuple(inner)

        return meant(tree, {})


def _bound_by(call: Tree, bound: dict[str, int]) -> list[str]:
    """The variables of `(lambda (x y) …)`, or the new one of any call such as `(argmax $0 (…) (…))`."""
    if len(call.children) < 2 or all(child.is_leaf for child in call.children):
        return []
    first = call.children[0]
    if call.text.lower().strip("_") in _BINDERS:
        return [node.text for node in first.walk() if node.text]
    is_new = first.kind == ATOM and first.text not in bound
    recurs = sum(node.text == first.text for node in call.walk()) > 1
    return [first.text] if is_new and recurs and first.is_variable else []


def _words_joined(items: list[Tree], text: str) -> list[Tree]:
    """Makes one text of each run of bare words."""
    joined: list[Tree] = []
    for item in items:
        if item.kind == ATOM:
            start = joined.pop().start if joined and worded.is_filler(joined[-1]) else item.start
            item = with_text(Tree(TEXT, text[start : item.stop]), text, start, item.stop)
        joined.append(item)
    return joined


def _words(tree: Tree) -> list[str]:
    return [word for node in tree.walk() if node.kind == TEXT for word in node.text.split()]


def _packed(words: Sequence[str]) -> str:
    return "".join("".join(words).split())
