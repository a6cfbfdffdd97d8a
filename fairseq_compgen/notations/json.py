"""The notation `json`: tool calls, several of them in a list, or any other nested objects and lists."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from operator import add
from typing import Any, ClassVar

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.splice import with_key, with_text
from fairseq_compgen.core.trees import ATOM, CALL, LIST, OBJECT, TEXT, Tree
from fairseq_compgen.notations import schema
from fairseq_compgen.notations.style import Style
from fairseq_compgen.notations.tree_grammar import Path
from fairseq_compgen.notations.typed import Typed

_ATOM = re.compile(r"true|false|null|-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d{1,9})?", re.ASCII)
_LEXEME = re.compile(r'"(?:[^"\\]|\\.)*"|[][{}]|[^][{}\s,:"]+')

NAMING_KEYS = "name intent action function tool command method op operation type kind entity slot label".split()  # noqa: SIM905
"""Keys whose value may say what kind of object this is, and so what its other keys mean."""

NEARLY_ALL = 0.95


@dataclass(frozen=True)
class Json(Typed):
    """An object is a call if one of its keys names a function. `style["calls"]` says which, for the objects under each
    key: the naming key, its position, and the key of the arguments or None if those stand beside the name."""

    name: ClassVar[str] = "json"
    has_tool_calls: ClassVar[bool] = True
    STYLES: ClassVar[dict[str, Sequence[Any]]] = {
        "comma": (", ", ",", " , "),
        "colon": (": ", ":", " : "),
        "in_braces": ("", " "),
        "in_brackets": ("", " "),
        "ascii": (False, True),
        "slash": ("/", "\\/"),
        "indent": ("", "  ", "    ", "\t", " "),
    }

    @classmethod
    def structure(cls, train: Sequence[Pair]) -> Style:
        objects: dict[str, list[tuple[Tree, str]]] = defaultdict(list)
        for pair in train:
            with suppress(ValueError, RecursionError):
                for under, tree in _objects(_loaded(pair.target), ""):
                    objects[under].append((tree, " ".join(pair.source)))
        return {"calls": {under: found for under, own in objects.items() if (found := _naming(own))}}

    def read(self, pair: Pair) -> Tree:
        return self._with_calls(_loaded(pair.target), "")

    def syntax(self, pair: Pair) -> Tree:
        return _loaded(pair.target)

    def _with_calls(self, tree: Tree, under: str) -> Tree:
        if tree.kind == OBJECT and under in self.style["calls"]:
            naming, _, holding = self.style["calls"][under]
            by_key = {child.key: child for child in tree.children}
            name, inner = by_key.pop(naming, None), by_key.get(holding)
            has_arguments = holding is None or (len(by_key) == 1 and inner and inner.kind == OBJECT)
            if name and name.kind == TEXT and has_arguments:
                tree = Tree(CALL, name.text, inner.children if inner else tuple(by_key.values()), tree.key)
        return tree.holding([self._with_calls(one, under if one.key is None else one.key) for one in tree.children])

    def write(self, tree: Tree, source: Words) -> str:
        if tree.is_leaf:
            raise ValueError
        return self._text(self._with_objects(tree, ""))

    def may_hold(self, path: Path, node: Tree) -> bool:
        if not path or path[-1].kind == LIST:
            has_place = node.key is None and bool(path or not node.is_leaf)
        else:
            has_place = node.key is not None and all(node.key != child.key for child in path[-1].children)
        if node.kind == CALL:
            under = next((one.key for one in (node, *reversed(path)) if one.key is not None), "")
            return has_place and under in self.style["calls"] and (node.text in self.roles or node.text in self.tools)
        return has_place and (node.kind != ATOM or bool(_ATOM.fullmatch(node.text)))

    def _with_objects(self, tree: Tree, under: str) -> Tree:
        children = [self._with_objects(one, under if one.key is None else one.key) for one in tree.children]
        if tree.kind != CALL:
            return tree.holding(children)
        if under not in self.style["calls"]:
            raise ValueError
        naming, position, holding = self.style["calls"][under]
        children = children if holding is None else [Tree(OBJECT, "", tuple(children), holding)]
        children.insert(position, Tree(TEXT, tree.text, key=naming))
        return Tree(OBJECT, "", tuple(children), tree.key)

    def _text(self, tree: Tree, depth: int = 0) -> str:
        style, keys = self.style, [child.key for child in tree.children]
        if tree.kind == TEXT:
            return json.dumps(tree.text, ensure_ascii=style["ascii"]).replace("/", style.get("slash", "/"))
        if tree.kind == ATOM and _ATOM.fullmatch(tree.text):
            return tree.text
        items = [self._text(child, depth + 1) for child in tree.children]
        if tree.kind == LIST and set(keys) <= {None}:
            return self._enclosed("[]", style["in_brackets"], items, depth)
        if tree.kind == OBJECT and None not in keys and len(set(keys)) == len(keys):
            labels = (self._text(Tree(TEXT, key or "")) + style["colon"] for key in keys)
            return self._enclosed("{}", style["in_braces"], list(map(add, labels, items)), depth)
        raise ValueError

    def _enclosed(self, brackets: str, padding: str, items: list[str], depth: int) -> str:
        """A model's targets are decoded on one line, since fairseq-generate prints them so."""
        comma, first, last = self.style["comma"], padding, padding
        if (indent := self.style.get("indent")) and not self.for_model:
            first, last = "\n" + indent * (depth + 1), "\n" + indent * depth
            comma = comma.rstrip() + first
        return f"{brackets[0]}{first}{comma.join(items)}{last}{brackets[1]}" if items else brackets

    def with_spaces(self, prediction: Pair) -> Words:
        """It also indents the target, if the file's are indented."""
        spaced = super().with_spaces(prediction)
        tree = self.tree(Pair(prediction.source, spaced)) if self.style.get("indent") else None
        return (tree and self._in_trees._written(tree, ())) or spaced

    def meaning(self, tree: Tree) -> object:
        """The order of keys does not count, nor how a number is spelled."""
        if tree.is_leaf:
            return tree.key, tree.kind, Decimal(tree.text) if schema.type_of(tree) == "number" else tree.text
        children = map(self.meaning, tree.children)
        return tree.key, tree.kind, tree.text, tuple(children) if tree.kind == LIST else frozenset(children)

    def arguments_of(self, call: Tree) -> Any:
        """Turns back into objects any that were read as calls because they have a `name` or `type`."""
        return {one.key: schema.as_data(self._with_objects(one, one.key or "")) for one in call.children}

    def as_data(self, tree: Tree) -> Any:
        return schema.as_data(self._with_objects(tree, ""))


