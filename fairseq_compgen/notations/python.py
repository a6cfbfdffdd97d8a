"""The notation `python`: calls whose arguments are literals, names or other calls. Nothing is ever evaluated."""

from __future__ import annotations

import ast
import json
import keyword
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.splice import with_key, with_text
from fairseq_compgen.core.trees import ATOM, CALL, LIST, OBJECT, TEXT, Tree, from_tokens
from fairseq_compgen.notations.schema import COMPUTED, as_data, name_of, properties
from fairseq_compgen.notations.tree_grammar import Path
from fairseq_compgen.notations.typed import Typed

TUPLE, STATEMENTS = "<tuple>", "<statements>"
"""The functions of `(a, b)` and `a; b`. That of `a().b()` is `.b`, with `a()` as its first argument."""


@dataclass(frozen=True)
class Python(Typed):
    name: ClassVar[str] = "python"
    has_tool_calls: ClassVar[bool] = True
    STYLES: ClassVar[dict[str, Sequence[Any]]] = {
        "quotes": ('"', "'", "\"'", "'\""),  # with two, the second is for a text that holds the first
        "raw": (False, True),  # for a text with a backslash
        "comma": (", ", ",", " , "),
        "equals": ("=", " = "),
        "brackets": ("()", " ( )", "( )", " ()"),
        "semicolon": ("; ", ";", " ; "),
    }

    def read(self, pair: Pair) -> Tree:
        code = " ".join(pair.target)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of escapes that Python does not know
                body = ast.parse(code).body
        except (SyntaxError, MemoryError) as error:
            raise ValueError(str(error)) from None
        calls = [_tree(statement.value, code) for statement in body if isinstance(statement, ast.Expr)]
        if len(calls) != len(body) or not calls or any(call.is_leaf for call in calls) or "#" in _unquoted(code):
            raise ValueError("a target is a call, or several")
        if len(calls) > 1:
            return with_text(Tree(CALL, STATEMENTS, tuple(calls)), code, 0, len(code))
        return with_text(calls[0], code, 0, len(code))  # with any `;` after it

    def write(self, tree: Tree, source: Words) -> str:
        if tree.is_leaf:
            raise ValueError
        if tree.kind == CALL and tree.text == STATEMENTS:
            return str(self.style["semicolon"]).join(map(self._text, tree.children))
        return self._text(tree)

    def may_hold(self, path: Path, node: Tree) -> bool:
        if node.kind == CALL and not (node.text in (TUPLE, STATEMENTS) or _is_name(node.text.removeprefix("."))):
            return False
        if node.kind == ATOM and not (_is_constant(node.text) or _is_name(node.text)):
            return False
        if not path or path[-1].text == STATEMENTS:
            return node.key is None and not node.is_leaf
        parent, keys = path[-1], [child.key for child in path[-1].children if child.key is not None]
        if node.key is None:
            return parent.kind != OBJECT and not keys
        takes_keywords = parent.kind == CALL and parent.text != TUPLE
        return node.key not in keys and (parent.kind == OBJECT or (takes_keywords and _is_name(node.key)))

    def _text(self, tree: Tree) -> str:
        style, children = self.style, tree.children
        if tree.kind == TEXT:
            quote = next((one for one in style["quotes"] if one not in tree.text), style["quotes"][0])
            if style.get("raw") and re.fullmatch(rf"[^{quote}\0-\x1f]*\\[^{quote}\0-\x1f]*(?<!\\)", tree.text):
                return f"r{quote}{tree.text}{quote}"
            inside = json.dumps(tree.text, ensure_ascii=False)[1:-1].replace('\\"', '"').replace(quote, f"\\{quote}")
            return str(quote + inside + quote)
        if tree.kind == ATOM:
            return tree.text if _is_constant(tree.text) else _name(tree.text)
        if tree.kind == OBJECT:
            items = (f"{self._text(Tree(TEXT, child.key or ''))}: {self._text(child)}" for child in children)
            return f"{{{style['comma'].join(items)}}}"
        if tree.kind == LIST:
            return f"[{style['comma'].join(map(self._text, children))}]"
        if tree.text == TUPLE:
            return f"({style['comma'].join(map(self._text, children))}{',' * (len(children) == 1)})"
        if tree.text.startswith(".") and children:
            head, children = f"{self._text(children[0])}.{_name(tree.text[1:])}", children[1:]
        else:
            head = _name(tree.text)
        items = (("" if one.key is None else _name(one.key) + style["equals"]) + self._text(one) for one in children)
        before, padding = style["brackets"].removesuffix(")").split("(")
        inside = style["comma"].join(items)
        return f"{head}{before}({padding}{inside}{padding * bool(inside)})"

    def admits(self, made: Pair) -> bool:
        """Also requires that each method of a chain follows something that it follows in training."""
        tree = from_tokens(made.target)
        methods = [node for node in (tree.walk() if tree else ()) if node.kind == CALL and node.text.startswith(".")]
        receivers = ((node.text, name_of(child, node, 0)) for node in methods for child in node.children[:1])
        return all(name in self.roles.get(method, ()) for method, name in receivers) and super().admits(made)

    def arguments_of(self, call: Tree) -> Any:
        """Arguments without a keyword fill the schema's first properties."""
        placed = (_data(child) for child in call.children if child.key is None)
        named = {child.key: _data(child) for child in call.children if child.key is not None}
        return dict(zip(properties(self.tools, call.text), placed, strict=False)) | named

    def meaning(self, tree: Tree) -> object:
        """The order of keywords does not count, nor the kind of quotes or how a number is spelled."""
        if tree.is_leaf:
            is_number = tree.kind == ATOM and _is_number(tree.text)
            return tree.key, tree.kind, ast.literal_eval(tree.text) if is_number else tree.text
        placed = tuple(self.meaning(child) for child in tree.children if child.key is None)
        named = frozenset(self.meaning(child) for child in tree.children if child.key is not None)
        return tree.key, tree.kind, tree.text, placed, named


