"""Turns the targets of `json`, `python`, `brackets` and `tags` into tokens and back."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from fairseq_compgen.core.copies import copies
from fairseq_compgen.core.pairs import Pair, Words, as_written, words_of
from fairseq_compgen.core.splice import spliced
from fairseq_compgen.core.text import cut, cut_text, join, reads_as, single_spaced, spaced_as, text_of
from fairseq_compgen.core.tokens import closed, opened
from fairseq_compgen.core.trees import CALL, LIST, TEXT, Tree, from_tokens, to_tokens
from fairseq_compgen.notations import choices, copying, pointing, replies, schema, short
from fairseq_compgen.notations.affixes import cut_affixes
from fairseq_compgen.notations.forms import Form, Forms
from fairseq_compgen.notations.parsed import Parsed
from fairseq_compgen.values.roles import Leaf

UNPARSED = "<unparsed>"
"""Starts the tokens of a reply, or of a target that does not parse. That one's words follow, to be trained on."""

REMEMBERED = 2048
"""How many decoded hypotheses a model's form keeps."""


@dataclass(frozen=True)
class Tokenized(Parsed):
    """A notation that is also the form of its own tokens."""

    def forms(self, train: Sequence[Pair]) -> Forms:
        return Forms(self, replace(self, for_model=True))

    def template(self, pair: Pair) -> Words:
        def shape(tree: Tree) -> Tree:
            return Tree(TEXT, key=tree.key) if tree.is_leaf else tree.holding(list(map(shape, tree.children)))

        tree = from_tokens(self._in_trees.encode(pair).target)
        return to_tokens(shape(self.checked(tree))) if tree else pair.target

    @property
    def points_at_words(self) -> bool:
        return bool(self.values or self.enums)

    @property
    def symbols(self) -> Words:
        return (",", ")", "]", "}")

    @property
    def descriptions(self) -> dict[str, str]:
        found = {token: text[:200] for text, token in self._reply_tokens.items()}
        keys = (one for name in self.tools for one in schema.properties(self.tools, name).items())
        for name, own in (*keys, *self.tools.items()):
            if isinstance(own, dict) and "description" in own:
                found[name] = str(own["description"])
        return found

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
        tokens = tree and self.tokens_of(tree, source)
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
            return self.in_style_of([(row, cut(row.source), tree)]), self.syntax(row)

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


def unsaid(tree: Tree, source: Words) -> Iterator[str]:
    """The texts of a target that its sentence lacks."""
    return (node.text for node in tree.walk() if node.kind == TEXT and not copies(node.text, source))
