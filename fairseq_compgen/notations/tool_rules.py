"""What the JSON Schemas of `--schema` say about a target that is still being written.

It follows `properties` and `items` down to the node in hand, and leaves the rest to the validator.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from fairseq_compgen.core.copies import folded
from fairseq_compgen.core.text import cut_text
from fairseq_compgen.core.trees import ATOM, CALL, LIST, OBJECT, TEXT, Tree
from fairseq_compgen.notations import schema
from fairseq_compgen.notations.copying import CASES
from fairseq_compgen.notations.tree_grammar import Path
from fairseq_compgen.notations.validator import validator_of

_TYPES = {TEXT: "string", LIST: "array", OBJECT: "object"}
"""An atom is judged by its value. A call may return anything."""


class Fault(NamedTuple):
    tool: str
    message: str
    value: Any
    """The part of the data that breaks the schema."""


class ToolRules:
    def __init__(self, tools: Mapping[str, Any], learned: schema.Schema) -> None:
        """A function or an argument that the tools lack is allowed if it is in `learned`, which is training's."""
        self._tools, self._learned = tools, learned
        self._validators = {name: validator_of(given) for name, given in tools.items()}

    def faults(self, given: Iterable[tuple[str, Any]]) -> Iterator[Fault]:
        """How the data given for some tools breaks their schemas. A value that is known only at run time fits any."""
        errors = ((name, error) for name, data in given for error in self._validators[name].iter_errors(data))
        return (Fault(name, one.message, one.instance) for name, one in errors if one.instance is not schema.COMPUTED)

    def may_open(self, path: Path, node: Tree) -> bool:
        lists_functions = "" not in self._tools
        if node.kind == CALL and lists_functions and not (node.text in self._tools or node.text in self._learned):
            return False
        _, around = self._schema_at(path)
        if node.key is not None and "properties" in around and node.key not in around["properties"]:
            is_trained = path[-1].kind != CALL or node.key in self._learned.get(path[-1].text, ())
            more = around.get("additionalProperties", is_trained)
            if more is False and "patternProperties" not in around:
                return False
        types = self._schema_at((*path, node))[1].get("type") if node.kind in _TYPES else None
        return types is None or _TYPES[node.kind] in types

    def may_go_on(self, path: Path, text: Tree) -> bool:
        if (choices := self._schema_at((*path, text))[1].get("enum")) is None:
            return True
        begun = folded(text.words)
        return any(isinstance(one, str) and folded(cut_text(one))[: len(begun)] == begun for one in choices)

    def may_close(self, path: Path, node: Tree) -> bool:
        tool, own = self._schema_at((*path, node))
        if not own:
            return True
        if not node.is_leaf:
            keys = {child.key for child in node.children}
            return node.kind == LIST or None in keys or keys.issuperset(own.get("required", ()))
        if node.kind == ATOM and isinstance(schema.as_data(node), str):  # a name
            return True
        # A copied text may get other capitals when it is written.
        texts = {recased(node.text) for recased in CASES.values()} if node.kind == TEXT else {node.text}
        validator = self._validators[tool].evolve(schema=own)
        return any(validator.is_valid(schema.as_data(node._replace(text=text))) for text in texts)

    def _schema_at(self, path: Path) -> tuple[str, dict[str, Any]]:
        """The tool that the last node is part of, and that node's schema. It is empty if nothing is known."""
        tool, own = "", None
        for depth, node in enumerate(path):
            if node.kind == CALL:
                tool, own = node.text, self._tools.get(node.text)
            elif not depth:
                own = self._tools.get("")
            elif isinstance(own, dict):
                items = None if "prefixItems" in own else own.get("items")
                own = items if node.key is None else own.get("properties", {}).get(node.key)
        return tool, own if isinstance(own, dict) else {}
