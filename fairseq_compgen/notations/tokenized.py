"""Turns the targets of `json`, `python`, `brackets` and `tags` into tokens and back."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, ClassVar, TypeVar, cast

from fairseq_compgen.core.pairs import Pair, Words, as_written, words_of
from fairseq_compgen.core.progress import progress
from fairseq_compgen.core.splice import spliced
from fairseq_compgen.core.terms import Term, parse_terms
from fairseq_compgen.core.text import cut, cut_text, join, reads_as, single_spaced, spaced_as, text_of
from fairseq_compgen.core.tokens import closed, opened
from fairseq_compgen.core.trees import CALL, LIST, TEXT, Tree, from_tokens, to_tokens
from fairseq_compgen.notations import choices, copying, pointing, replies, schema, short
from fairseq_compgen.notations.affixes import cut_affixes
from fairseq_compgen.notations.forms import Form, Forms
from fairseq_compgen.notations.guide import Guide
from fairseq_compgen.notations.order import Order, learn_order, ordered
from fairseq_compgen.notations.own import OwnForm, digest
from fairseq_compgen.notations.style import Style, closest_style
from fairseq_compgen.values.learning import learn_roles
from fairseq_compgen.values.roles import Leaf

UNPARSED = "<unparsed>"
"""Starts the tokens of a reply, or of a target that does not parse. That one's words follow, to be trained on."""

STYLE_SAMPLE = 100
REMEMBERED = 2048

Own = TypeVar("Own", bound="Tokenized")


