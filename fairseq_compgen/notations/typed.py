"""What substitution and a model may write in `json`, `python`, `brackets` and `tags`, and what is then in doubt."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fairseq_compgen.core.copies import copies, is_part_of_name
from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.tokens import closed
from fairseq_compgen.core.trees import ATOM, CALL, TEXT, Tree, from_tokens
from fairseq_compgen.notations import choices, pointing, schema
from fairseq_compgen.notations.expressions import Expression, read_expression
from fairseq_compgen.notations.grammar import Grammar, OrUnparsed
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.learning import Own, learned
from fairseq_compgen.notations.replies import may_be_reply
from fairseq_compgen.notations.tokenized import UNPARSED, Tokenized, unsaid
from fairseq_compgen.notations.tool_rules import Fault, ToolRules
from fairseq_compgen.notations.tree_grammar import Path, Texts, TreeGrammar
from fairseq_compgen.values.roles import is_mark

logger = logging.getLogger(__name__)

OFF_SCHEMA, NOT_SAID = 2.0, 5.0
"""The nats that a prediction loses for an argument that its function never had, and for a text that is neither in its
sentence nor in any training target."""

OFF_ENUM = 3.0
"""The nats that it loses for a copied text that the given schema forbids. `the lounge` then becomes `living_room` if
the model finds that at all likely, and `the basement` stays as it is, and is marked unsure."""


@dataclass(frozen=True)
class Typed(Tokenized):
    """A notation with a parser, and the rules of its grammar and schema."""

    @classmethod
    def learn(cls: type[Own], train: Sequence[Pair], guide: Guide | None = None) -> Own:
        return learned(cls, train, guide or Guide())

    def may_hold(self, path: Path, node: Tree) -> bool:
        """Whether `write` can take this node, which is still empty, as the next child of the last of `path`."""
        raise NotImplementedError

    def admits(self, made: Pair) -> bool:
        tree = from_tokens(made.target)
        if tree is None or schema.faults(checked := self.checked(tree), self.roles, only_keys=not self.has_slots):
            return False
        if self.has_slots and any(map(schema.repeats_itself, checked.walk())):
            return False
        return not (self.tools and self._tool_faults(self.with_texts(tree, made.source)))

    def program(self, target: Words) -> Expression | None:
        """Only programs without a given schema get types."""
        if self.has_slots or self.tools or target[:1] == (UNPARSED,):
            return None
        return read_expression(closed(target), s_expressions=False)

    def grammar(self, any_text: bool = False) -> Grammar:
        only = set(self._reply_tokens.values()) if self.for_model and not self.has_faulty_rows else ()
        return OrUnparsed(TreeGrammar(self, self.allowed_texts(any_text), self.has_slots), UNPARSED, only)

    def allowed_texts(self, any_text: bool) -> Texts:
        if self.has_words:
            return Texts(frozenset(), in_order=True)
        return Texts(None, may_be_empty=True) if any_text or not self.has_slots else Texts.of(self.texts)

    def may_open(self, path: Path, node: Tree) -> bool:
        """Allows only keys that training or the schema has, though under any function."""
        if self.has_slots and not (node.key in self._keys if path else node.kind == CALL or "" in self.roles):
            return False
        if (role := self._role(path, node)) and node.kind == TEXT and not self.read_roles.by_name[role].is_text:
            node = Tree(ATOM, "0", key=node.key)  # the words of a number
        return self.may_hold(path, node) and (not self.tools or self._enforced.may_open(path, node))

    def may_go_on(self, path: Path, text: Tree, source: Words, is_said: bool) -> bool:
        role = self._role(path, text) if len(text.words) == 1 else None
        if role and not self.read_roles.may_start(role, text.words[0], source):
            return False
        return is_said or not self.tools or self._enforced.may_go_on(path, text)

    def may_close(self, path: Path, node: Tree, source: Words) -> bool:
        if not (path or node.children or node.kind == CALL) and "" in self.never_empty:
            return False
        if node.is_leaf and (role := self._role(path, node)):
            node = pointing.resolved_leaf(node, role, source, self.read_roles)
            leaf = pointing.leaf_of(node, role)
            if self.read_roles.pointers(leaf, source):
                return True
            return self.read_roles.supports(leaf, source) and self._obeys_schema(path, node, source)
        meant = self._meant(path, node, source) if node.kind == TEXT else node
        return meant is not None and self._obeys_schema(path, meant, source)

    def _meant(self, path: Path, text: Tree, source: Words) -> Tree | None:
        """Returns a text that is not read, or the member of an enum that it names; or None if it cannot be meant."""
        if any(map(is_mark, text.words[-1:])) or self._is_part_of_name(text.text, source):
            return None
        if not (self.for_model and self.enums) or (role := pointing.role_at(path, text)) not in self.enums:
            return text
        text = choices.resolved_leaf(text, role, source, self.enums)
        return text if choices.may_be_meant(text.text, self.enums[role]) else None

    def _obeys_schema(self, path: Path, node: Tree, source: Words) -> bool:
        """A text that the sentence says may break the schema. It is then marked unsure, and not bent to fit."""
        if not self.tools or self._enforced.may_close(path, node):
            return True
        return node.kind == TEXT and bool(copies(node.text, source))

    def _is_part_of_name(self, text: str, source: Words) -> bool:
        return not self.has_words and is_part_of_name(text, source) and text not in self.texts

    def _role(self, path: Path, node: Tree) -> str | None:
        """The next node's role, if a model copies its words and they are then read."""
        role = pointing.role_at(path, node) if self.values and self.for_model else None
        return role if role and role in self.read_roles else None

    def accepts(self, written: Pair) -> bool:
        if written.target[:1] == (UNPARSED,):
            official = self.decode(written) if len(written.target) > 1 else None
            return official is not None and (not self.is_reply(official) or self._is_known_reply(official))
        official = self.decode(written)
        if not (tree := official and self.tree(official)):
            return False
        faults = self._enforced_faults(tree, written.source)
        return all(isinstance(one.value, str) and copies(one.value, written.source) for one in faults)

    def _enforced_faults(self, tree: Tree, source: Words) -> list[Fault]:
        """The faults that a search heeds. It ignores those of values that it has read, such as `150 percent`."""
        faults = [fault for fault in self._tool_faults(tree) if fault.tool not in self.unenforced]
        read = [one for one in pointing.leaves(tree) if self.read_roles.pointers(one, source)] if faults else []
        data = [schema.as_data(Tree(TEXT if one.is_text else ATOM, one.text)) for one in read]
        return [fault for fault in faults if fault.value not in data]

    def penalty(self, official: Pair) -> float:
        if self.is_reply(official):
            return 0
        source, target = self._in_trees.encode(official)
        if (tree := from_tokens(target)) is None:
            return float("inf")
        faults = schema.faults(self.checked(tree), self.roles, only_keys=not self.has_slots, lenient=True)
        leaves = pointing.leaves(tree)
        read = {one.text for one in leaves if self.places(one, source)}
        not_said = sum(text not in self.texts and text not in read for text in unsaid(tree, source))
        forbidden = self._enforced_faults(self.with_texts(tree, source), source) if self.tools else ()
        off_enum = sum(isinstance(one.value, str) for one in forbidden)
        faults += sum(one.kind == CALL and not one.children and one.text in self.never_empty for one in tree.walk())
        return OFF_SCHEMA * faults + NOT_SAID * not_said + OFF_ENUM * off_enum

    def faults(self, official: Pair) -> list[str]:
        if (tree := self.tree(official)) is None:
            # Without a list of replies, a model that was trained on some spells them out.
            is_reply = self._is_known_reply(official) if self.replies else may_be_reply(" ".join(official.target))
            return [] if is_reply else [f"it does not parse as {self.title}"]
        broken = [f"{fault.tool or 'the target'}: {fault.message}" for fault in self._tool_faults(tree)]
        leaves, source = pointing.leaves(tree), self.source(official.source)
        cut = [one.text for one in leaves if one.is_text and self._is_part_of_name(one.text, source)]
        return broken + self.unsupported(leaves, source) + [f"{text} is only a part of a name" for text in cut]

    def used(self, official: Pair) -> set[int]:
        if (tree := self.tree(official)) is None:
            return set()
        source = self.source(official.source)
        leaves = pointing.leaves(self.checked(self.with_words(tree, source)) if self.has_words else tree)
        read = (range(*place) for one in leaves for place in self.places(one, source))
        copied = (place for one in leaves if one.role not in self.read_roles for place in copies(one.text, source))
        return set().union(*read, *copied)

    def _is_known_reply(self, official: Pair) -> bool:
        return " ".join(official.target) in self._reply_tokens

    def _tool_faults(self, tree: Tree) -> list[Fault]:
        if not self.tools:
            return []
        calls = (node for node in tree.walk() if node.kind == CALL and node.text in self.tools)
        given = [(node.text, self.arguments_of(node)) for node in calls]
        return list(self._tool_rules.faults(given + ([("", self.as_data(tree))] if "" in self.tools else [])))

    def for_decoding(self, train: Callable[[], Sequence[Pair]]) -> Typed:
        """A schema that training itself breaks would forbid what the model has learned, so it is not enforced."""
        trees = filter(None, map(self.tree, train() if self.tools else ()))
        if not (broken := {fault.tool for tree in trees for fault in self._tool_faults(tree)}):
            return self
        names = ", ".join(sorted(name or "the whole target" for name in broken))
        logger.warning("warning: training targets break the schema of %.200s. Predictions that do so are unsure", names)
        return replace(self, unenforced=sorted(broken))

    def arguments_of(self, call: Tree) -> Any:
        """A call's arguments as data, for its function's JSON Schema to judge."""
        return schema.as_data(call)

    def as_data(self, tree: Tree) -> Any:
        """A whole target, for a JSON Schema to judge."""
        return schema.as_data(tree)

    @functools.cached_property
    def _keys(self) -> set[str | None]:
        return {None, *(name for own in self.roles.values() for name in own), *schema.declared_keys(self.tools)}

    @functools.cached_property
    def _tool_rules(self) -> ToolRules:
        return ToolRules(self.tools, self.roles)

    @functools.cached_property
    def _enforced(self) -> ToolRules:
        if not self.unenforced:
            return self._tool_rules
        return ToolRules(self.tools | {name: {} for name in self.unenforced}, self.roles)
