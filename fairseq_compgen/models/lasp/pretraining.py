"""Finds a question's first trajectory in one of three ways (sections 3.3 and 4.2). None reads a gold tree."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

import numpy as np

from fairseq_compgen.core.counts import Counts
from fairseq_compgen.core.pairs import Pair, Words, occurrences
from fairseq_compgen.models.lasp.base_parser import BaseParser
from fairseq_compgen.models.lasp.pieces import Example, Piece
from fairseq_compgen.models.lasp.trajectory import Span
from fairseq_compgen.spans.derivation import Node

Found = list[Piece] | None
"""The pieces, the surest first, or None to leave a question to trajectory search."""

Finder = Callable[[Pair, Example], Found]

LEAST_EVIDENCE = 1.5
"""A word expresses a token if it speaks for that token by this many nats more than the question's average word."""


def for_a_share(find: Finder, share: float, seed: int) -> Finder:
    """Applies `find` to a random share of the questions. The draw depends only on the seed and the pair."""
    return lambda pair, example: find(pair, example) if random.Random(f"{seed} {pair}").random() < share else None


class ByParser:
    """Finds the words from which the pre-trained parser predicts each token of the gold form, and splits by those."""

    def __init__(self, parser: BaseParser) -> None:
        self._parser = parser

    def __call__(self, pair: Pair, example: Example) -> Found:
        return stretches(pair.source, example, owners_of(pair, self._evidence(example))) if pair.source else None

    def _evidence(self, example: Example) -> np.ndarray:
        """Words x tokens: how much likelier a token is from one word alone than from the question without that word."""
        question, form = example.question, example.composition.outer(example.gold, []) or ()
        alone = [Span((word, question[-1])) for word in question[:-1]]
        without = [Span(question[:at] + question[at + 1 :]) for at in range(len(alone))]
        log_probs = np.array(self._parser.log_probs([(span, form) for span in alone + without]))[:, :-1]
        evidence = log_probs[: len(alone)] - log_probs[len(alone) :]
        return evidence - evidence.mean(axis=0)


def owners_of(pair: Pair, evidence: np.ndarray) -> dict[int, int]:
    """Maps words to the positions of gold tokens one to one, the strongest evidence first."""
    owners: dict[int, int] = {}
    for word, token in sorted(np.argwhere(evidence > LEAST_EVIDENCE).tolist(), key=lambda at: -evidence[tuple(at)]):
        is_free = word not in owners and token not in owners.values()
        if is_free and _has_meaning(pair.source[word]) and _has_meaning(pair.target[token]):
            owners[word] = token
    return owners


def stretches(words: Words, example: Example, owners: dict[int, int]) -> list[Piece]:
    """Gives each part of the gold form the words from the first to the last that its tokens own.

    If an inner part has the same words, it also takes adjacent words without an owner: `written by` for `sender`.
    """
    free = {at for at, word in enumerate(words) if at not in owners and _has_meaning(word)}
    pieces: dict[tuple[int, int], Piece] = {}
    for part in sorted(set(example.composition.parts(example.gold)), key=lambda part: (len(part), part)):
        first = occurrences(part, example.gold)[0]
        own = {word for word, token in owners.items() if first <= token < first + len(part)}
        if not own or any(min(own) < word < max(own) for word in owners.keys() - own):
            continue
        start, stop = min(own), max(own) + 1
        if (start, stop) in pieces and part != example.gold:
            while start - 1 in free:
                start -= 1
            while stop in free:
                stop += 1
            owners = dict.fromkeys(range(start, stop), first) | owners
            free -= owners.keys()
        pieces.setdefault((start, stop), Piece(start, stop, part))
    return list(pieces.values())


def _has_meaning(token: str) -> bool:
    return any(map(str.isalnum, token))


def by_derivation(tree: Node | None, example: Example) -> Found:
    """Makes a piece of each node of an aligner's derivation whose target is a part of the gold form."""
    if tree is None or not tree.explained or len(tree.source) != len(example.question) - 1:
        return None

    def content(target: Words) -> Words:
        """Drops punctuation and symbols that the gold form lacks, since derivations may be in another form."""
        return tuple(token for token in target if token in example.gold and _has_meaning(token))

    parts = {content(part): part for part in reversed(example.composition.parts(example.gold))}
    return [
        Piece(start, start + len(node.source), parts[content(node.target)])
        for start, node in _placed(tree, 0)
        if content(node.target) in parts
    ]


class ByCooccurrence:
    """Picks the span whose words co-occur most with a part of the gold form, while the others do so with the rest."""

    def __init__(self, train: Sequence[Pair], max_span: int) -> None:
        self._longest, self._counts = max_span, Counts(train)

    def __call__(self, pair: Pair, example: Example) -> Found:
        words, options = pair.source, []
        for part in example.composition.parts(example.gold):
            rest = example.composition.outer(example.gold, [part])
            if rest and (outside := {token for token in rest if isinstance(token, str)}):
                leaning = [self._dice(word, set(part)) - self._dice(word, outside) for word in words]
                for start, stop in combinations(range(len(words) + 1), 2):
                    if stop - start <= min(self._longest, len(words) - 1):
                        inside = sum(leaning[start:stop])
                        options.append((min(inside, inside - sum(leaning)), Piece(start, stop, part)))
        return [max(options)[1]] if options else None

    def _dice(self, word: str, symbols: set[str]) -> float:
        return max(self._counts.dice(word, symbol) for symbol in symbols)


def _placed(node: Node, start: int) -> Iterator[tuple[int, Node]]:
    """Yields the nodes below this one with where each starts, children first."""
    for symbol in node.rule.source:
        if isinstance(symbol, int):
            yield from _placed(node.children[symbol], start)
            yield start, node.children[symbol]
        start += len(node.children[symbol].source) if isinstance(symbol, int) else 1
