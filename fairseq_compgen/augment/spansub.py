"""SpanSub: offline span substitution (Algorithm 1)."""

from __future__ import annotations

import itertools
import logging
import math
import random
from collections.abc import Iterator

from tqdm import tqdm

from fairseq_compgen.corpus.pairs import Pair, Words
from fairseq_compgen.spans.bank import SpanBank
from fairseq_compgen.spans.derivation import Node

logger = logging.getLogger(__name__)

DEFAULT_COUNT = 100_000
DEFAULT_DEPTH = 4

WINDOW = 4000
DRY = 0.002
"""The last round ends when WINDOW draws add at most this share to the pairs found."""

DRY_EARLY = 0.02
"""The same for earlier rounds, whose rare finds the later ones will make anyway."""


def substitute_spans(bank: SpanBank, count: int, depth: int, seed: int) -> list[Pair]:
    """Up to `count` distinct new pairs, each at most `depth` substitutions away from a training example."""
    bank.require_substitutions()
    rng = random.Random(seed)
    examples = [example for example in bank.examples if example.explained]
    new = _NewPairs()
    with tqdm(total=count, desc="substituting", unit=" pairs", disable=None, leave=False) as progress:
        for rounds_left in range(depth, 0, -1):
            wanted = len(new) + math.ceil((count - len(new)) / rounds_left)
            sources = examples + new.trees()
            draws = _draws(bank, sources, rng, each=min(4, 1 + wanted // len(sources)))
            while len(new) < wanted:
                before = len(new)
                for tree in itertools.islice(draws, WINDOW):
                    if tree and not bank.in_training(tree.source) and new.add(tree) and len(new) == wanted:
                        break
                progress.update(len(new) - before)
                if len(new) - before <= int((DRY if rounds_left == 1 else DRY_EARLY) * len(new)):
                    break
    new.report_clashes()
    return [tree.pair for tree in new.trees()]


def _draws(bank: SpanBank, examples: list[Node], rng: random.Random, each: int) -> Iterator[Node | None]:
    """A uniform example, a uniform span of it, a uniform span that fits there. Finding an example's spans
    costs more than a draw, so where many pairs are wanted it serves `each` draws."""
    while True:
        example = rng.choice(examples)
        if choices := bank.choices(example):
            for site, pool in rng.choices(choices, k=each):
                yield bank.substituted(example, site, rng.choice(bank.pools[pool]))


class _NewPairs:
    """One tree a source. A source that comes with two targets is given up for good."""

    def __init__(self) -> None:
        self._trees: dict[Words, Node] = {}
        self._clashes: dict[Words, tuple[Node, Node]] = {}

    def __len__(self) -> int:
        return len(self._trees)

    def trees(self) -> list[Node]:
        return list(self._trees.values())

    def add(self, tree: Node) -> bool:
        if tree.source in self._clashes:
            return False
        known = self._trees.setdefault(tree.source, tree)
        if known.target != tree.target:
            self._clashes[tree.source] = (self._trees.pop(tree.source), tree)
        return known is tree

    def report_clashes(self) -> None:
        if self._clashes:
            source, trees = min(self._clashes.items(), key=lambda clash: len(clash[0]))
            logger.warning(
                "left out %d sources that came with two targets, so a class is too wide. The shortest is %r:\n%s",
                len(self._clashes),
                " ".join(source),
                "\nor\n".join(tree.outline("  ") for tree in trees),
            )
