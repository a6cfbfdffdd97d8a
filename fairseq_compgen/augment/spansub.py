"""SpanSub: offline span substitution (Algorithm 1)."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Callable, Iterator
from typing import TypeVar

from tqdm import tqdm

from fairseq_compgen.augment.mix import Mix
from fairseq_compgen.augment.new_pairs import NewPair, NewPairs
from fairseq_compgen.augment.origins import Step, Steps
from fairseq_compgen.checks import Checks
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.domains.table import reshaper_for
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.spans.loops import SAMPLERS

DEFAULT_COUNT = 100_000
DEFAULT_DEPTH = 4

WINDOW = 4000
DRY = 0.002
"""The last round ends when WINDOW draws add at most this share to the pairs found."""

DRY_EARLY = 0.02
"""The same for earlier rounds. They can stop sooner, since later rounds can still find what they miss."""

MAX_EACH = 16
"""The most draws in a row from one example."""

Made = TypeVar("Made", Node, Pair)
Found = Callable[[list[NewPair]], None]


def substitute_spans(
    bank: SpanBank,
    count: int,
    depth: int,
    seed: int,
    sampler: str = SAMPLERS[0],
    steps: Steps | None = None,
    found: Found | None = None,
    checks: Checks | None = None,
    mix: Mix | None = None,
) -> list[NewPair]:
    """Up to `count` distinct new pairs, each at most `depth` substitutions away from a training example.

    The balanced sampler adds a round that nests or edits the earlier rounds' results.
    What made each pair is added to `steps`. `found` is shown the pairs as they come, though some are dropped later.
    With a `mix`, examples are drawn by its shares of the functions. The pairs have passed the quick checks only.
    """
    bank.require_substitutions()
    rng = random.Random(seed)
    reshaper = reshaper_for(bank, sampler)
    shallow = math.ceil(count * (1 - reshaper.share)) if reshaper else count
    trees = [example for example in bank.examples if example.explained]
    new = NewPairs(bank, checks)
    origins = {tree.source: tree.pair for tree in trees if bank.form.is_own}
    by_root = {tree.rule: tree.pair for tree in trees if bank.form.is_own}

    def origin_of(made: Node | Pair, example: Node) -> Pair | None:
        """If the root was exchanged, most of the text comes from a row that has the new root."""
        if by_root and isinstance(made, Node) and made.rule != example.rule and made.rule in by_root:
            return by_root[made.rule]
        return origins.get(example.source)

    def examples() -> Iterator[Node]:
        return mix.drawn(trees, rng) if mix else (rng.choice(trees) for _ in itertools.count())

    def take(draws: Iterator[tuple[Made | None, Step]], wanted: int, dry: float) -> list[Made]:
        kept: list[Made] = []
        while len(new) < wanted:
            before, added = len(new), []
            for made, step in itertools.islice(draws, WINDOW):
                if made and (pair := new.add(made.source, made.target, origin_of(made, step[0]), step[0].pair)):
                    kept.append(made)
                    added.append(pair)
                    if pair.origin:
                        origins[pair.source] = pair.origin
                    if steps is not None:
                        steps[pair] = step
                if len(new) == wanted:
                    break
            if found:
                found(added)
            progress.update(len(new) - before)
            if len(new) - before <= int(dry * len(new)):
                break
        return kept

    with tqdm(total=count, desc="substituting", unit=" pairs", disable=None, leave=False) as progress:
        for rounds_left in range(depth, 0, -1):
            wanted = len(new) + math.ceil((shallow - len(new)) / rounds_left)
            each = min(4, 1 + wanted // len(trees)) * math.ceil(count / DEFAULT_COUNT)
            made = take(
                _draws(bank, examples(), rng, min(each, MAX_EACH)), wanted, DRY if rounds_left == 1 else DRY_EARLY
            )
            trees = [tree for tree in trees + made if tree.source in new.by_source or bank.in_training(tree.source)]
        if reshaper:
            has_more = len(new) >= shallow
            take(((reshaper.reshaped(one, rng), (one, None, reshaper.step)) for one in examples()), count, DRY)
            if has_more:  # exchanges make up for what little the reshaper found
                take(_draws(bank, examples(), rng, 1), count, DRY)
    return new.finish()


def _draws(
    bank: SpanBank, examples: Iterator[Node], rng: random.Random, each: int
) -> Iterator[tuple[Node | None, Step]]:
    """Draws a span of each example and a span that fits there, both uniformly.

    Finding an example's spans costs more than a draw, so each example is used for `each` draws.
    """
    for example in examples:
        if choices := bank.choices(example):
            for site, pool in rng.choices(choices, k=each):
                span = rng.choice(bank.pools[pool])
                yield bank.substituted(example, site, span), (example, site.span, bank.spans[span])