def _loaded(target: Words) -> Tree:
    """The json module judges the text. It gives no positions, so those are found from the text's lexemes."""
    text = " ".join(target)
    if not isinstance(json.loads(text, parse_int=str), dict | list):
        raise ValueError("a target is an object or a list")
    lexemes = _LEXEME.finditer(text)

    def value(first: re.Match[str]) -> Tree:
        if first[0] not in "[{":
            is_text = first[0][0] == '"'
            if not (is_text or _ATOM.fullmatch(first[0])):
                raise ValueError(f"{first[0]} is no number of JSON's")
            return with_text(Tree(TEXT, _string(first)) if is_text else Tree(ATOM, first[0]), text, *first.span())
        children = []
        while (lexeme := next(lexemes))[0] not in "]}":
            is_item = first[0] == "["
            children.append(
                value(lexeme) if is_item else with_key(value(next(lexemes)), _string(lexeme), text, lexeme.start())
            )
        if first[0] == "{" and len({child.key for child in children}) < len(children):
            raise ValueError("a key comes twice")
        holder = Tree(LIST if first[0] == "[" else OBJECT, "", tuple(children))
        return with_text(holder, text, first.start(), lexeme.end())

    return value(next(lexemes))


def _string(lexeme: re.Match[str]) -> str:
    return str(json.loads(lexeme[0])) if "\\" in lexeme[0] else lexeme[0][1:-1]


def _objects(tree: Tree, under: str) -> Iterator[tuple[str, Tree]]:
    if tree.kind == OBJECT:
        yield under, tree
    for child in tree.children:
        yield from _objects(child, under if child.key is None else child.key)


def _naming(objects: Sequence[tuple[Tree, str]]) -> tuple[str, int, str | None] | None:
    """A key names a function if its sibling is an object of arguments, or its values are a few symbols that repeat."""
    texts = Counter(child.key or "" for tree, _ in objects for child in tree.children if child.kind == TEXT)
    usual = [key for key, count in texts.items() if count >= NEARLY_ALL * len(objects)]
    for key in sorted(usual, key=lambda key: [*NAMING_KEYS, key].index(key)):
        own = [(tree, at, said) for tree, said in objects for at, child in enumerate(tree.children) if child.key == key]
        names = [tree.children[at].text for tree, at, _ in own]
        position = Counter(at for _, at, _ in own).most_common(1)[0][0]
        siblings = [tree.children[1 - at] for tree, at, _ in own if len(tree.children) == 2]
        holding, count = (Counter(one.key for one in siblings if one.kind == OBJECT).most_common(1) or [(None, 0)])[0]
        is_said = 2 * sum(tree.children[at].text in said for tree, at, said in own) > len(own)
        if count >= NEARLY_ALL * len(own) and (key in NAMING_KEYS or not is_said):
            return key, position, holding
        if (key in NAMING_KEYS and 2 * len(set(names)) <= len(names) and not is_said) or _decides_keys(own):
            return key, position, None
    return None


def _decides_keys(own: Sequence[tuple[Tree, int, str]]) -> bool:
    """Whether the key has few values, and a common one never comes with some common key, as `stop` with `speed`."""
    names = Counter(tree.children[at].text for tree, at, _ in own)
    keys = Counter(child.key for tree, _, _ in own for child in tree.children)
    together = {(tree.children[at].text, child.key) for tree, at, _ in own for child in tree.children}
    apart = ((n, k) for n, times in names.items() for k, uses in keys.items() if times * uses >= 4 * len(own))
    return 3 * len(names) <= len(own) and not together.issuperset(apart)
