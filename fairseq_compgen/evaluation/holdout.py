"""Holds out a dev set or a test set from pairs that came without one. Neither depends on --seed."""

from __future__ import annotations

import functools
import random
from collections import Counter, defaultdict
from collections.abc import Hashable

from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.core.text import cut_marks
from fairseq_compgen.core.tokens import split_target
from fairseq_compgen.domains.table import domain_of
from fairseq_compgen.evaluation.slots import parts_of
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.notations.protocol import Notation

DEV_SHARE, MOST_DEV = 0.05, 500
TEST_SHARE, MOST_TEST = 0.2, 2000

ENOUGH_DEV, LARGEST_DEV_SHARE = 60, 0.3
"""A confidence is fitted on so many rows, unless they would be more than this share of the file."""

HOLDOUTS = ("templates", "length", "random")


def hold_out(pairs: list[Pair], form: Form | None = None, share: float = DEV_SHARE) -> tuple[list[Pair], list[Pair]]:
    """(train, dev). Dev is empty if no row can be held out under these conditions.

    No source is in both sets, and every source and target token still occurs in training. One-word sources such as
    `help` stay in training, since they define a word. Rows that the file repeats are the last to be held out.
    """
    distinct, tokens = list(dict.fromkeys(pairs)), functools.partial(_tokens, form=form)
    repeats = Counter(pair.source for pair in pairs)
    targets = Counter(pair.source for pair in distinct)
    examples = Counter(token for pair in distinct for token in tokens(pair))
    random.Random(0).shuffle(distinct)
    dev: dict[Pair, None] = {}
    for pair in sorted(distinct, key=lambda pair: repeats[pair.source]):
        if len(dev) >= min(MOST_DEV, share * len(distinct)):
            break
        if _has_several_words(pair) and targets[pair.source] == 1 and all(examples[t] > 1 for t in tokens(pair)):
            examples.subtract(tokens(pair))
            dev[pair] = None
    return [pair for pair in pairs if pair not in dev], list(dev)


def _tokens(pair: Pair, form: Form | None) -> set[tuple[int, str]]:
    sides = (form and form.encode(pair)) or (cut_marks(pair.source), split_target(pair.target))
    return {(side, token) for side, tokens in enumerate(sides) for token in tokens}


def _has_several_words(pair: Pair) -> bool:
    return len(cut_marks(pair.source)) > 1


def hold_out_for_a_while(pairs: list[Pair], notation: Notation, share: float, least: int = 0) -> list[Pair]:
    """Dev rows that a final model will train on. They may have words that the others lack, as new sentences do."""
    distinct = list(dict.fromkeys(pairs))
    wanted = min(MOST_DEV, max(share * len(distinct), min(least, LARGEST_DEV_SHARE * len(distinct))))
    return _held(distinct, "random", notation, wanted)


def hold_out_test(pairs: list[Pair], kind: str, notation: Notation) -> tuple[list[Pair], list[Pair]]:
    """(train, test), each in the order of `pairs`. Test is empty if it cannot reach half of its intended size."""
    wanted = min(MOST_TEST, TEST_SHARE * len(pairs))
    held = _held(pairs, kind, notation, wanted)
    test = set(held) if 2 * len(held) >= wanted else set()
    return [pair for pair in pairs if pair not in test], [pair for pair in pairs if pair in test]


def repeated(test: list[Pair], train: list[Pair]) -> list[Pair]:
    """The test rows whose sentence training has too."""
    known = set(map(_question, train))
    return [pair for pair in test if _question(pair) in known]


def _held(pairs: list[Pair], kind: str, notation: Notation, wanted: float) -> list[Pair]:
    """Chooses about `wanted` rows. The rest share no source with them, and keep every symbol of their templates."""
    template_of = functools.cache(notation.template)
    key_of: dict[Hashable, Hashable] = {}
    groups: dict[Hashable, list[Pair]] = defaultdict(list)
    for pair in pairs:
        key = key_of.setdefault(_question(pair), template_of(pair) if kind == "templates" else _question(pair))
        groups[key].append(pair)
    # A source with two targets can put one template into two groups. Holding out either would leak it.
    shared = Counter(own for group in groups.values() for own in set(map(template_of, group)))
    order = [g for g in groups.values() if kind != "templates" or all(shared[template_of(pair)] == 1 for pair in g)]
    random.Random(0).shuffle(order)
    if kind == "length":
        order.sort(key=lambda group: -len(split_target(group[0].target)))
    elif kind == "random" and domain_of(notation).is_intent_with_values:
        order = _in_proportion(order, notation)

    uses = Counter(symbol for pair in pairs for symbol in template_of(pair))
    held: list[Pair] = []
    for group in order:
        if len(held) >= wanted:
            break
        own = Counter(symbol for pair in group for symbol in template_of(pair))
        fits = len(held) + len(group) <= max(1, 1.5 * wanted) and all(map(_has_several_words, group))
        if fits and all(uses[symbol] > count for symbol, count in own.items()):
            uses.subtract(own)
            held += group
    return held


def _in_proportion(groups: list[list[Pair]], notation: Notation) -> list[list[Pair]]:
    """Interleaves the functions, so that any first part has the same share of each. Plain replies count as one."""
    by_function: dict[Hashable, list[list[Pair]]] = defaultdict(list)
    for group in groups:
        is_reply = isinstance(notation, Form) and notation.is_reply(group[0])
        intents = (part for part in parts_of(group[0], notation) if part.kind == "intent")
        by_function[None if is_reply else frozenset(intents)].append(group)
    placed = [((at + 0.5) / len(own), group) for own in by_function.values() for at, group in enumerate(own)]
    return [group for _, group in sorted(placed, key=lambda one: one[0])]


def _question(pair: Pair) -> str:
    """A key that is equal for sources that differ only in case, spacing or final punctuation."""
    return "".join("".join(pair.source).split()).casefold().rstrip(".?!")
