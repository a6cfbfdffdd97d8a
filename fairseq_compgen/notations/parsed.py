"""What `json`, `python`, `brackets` and `tags` share as notations: a target is read as a tree, and written from one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar, cast

from fairseq_compgen.core.pairs import Pair, Words, as_written
from fairseq_compgen.core.terms import Term, parse_terms
from fairseq_compgen.core.trees import CALL, LIST, Tree, from_tokens, to_tokens
from fairseq_compgen.notations import copying, replies, schema
from fairseq_compgen.notations.order import Order, learn_order, ordered
from fairseq_compgen.notations.own import OwnForm, digest
from fairseq_compgen.notations.style import Style, closest_style

Own = TypeVar("Own", bound="Parsed")


@dataclass(frozen=True)
class Parsed(OwnForm):
    """Its fields are what `learning.py` finds. They are stored with a prepared folder."""

    nested: ClassVar[bool] = True
    has_tool_calls: ClassVar[bool] = False
    """Whether chat files have it, so that targets may be plain replies, and one call in a list is that call."""
    STYLES: ClassVar[dict[str, Sequence[Any]]] = {}
    """The ways to write each detail. Predictions are written in the combination that is closest to the file."""

    style: Style
    order: Order = field(default_factory=dict)
    cases: copying.Cases = field(default_factory=dict)
    roles: schema.Schema = field(default_factory=dict)
    tools: dict[str, Any] = field(default_factory=dict)
    texts: list[str] = field(default_factory=list)
    """The texts that training targets have although their sentences do not."""
    has_slots: bool = True
    for_model: bool = False
    """Whether this is the model's form: single spaces, no final closing brackets, and for slots the short spelling."""
    drops_commas: bool = True
    """Whether a sentence's `200,000` is a target's 200000."""
    unread: list[str] = field(default_factory=list)
    """The digests of training rows that their tokens would change. They are treated as if they did not parse."""
    replies: list[str] = field(default_factory=list)
    lists_one_call: bool | None = None
    """Whether most rows that make one call have it in a list. None if there are no such rows."""
    lists_calls: bool = False
    """Whether some row has several calls in a list. A model then always opens one, and decides after each call."""
    never_empty: list[str] = field(default_factory=list)
    has_faulty_rows: bool = False
    """Whether some targets are neither calls nor replies. A model may then write such targets too."""
    enums: dict[str, Any] = field(default_factory=dict)
    """What `learn_choices` found."""
    unenforced: list[str] = field(default_factory=list)
    """The tools whose schema a search does not obey."""

    # What a notation adds.

    @classmethod
    def structure(cls, train: Sequence[Pair]) -> Style:
        """Learns what must be known of a file before any target can be read, such as the key that names a function."""
        return {}

    def read(self, pair: Pair) -> Tree:
        """Raises ValueError if the target does not parse."""
        raise NotImplementedError

    def syntax(self, pair: Pair) -> Tree | None:
        """The tree whose nodes keep the target's text, or None in a notation that has no such tree."""
        return self.read(pair)

    def write(self, tree: Tree, source: Words) -> str:
        """Writes a tree in the file's style. `source` is in tokens. Raises ValueError if it cannot."""
        raise NotImplementedError

    def meaning(self, tree: Tree) -> object:
        """Gives a value that is equal for two targets with the same meaning."""
        raise NotImplementedError

    def with_words(self, tree: Tree, source: Words) -> Tree:
        """The tree as a model has it."""
        return copying.with_words(self.sorted(tree), source, self.cases, self.drops_commas)

    def with_texts(self, tree: Tree, source: Words) -> Tree:
        """The inverse of `with_words`."""
        return self.sorted(copying.with_texts(tree, source, self.cases, self.drops_commas))

    def sorted(self, tree: Tree) -> Tree:
        return ordered(tree, self.rank)

    def rank(self, owner: str, name: str, argument: Tree) -> object | None:
        """Keys are written in the file's commonest order."""
        names = self.order.get(owner, ())
        return None if argument.key is None else (names.index(name) if name in names else len(names), name)

    def checked(self, tree: Tree) -> Tree:
        """The part of a tree that the schema speaks of."""
        return tree

    @property
    def has_words(self) -> bool:
        """Whether a target marks stretches of its sentence, so that the alignment is given."""
        return False

    # As a notation.

    @property
    def title(self) -> str:
        return self.name

    def tree(self, pair: Pair) -> Tree | None:
        """Of a pair as the file has it. A prediction is judged several times, so a model's form keeps the last."""
        if not self.for_model:
            return self._tree(pair)
        if (last := vars(self).get("_last_tree")) is None or last[0] != pair:
            last = vars(self)["_last_tree"] = pair, self._tree(pair)
        return cast("Tree | None", last[1])

    def _tree(self, pair: Pair) -> Tree | None:
        try:
            return None if self.unread and digest(pair) in self.unread else self.read(pair)
        except (ValueError, RecursionError):
            return None

    def well_formed(self, pair: Pair) -> bool:
        return self.tree(pair) is not None or self.is_reply(pair)

    def is_reply(self, official: Pair) -> bool:
        return bool(self.replies) and replies.may_be_reply(" ".join(official.target))

    def parse(self, tokens: Words) -> Term | None:
        return parse_terms(tokens, s_expressions=False) if from_tokens(tokens) else None

    def same(self, reference: Pair, prediction: Words) -> bool:
        one, other = self.tree(reference), self.tree(Pair(reference.source, prediction))
        if not (one and other):
            return prediction == reference.target
        return self.meaning(self._as_usual(one)) == self.meaning(self._as_usual(other))

    def _as_usual(self, tree: Tree) -> Tree:
        """Puts a lone call into a list or takes it out, as most rows do."""
        if self.lists_one_call is None or (call := unlisted(tree)).kind != CALL:
            return tree
        return Tree(LIST, "", (call,)) if self.lists_one_call else call

    def with_order(self: Own, rows: Sequence[tuple[Words, Tree]]) -> Own:
        return replace(self, order=learn_order(tree for _, tree in rows)[0])

    def in_style_of(self: Own, rows: Sequence[tuple[Pair, Words, Tree]]) -> Own:
        def write(style: Style) -> list[str]:
            styled = replace(self, style=style)
            return [" ".join(styled._written(tree, source) or ()) for _, source, tree in rows]

        texts = [" ".join(pair.target) for pair, _, _ in rows]
        return replace(self, style=closest_style(self.style, self.STYLES, texts, write))

    def tokens_of(self, tree: Tree, source: Words) -> Words | None:
        try:
            return to_tokens(self.with_words(tree, source))
        except ValueError:
            return None

    def _written(self, tree: Tree, source: Words) -> Words | None:
        try:
            return as_written(self.write(tree, source))
        except ValueError:
            return None


def unlisted(tree: Tree) -> Tree:
    """Returns the item of a list of one, and any other tree as it is."""
    return tree.children[0] if tree.kind == LIST and len(tree.children) == 1 else tree