@dataclass(frozen=True)
class Tokenized(OwnForm):
    """Both a notation and the form of its tokens. All that it learns is stored with a prepared folder."""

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
    """A model is spared odd white space and the closing brackets at the end. For slots it has the short spelling."""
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

    # Learning.

    @classmethod
    def learn(cls: type[Own], train: Sequence[Pair], guide: Guide | None = None) -> Own:
        guide = guide or Guide()
        train, tools = list(dict.fromkeys(train)), guide.tools
        plain = cls({name: ways[0] for name, ways in cls.STYLES.items()} | cls.structure(train))
        rows = [
            (one, plain.source(one.source), tree) for one in progress(train, "parsing") if (tree := plain.tree(one))
        ]
        parsed = [(source, tree) for _, source, tree in rows]
        learned = replace(
            plain._in_style_of(rows[:: len(rows) // STYLE_SAMPLE + 1]).with_order(parsed),
            cases=copying.learn_cases(parsed),
            drops_commas=not any(copying.has_digit_groups(tree) for _, tree in parsed),
        )
        trees = [
            (source, from_tokens(learned._tokens(tree, source) or ()))
            for _, source, tree in progress(rows, "learning the notation")
        ]
        checked = [learned.checked(tree) for _, tree in trees if tree]
        texts = {text for source, tree in trees if tree for text in unsaid(tree, source)}
        others = [
            " ".join(one.target)
            for one in train
            if cls.has_tool_calls and 0 < len(rows) < len(train) and not plain.tree(one)
        ]
        tops = [tree for _, tree in parsed if cls.has_tool_calls]
        listed = [tree.kind == LIST for tree in tops if _unlisted(tree).kind == CALL]
        return replace(
            learned,
            values=_learn_values(parsed, guide) if guide.reads_values and not learned.has_words else {},
            replies=list(dict.fromkeys(filter(replies.may_be_reply, others))),
            never_empty=schema.never_empty(tops),
            has_faulty_rows=not all(map(replies.may_be_reply, others)),
            lists_calls=any(
                tree.kind == LIST and [one.kind for one in tree.children[:2]] == [CALL, CALL] for tree in tops
            ),
            enums={} if learned.has_words else choices.learn_choices(parsed, tools),
            lists_one_call=2 * sum(listed) > len(listed) if listed else None,
            roles=schema.learn_schema(checked, tools),
            tools=tools,
            texts=sorted(texts),
            has_slots=learned.has_words or schema.are_slots(checked),
        )._checked_on(train)

    def with_order(self: Own, rows: Sequence[tuple[Words, Tree]]) -> Own:
        return replace(self, order=learn_order(tree for _, tree in rows)[0])

    def _in_style_of(self: Own, rows: Sequence[tuple[Pair, Words, Tree]]) -> Own:
        def write(style: Style) -> list[str]:
            styled = replace(self, style=style)
            return [" ".join(styled._written(tree, source) or ()) for _, source, tree in rows]

        texts = [" ".join(pair.target) for pair, _, _ in rows]
        return replace(self, style=closest_style(self.style, self.STYLES, texts, write))

    def _checked_on(self: Own, train: Sequence[Pair]) -> Own:
        """Reads every row back from the model's tokens. One that comes back with another meaning is not parsed."""
        decoded = (model := replace(self, for_model=True)).read_back(train)
        respelled = (row for row in train if decoded[row] != row.target and self.well_formed(row))
        changed = (row for row in respelled if not self.same(row, decoded[row]))
        changed = (row for row in changed if not model.is_of_another_day(row, decoded[row]))
        unread = [row for row in changed if not self.same(row, self.with_spaces(Pair(row.source, decoded[row])))]
        checked = replace(self, unread=list(map(digest, unread)))
        return checked.keeping(decoded | replace(checked, for_model=True).read_back(unread))

    # As a notation.

    @property
    def title(self) -> str:
        return self.name

    def forms(self, train: Sequence[Pair]) -> Forms:
        return Forms(self, replace(self, for_model=True))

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

    def template(self, pair: Pair) -> Words:
        def shape(tree: Tree) -> Tree:
            return Tree(TEXT, key=tree.key) if tree.is_leaf else tree.holding(list(map(shape, tree.children)))

        tree = from_tokens(self._in_trees.encode(pair).target)
        return to_tokens(shape(self.checked(tree))) if tree else pair.target

    def same(self, reference: Pair, prediction: Words) -> bool:
        one, other = self.tree(reference), self.tree(Pair(reference.source, prediction))
        if not (one and other):
            return prediction == reference.target
        return self.meaning(self._as_usual(one)) == self.meaning(self._as_usual(other))

    def _as_usual(self, tree: Tree) -> Tree:
        """Puts a lone call into a list or takes it out, as most rows do."""
        if self.lists_one_call is None or (call := _unlisted(tree)).kind != CALL:
            return tree
        return Tree(LIST, "", (call,)) if self.lists_one_call else call

    # As a form.

    @property
    def symbols(self) -> Words:
        return (",", ")", "]", "}")

    @property
    def descriptions(self) -> dict[str, str]:
        described = [
            *(one for name in self.tools for one in schema.properties(self.tools, name).items()),
            *self.tools.items(),
        ]
        return {replies.token_of(number): text[:200] for number, text in enumerate(self.replies)} | {
            name: str(own["description"]) for name, own in described if isinstance(own, dict) and "description" in own
        }

    @property
    def declared(self) -> list[tuple[str, str]]:
        keys = ((name, key) for name in self.tools for key in schema.properties(self.tools, name))
        return [(name, key + end) for name, key in keys for end in ("=", short.OPENS)] if self.has_slots else []

    def owners(self, target: Words) -> list[str]:
        return short.owners(target) if self.for_model and self.has_slots else []

    def source(self, words: Words) -> Words:
        return self._parted(single_spaced(cut(words)) if self.for_model else cut(words))

    def _parted(self, tokens: Words) -> Words:
        return cut_affixes(tokens, self.style.get("affixes", {}))

    def sentence(self, tokens: Words) -> Words:
        return join(tokens)

    def encode(self, pair: Pair) -> Pair:
        source, tree = self._parted(cut(pair.source)), self.tree(pair)
        tokens = tree and self._tokens(tree, source)
        full = Pair(source, tokens or (UNPARSED, *cut(pair.target)))
        return self._for_model(full) if self.for_model else full

    def _for_model(self, full: Pair) -> Pair:
        source, target = self._parted(single_spaced(full.source)), full.target
        if target[:1] == (UNPARSED,):
            reply = self._reply_tokens.get(text_of(target[1:]))
            return Pair(source, (UNPARSED, reply) if reply else target)
        if tree := from_tokens(target):
            spaced = tree if source == full.source else copying.single_spaced_copies(tree, full.source)
            usual = choices.pointed(spaced, source, self.enums) if self.enums else spaced
            usual = pointing.pointed(usual, source, self.read_roles) if self.values else usual
            usual = Tree(LIST, "", (usual,)) if self.lists_calls and usual.kind == CALL else usual
            usual = usual if self.lists_calls else self._as_usual(usual)
            target = target if usual is tree else to_tokens(usual)
        return Pair(source, opened(short.shortened(target) if self.has_slots else target))

    def leaves(self, tokens: Pair) -> list[Leaf]:
        tree = from_tokens(tokens.target)
        return pointing.leaves(tree) if tree else []

    def places(self, leaf: Leaf, source: Words) -> list[tuple[int, int]]:
        """The stretches from which a value is read, or which name it as a member of an enum."""
        named = (one[:2] for one in choices.named(self.enums, leaf.role, source) if one.member == leaf.text)
        return [*(one[:2] for one in self.read_roles.pointers(leaf, source)), *named]

    def _in_full(self, tokens: Words) -> Words:
        return closed(short.lengthened(tokens) if self.has_slots else tokens)

    def terms(self, target: Words) -> dict[int, int]:
        if not (self.for_model and self.has_slots):
            return super().terms(target)
        places = list(short.spelled_out(target))
        found = super().terms(tuple([token for _, token in places]))
        return {places[start][0]: places[stop - 1][0] + 1 for start, stop in found.items()}

    def _tokens(self, tree: Tree, source: Words) -> Words | None:
        try:
            return to_tokens(self.with_words(tree, source))
        except ValueError:
            return None

    def decode(self, pair: Pair) -> Pair | None:
        if not self.for_model:
            return self._decode(pair)
        # A search decodes a hypothesis once to let it end, and again to print it.
        known, key = self._decoded, (pair, self.read_roles.now)
        if len(known) > REMEMBERED:
            known.clear()
        if (found := known.get(key, False)) is False:
            found = known[key] = self._decode(pair)
        return found or None

    @functools.cached_property
    def _decoded(self) -> dict[tuple[Pair, datetime], Any]:
        return {}

    def _decode(self, pair: Pair) -> Pair | None:
        if pair.target[:1] == (UNPARSED,):
            words = self._spelled_reply(pair.target)
            return Pair(join(pair.source), join(words[1:])) if words else None
        tree = self._from_model(pair) if self.for_model else from_tokens(pair.target)
        try:
            target = tree and self._written(self.with_texts(tree, pair.source), pair.source)
        except ValueError:
            return None
        return Pair(join(pair.source), target) if target else None

    def _from_model(self, pair: Pair) -> Tree | None:
        """The tree of a model's tokens, with the values that its words give."""
        tree = from_tokens(self._in_full(pair.target))
        try:
            tree = pointing.resolved(tree, pair.source, self.read_roles) if tree and self.values else tree
        except ValueError:
            return None
        tree = choices.resolved(tree, pair.source, self.enums) if tree and self.enums else tree
        return tree and self._as_usual(tree)

    def _spelled_reply(self, target: Words) -> Words | None:
        """Replaces a reply's token by its words. Returns None if such a token stands among others."""
        numbers = [number for token in target if (number := replies.number_in(token)) is not None]
        if not numbers:
            return target
        is_reply = len(target) == 2 and numbers[0] < len(self.replies)
        return (UNPARSED, *cut_text(self.replies[numbers[0]])) if is_reply else None

    def _written(self, tree: Tree, source: Words) -> Words | None:
        try:
            return as_written(self.write(tree, source))
        except ValueError:
            return None

    def rewritten(self, made: Pair, origin: Pair) -> Pair | None:
        styled, old = self._spelling_of(origin)
        new = styled.decode(Pair(spaced_as(self._parted(cut(origin.source)), made), made.target))
        if not (old and new and (tree := self.tree(new) and self.syntax(new))):
            return new
        target = as_written(spliced(tree, old))
        return Pair(new.source, target) if self.same(new, target) else new

    @functools.cached_property
    def _spelling_of(self) -> Callable[[Pair], tuple[Tokenized, Tree | None]]:
        """This form in one row's style, and that row's text as a tree. A row in the usual style needs neither."""

        def spelling_of(row: Pair) -> tuple[Tokenized, Tree | None]:
            if (tree := self.tree(row)) is None or self.decode(self.encode(row)) == row:
                return self, None
            return self._in_style_of([(row, cut(row.source), tree)]), self.syntax(row)

        return functools.lru_cache(50_000)(spelling_of)

    def with_spaces(self, prediction: Pair) -> Words:
        sentence = " ".join(prediction.source)
        tree = self.tree(prediction) if words_of(sentence) != prediction.source else None
        spaced = tree and copying.spaced_as_in(sentence, tree)
        return (spaced and self._written(spaced, cut(prediction.source))) or prediction.target

    def converted(self, pair: Pair, old: Form) -> Pair | None:
        if pair.target[:1] == (UNPARSED,):
            words = self._spelled_reply(pair.target)
            return self._for_model(pair) if self.for_model else Pair(pair.source, words) if words else None
        if not self.for_model:
            tree = old._from_model(pair) if isinstance(old, Tokenized) and old.for_model else None
            return Pair(pair.source, to_tokens(tree) if tree else self._in_full(pair.target))
        tree = from_tokens(pair.target)
        return tree and self._for_model(Pair(pair.source, to_tokens(self.sorted(tree))))

    def reads_back(self, made: Pair, official: Pair) -> bool:
        again = self.encode(official)
        return reads_as(again.source, made.source) and Counter(again.target) <= Counter(made.target)

    @functools.cached_property
    def _in_trees(self) -> Tokenized:
        return replace(self, for_model=False)

    @functools.cached_property
    def _reply_tokens(self) -> dict[str, str]:
        return {text: replies.token_of(number) for number, text in enumerate(self.replies)}


def _learn_values(rows: Sequence[tuple[Words, Tree]], guide: Guide) -> dict[str, Any]:
    valued = [(source, pointing.leaves(tree)) for source, tree in rows]
    kinds = {leaf.role: leaf.is_text for _, leaves in valued for leaf in leaves}
    return learn_roles(valued, guide.now, pointing.declared(guide.tools), guide.rows_for(kinds))


def _unlisted(tree: Tree) -> Tree:
    return tree.children[0] if tree.kind == LIST and len(tree.children) == 1 else tree


def unsaid(tree: Tree, source: Words) -> Iterator[str]:
    """The texts of a target that its sentence lacks."""
    return (node.text for node in tree.walk() if node.kind == TEXT and not copying.stretches(node.text, source))
