"""Picks from many new pairs a set that is like the training pairs, and varied.

Left alone, substitution fills its output with long requests for the function that has the most slots.
"""

from __future__ import annotations

import heapq
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

from tqdm import tqdm

from fairseq_compgen.core.pairs import Pair, Words
from fairseq_compgen.core.progress import DELAY
from fairseq_compgen.core.trees import from_tokens
from fairseq_compgen.spans.derivation import Node

Made = TypeVar("Made", bound=Pair)
Passes = Callable[[Sequence[Pair]], list[bool]]
Size = tuple[int, int]
"""A pair's number of values, and its sentence's length in steps of LENGTH_STEP words."""

RARE_BOOST = 0.75
"""A function's share is its number of rows to this power. With a sixteenth of another's rows, it gets an eighth."""

MOST_OVER, PER_ROW = 1.5, 8
"""Where others run out, a function of slots may reach MOST_OVER times its share, or PER_ROW pairs a row."""

LENGTH_STEP = 3
FROM_OTHERS, UNSEEN = 0.3, 0.003
"""A function's sizes are by FROM_OTHERS those of all rows. A size that no row has still gets the share UNSEEN."""

NOVELTY_SHARES = (0.5, 0.2, 0.3)
"""The shares of known shapes, of new shapes, and of those with a new pairing of a function and its argument."""

BATCH = 480


