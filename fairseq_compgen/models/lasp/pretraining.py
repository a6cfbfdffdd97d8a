"""Where a question's first trajectory comes from (sections 3.3 and 4.2). None of the three reads a gold tree."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, combinations

from torch import Tensor

from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.models.lasp.pieces import Example, Piece
from fairseq_compgen.models.lasp.trajectory import Span
from fairseq_compgen.pairs import Pair, Words, occurrences
from fairseq_compgen.spans.derivation import Node

Found = list[Piece] | None
"""The pieces, the surest first, or None to leave a question to trajectory search."""

WORD_COST = 0.1
"""A word that gets less attention than this stays outside a stretch."""

CLEAR = 0.5
"""The share of a part's attention that its stretch must have, after taking off that of the other tokens."""

Finder = Callable[[Pair, Example], Found]
Pretraining = Callable[[Sequence[Pair], Sequence[Example]], list[Found]]


def for_each(find: Finder, share: float = 1, seed: int = 0) -> Pretraining:
    """Applies `find` to a random share of the questions. The draw depends only on the seed and the pair."""
    return lambda pairs, examples: [
        find(pair, example) if share == 1 or random.Random(f"{seed} {pair}").random() < share else None
        for pair, example in zip(pairs, examples, strict=True)
    ]


class ByParser:
    """Gives each part of the gold form the stretch of words that the parser attends to while it writes that part."""

    def __init__(self, model: LaspModel, max_span: int) -> None:
        self._model, self._longest = model, 2 * max_span

    def __call__(self, pairs: Sequence[Pair], examples: Sequence[Example]) -> list[Found]:
        wholes = [(Span(question), composition.outer(gold, []) or ()) for question, gold, composition in examples]
        return list(map(self._pieces, examples, self._model.parser.attention(wholes)))

    def _pieces(self, example: Example, attention: Tensor) -> Found:
        """`attention` is tokens x words."""
        question, gold, composition = example
        has_meaning = attention.new_tensor([any(map(str.isalnum, token)) for token in gold[: len(attention)]])
        attention = attention[: len(gold), : len(question) - 1] * has_meaning.unsqueeze(1)
        pieces = []
        for part in sorted(set(composition.parts(gold)) - {gold}, key=lambda part: (len(part), part)):
            first = occurrences(part, gold)[0]
            inside = attention[first : first + len(part)].sum(dim=0)
            leaning = [0.0, *accumulate((2 * inside - attention.sum(dim=0) - WORD_COST).tolist())]
            options = (
                (leaning[stop] - leaning[start], start, stop) for start, stop in _ranges(len(inside), self._longest)
            )
            score, start, stop = max(options, default=(0, 0, 0))
            if score > CLEAR * float(has_meaning[first : first + len(part)].sum()):
                pieces.append(Piece(start, stop, part))
        return pieces


def by_derivation(tree: Node | None, example: Example) -> Found:
    """Each node of an aligner's derivation whose target is a part of the gold form."""
    if tree is None or not tree.explained or len(tree.source) != len(example.question) - 1:
        return None

    def content(target: Words) -> Words:
        """Drops punctuation and symbols that the gold form lacks, since derivations may be in another form."""
        return tuple(token for token in target if token in example.gold and any(map(str.isalnum, token)))

    parts = {content(part): part for part in reversed(example.composition.parts(example.gold))}
    return [
        Piece(start, start + len(node.source), parts[content(node.target)])
        for start, node in _placed(tree, 0)
        if content(node.target) in parts
    ]


class ByCooccurrence:
    """The one span whose words co-occur most (by Dice) with a part of the gold form, and the others with the rest."""

    def __init__(self, train: Sequence[Pair], max_span: int) -> None:
        self._longest = max_span
        self._words, self._symbols = (Counter(t for pair in train for t in set(pair[side])) for side in (0, 1))
        self._both = Counter(
            (word, symbol) for pair in train for word in set(pair.source) for symbol in set(pair.target)
        )

    def __call__(self, pair: Pair, example: Example) -> Found:
        words, options = pair.source, []
        for part in example.composition.parts(example.gold):
            rest = example.composition.outer(example.gold, [part])
            if rest and (outside := {token for token in rest if isinstance(token, str)}):
                leaning = [self._dice(word, set(part)) - self._dice(word, outside) for word in words]
                for start, stop in _ranges(len(words), self._longest):
                    inside = sum(leaning[start:stop])
                    options.append((min(inside, inside - sum(leaning)), Piece(start, stop, part)))
        return [max(options)[1]] if options else None

    def _dice(self, word: str, symbols: set[str]) -> float:
        return max(
            2 * self._both[word, symbol] / (self._words[word] + self._symbols[symbol] or 1) for symbol in symbols
        )


def _ranges(length: int, longest: int) -> Iterator[tuple[int, int]]:
    return ((a, b) for a, b in combinations(range(length + 1), 2) if b - a <= min(longest, length - 1))


def _placed(node: Node, start: int) -> Iterator[tuple[int, Node]]:
    """The nodes below this one with where each starts, children first."""
    for symbol in node.rule.source:
        if isinstance(symbol, int):
            yield from _placed(node.children[symbol], start)
            yield start, node.children[symbol]
        start += len(node.children[symbol].source) if isinstance(symbol, int) else 1