def _data(tree: Tree) -> Any:
    if tree.kind == LIST or (tree.kind, tree.text) == (CALL, TUPLE):
        return list(map(_data, tree.children))
    if tree.kind == OBJECT:
        return {child.key: _data(child) for child in tree.children}
    return as_data(tree) if tree.kind == TEXT or (tree.kind == ATOM and _is_constant(tree.text)) else COMPUTED


def _tree(node: ast.expr, code: str) -> Tree:
    start, stop = _position(code, node.lineno, node.col_offset), _position(code, node.end_lineno, node.end_col_offset)
    return with_text(_bare_tree(node, code, "".join(code[start:stop].split())), code, start, stop)


def _bare_tree(node: ast.expr, code: str, spelled: str) -> Tree:
    def each(nodes: Sequence[ast.expr]) -> tuple[Tree, ...]:
        return tuple([_tree(one, code) for one in nodes])

    def named(items: Sequence[tuple[str, Any, ast.expr]]) -> tuple[Tree, ...]:
        """From each key, the node where it starts, and its value."""
        if len({key for key, _, _ in items}) < len(items):
            raise ValueError("a key comes twice")
        return tuple(
            with_key(_tree(value, code), key, code, _position(code, at.lineno, at.col_offset))
            for key, at, value in items
        )

    match node:
        case ast.Constant(value=str(text)):
            return Tree(TEXT, text)
        case ast.Constant(value=None | bool()):
            return Tree(ATOM, spelled)
        case ast.Constant() | ast.UnaryOp() if _is_number(spelled):
            return Tree(ATOM, spelled)
        case ast.Name() | ast.Attribute():
            return Tree(ATOM, _name(spelled))
        case ast.List(elts=items):
            return Tree(LIST, "", each(items))
        case ast.Tuple(elts=items):
            return Tree(CALL, TUPLE, each(items))
        case ast.Dict(keys=keys, values=values):
            names = [key.value for key in keys if isinstance(key, ast.Constant) and isinstance(key.value, str)]
            return Tree(OBJECT, "", named(list(zip(names, keys, values, strict=True))))
        case ast.Call(func=function, args=placed, keywords=keywords):
            arguments = (*each(placed), *named([(_name(one.arg or ""), one, one.value) for one in keywords]))
            if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Call):
                return Tree(CALL, f".{function.attr}", (*each([function.value]), *arguments))
            return Tree(CALL, _name(ast.unparse(function)), arguments)
    raise ValueError(f"{spelled} is no literal, name or call")


def _position(code: str, line: int | None, column: int | None) -> int:
    """In characters. The ast module counts lines from 1, and columns in bytes."""
    if line == 1 and code.isascii():
        return column or 0
    *before, last = code.encode().splitlines(keepends=True)[:line]
    return len(b"".join([*before, last[:column]]).decode())


def _is_name(text: str) -> bool:
    return all(part.isidentifier() and not keyword.iskeyword(part) for part in text.split("."))


def _is_constant(text: str) -> bool:
    return _is_number(text) or text in ("True", "False", "None")


def _name(text: str) -> str:
    if not _is_name(text):
        raise ValueError(f"{text} is no name")
    return text


def _is_number(text: str) -> bool:
    try:
        return text.lstrip("+-.")[:1].isdecimal() and isinstance(ast.literal_eval(text), int | float)
    except (ValueError, SyntaxError):
        return False


def _unquoted(code: str) -> str:
    """The code without its strings, in which to look for a comment. A target with a comment does not parse."""
    return re.sub(r"""(['"])(?:\\.|(?!\1).)*\1""", "", code) if "#" in code else ""