class Mix:
    def __init__(self, train: Sequence[Pair], has_slots: bool, favours_new: bool = False) -> None:
        """With `favours_new`, half of the pairs have a shape of target that training lacks, if there are so many."""
        self._shapes = {_shape(pair) for pair in train} if favours_new else set()
        self._pairings = {two for shape in self._shapes for two in _pairings(shape)}
        self._has_slots, self._words = has_slots, {word for pair in train for word in pair.source}
        # Where every program starts with `answer (`, the function is what follows.
        columns = () if has_slots else zip(*(pair.target for pair in train), strict=False)
        self._start = len(list(itertools.takewhile(lambda tokens: len(set(tokens)) == 1, columns)))
        self._sizes: dict[str, Counter[Size]] = defaultdict(Counter)
        for pair in train:
            self._sizes[self.function(pair)][self._size(pair)] += 1
        self._all_sizes = sum(self._sizes.values(), Counter[Size]())

    def function(self, pair: Pair) -> str:
        """The first name in the target, or "" if there is none, as in a plain reply. All lists of calls are one."""
        if self._has_slots and pair.target[:1] == ("[",):
            return "["
        first = next((token for token in pair.target[self._start :] if token not in "[{("), "")
        return first if any(map(str.isalnum, first)) else ""

    def share(self, function: str) -> float:
        """Its weight beside the other functions'."""
        return float(self._rows(function) ** RARE_BOOST)

    def drawn(self, trees: Sequence[Node], rng: random.Random) -> Iterator[Node]:
        """Draws examples without end, each function by its share."""
        own: dict[str, list[Node]] = defaultdict(list)
        for tree in trees:
            own[self.function(tree.pair)].append(tree)
        groups, ends = list(own.values()), list(itertools.accumulate(map(self.share, own)))
        while True:
            yield rng.choice(rng.choices(groups, cum_weights=ends)[0])

    def picked(self, pool: Sequence[Made], count: int, passes: Passes, rng: random.Random) -> list[Made]:
        """Up to `count` of the pool that pass. The functions take turns, so only pairs that are wanted are judged."""
        waiting = self._queues(pool, rng)
        return _passing(lambda found: self._next(waiting, found, min(BATCH, count - len(found))), count, passes)

    def _next(self, waiting: dict[str, list[Made]], found: list[Made], count: int) -> list[Made]:
        """Takes `count` pairs, each from the function that is furthest behind its share."""
        taken, shares = Counter(map(self.function, found)), sum(map(self.share, waiting))
        turns = [((taken[function] + 0.5) / self.share(function), function) for function in waiting]
        heapq.heapify(turns)
        batch: list[Made] = []
        while turns and len(batch) < count:
            _, function = heapq.heappop(turns)
            share = self.share(function)
            most = max(PER_ROW * self._rows(function), MOST_OVER * share / shares * (len(found) + len(batch) + 1))
            if waiting[function] and (taken[function] < most or not self._has_slots):
                batch.append(waiting[function].pop())
                taken[function] += 1
                heapq.heappush(turns, ((taken[function] + 0.5) / share, function))
        return batch

    def _queues(self, pool: Sequence[Made], rng: random.Random) -> dict[str, list[Made]]:
        """Each function's pairs, the next one last. Known and new shapes take turns."""
        if not self._shapes:
            return self._by_size(pool, rng)
        kinds: list[list[Made]] = [[] for _ in NOVELTY_SHARES]
        for pair in pool:
            shape = _shape(pair)
            kinds[0 if shape in self._shapes else 1 if _pairings(shape) <= self._pairings else 2].append(pair)
        timed: dict[str, list[tuple[float, Made]]] = defaultdict(list)
        for pairs, share in zip(kinds, NOVELTY_SHARES, strict=True):
            for function, queue in self._by_size(pairs, rng).items():
                timed[function] += [((turn + rng.random()) / share, pair) for turn, pair in enumerate(reversed(queue))]
        return {function: [pair for _, pair in sorted(own, reverse=True)] for function, own in timed.items()}

    def _by_size(self, pool: Sequence[Made], rng: random.Random) -> dict[str, list[Made]]:
        """Each function's pairs in random order, the next one last.

        Each size comes as often as in training, and within a size each shape of target equally often. A pair with
        a word that training lacks, as from --values, counts as a shape of its own, so a few such values are not lost.
        """
        groups: dict[tuple[str, Size], dict[Hashable, list[Made]]] = defaultdict(lambda: defaultdict(list))
        for pair in pool:
            groups[self.function(pair), self._size(pair)][_shape(pair), self._words.issuperset(pair.source)].append(
                pair
            )
        timed: dict[str, list[tuple[float, Made]]] = defaultdict(list)
        for (function, size), shapes in groups.items():
            own, share = self._sizes.get(function, self._all_sizes), UNSEEN
            for sizes, weight in ((own, 1 - FROM_OTHERS), (self._all_sizes, FROM_OTHERS)):
                share += weight * sizes[size] / sizes.total()
            shuffled = (rng.sample(pairs, len(pairs)) for pairs in shapes.values())
            in_turn = sorted((turn + rng.random(), pair) for pairs in shuffled for turn, pair in enumerate(pairs))
            timed[function] += [((turn + rng.random()) / share, pair) for turn, (_, pair) in enumerate(in_turn)]
        return {function: [pair for _, pair in sorted(own, reverse=True)] for function, own in timed.items()}

    def _rows(self, function: str) -> int:
        return self._sizes[function].total() if function in self._sizes else 1

    def _size(self, pair: Pair) -> Size:
        tree = from_tokens(pair.target) if self._has_slots else None
        return sum(node.is_leaf for node in tree.walk()) if tree else 0, len(pair.source) // LENGTH_STEP


def at_random(pool: Sequence[Made], count: int, passes: Passes, rng: random.Random) -> list[Made]:
    """Up to `count` of the pool that pass, without a mix."""
    waiting = rng.sample(pool, len(pool))
    return _passing(lambda found: [waiting.pop() for _ in waiting[: min(BATCH, count - len(found))]], count, passes)


def _passing(batch_after: Callable[[list[Made]], list[Made]], count: int, passes: Passes) -> list[Made]:
    """Judges batch after batch. `batch_after` takes the pairs that have passed so far."""
    found: list[Made] = []
    with tqdm(total=count, desc="checking", unit=" pairs", disable=None, leave=False, delay=DELAY) as progress:
        while batch := batch_after(found):
            found += itertools.compress(batch, passes(batch))
            progress.update(len(found) - progress.n)
    return found


def _shape(pair: Pair) -> Words:
    """The target without the values that it copies."""
    said, target = set(pair.source), pair.target
    return tuple(
        [token for token, after in zip(target, (*target[1:], ""), strict=True) if token not in said or after == "("]
    )


def _pairings(shape: Words) -> set[tuple[str, str]]:
    return set(itertools.pairwise(token for token, after in itertools.pairwise(shape) if after == "("))
