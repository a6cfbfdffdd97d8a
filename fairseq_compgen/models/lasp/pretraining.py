"""Where a question's first trajectory comes from (sections 3.3 and 4.2). None of the three reads a gold tree."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from fairseq_compgen.models.lasp.model import LaspModel
from fairseq_compgen.models.lasp.pieces import Example, Piece
from fairseq_compgen.models.lasp.trajectory import Span
from fairseq_compgen.pairs import Pair, Words
from fairseq_compgen.spans.derivation import Node

Found = list[Piece] | None
"""The pieces, the surest first, or None to leave a question to trajectory search."""

Finder = Callable[[Pair, Example], Found]
Pretraining = Callable[[Sequence[Pair], Sequence[Example]], list[Found]]


def for_each(find: Finder, share: float = 1, seed: int = 0) -> Pretraining:
    """Applies `find` to a random share of the questions. The draw depends only on the seed and the pair."""
    return lambda pairs, examples: [
        find(pair, example) if share == 1 or random.Random(f"{seed} {pair}").random() < share else None
        for pair, example in zip(pairs, examples, strict=True)
    ]


class ByParser:
    """Parses each stretch of words as a whole question, and keeps the stretches that give a part of the gold form."""

    def __init__(self, model: LaspModel, train: Sequence[Pair], max_span: int) -> None:
        self._model, self._longest = model, 2 * max_span
        self._inner_symbols = {token for pair in train for token in pair.target[1:]}

    def __call__(self, pairs: Sequence[Pair], examples: Sequence[Example]) -> list[Found]:
        stretches = [
            {
                (start, stop): Span((*question[start:stop], question[-1]))
                for start, stop in _ranges(len(question) - 1, self._longest)
            }
            for question, _, _ in examples
        ]
        parses = self._model.parser.parse((span for spans in stretches for span in spans.values()), {})
        found: list[Found] = []
        for (_, gold, composition), spans in zip(examples, stretches, strict=True):
            parts = set(composition.parts(gold)) - {gold}
            best: dict[Words, Piece] = {}
            for (start, stop), span in sorted(spans.items(), key=lambda item: -parses[item[1]][0].log_prob):
                meaning = composition.compose(parses[span][0].sub_form, []) or ()
                if meaning and meaning[0] not in self._inner_symbols:  # only ever a root, such as `answer`
                    meaning = max(set(composition.parts(meaning)) - {meaning}, key=lambda p: (len(p), p), default=())
                if meaning in parts:
                    best.setdefault(meaning, Piece(start, stop, meaning))
            found.append(sorted(best.values(), key=lambda piece: len(piece.meaning)))
        return found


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
