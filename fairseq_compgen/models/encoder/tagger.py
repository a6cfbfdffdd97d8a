"""Scores each symbol at each word, and tags each word as outside a value, starting one, or continuing one.

A symbol without a copied value, such as the `4` for `four`, has no word to tag. Its scores are pooled over the
sentence to predict whether the target has the symbol, and that teaches which words signal it.

Shapes: B sentences, S source and T target positions, G symbols, H units, E units of the transformer.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.models.encoder.symbols import Symbols

NEVER = -1e4
"""This stands for minus infinity, which would make gradients undefined."""

OUTSIDE = 4.0
"""A bias for the tag `outside`, which most words have, but which competes with 2G other tags."""

ABSENT = 5.0
"""A bias against a symbol being present, since a target has few of the symbols."""


class Read(NamedTuple):
    """Holds the encoder's output for a batch. The position of </s> stands for the whole sentence."""

    states: Tensor  # B x S x H
    scores: Tensor  # B x S x G, of each symbol at each word
    tags: Tensor  # B x S x (1 + 2G), log probabilities: outside, starts each label's value, continues it
    present: Tensor  # B x G, the log odds that the target has each symbol
    padding: Tensor  # B x S, true at padding
    is_word: Tensor  # B x S, false at </s> too
    copy_ids: Tensor  # B x S, the output that copying each position gives
    spare_ids: int  # how many outputs there are beyond the target dictionary's
    sentences: Tensor  # B, the sentence that each row is a copy of

    def sources(self) -> list[list[int | None]]:
        """Lists the `copy_ids` of the words, with None at the other positions."""
        return [[None if one < 0 else one for one in row] for row in self.copy_ids.where(self.is_word, -1).tolist()]


class Judged(NamedTuple):
    """Holds what the tagger thinks of some targets."""

    own: Tensor  # B x S, the log probability of the target's tag
    best: Tensor  # B x S, that of the best tag
    odds: Tensor  # for each symbol, the log odds that it is present or absent as in the target

    def log_prob(self) -> Tensor:
        return self.own.sum(dim=1) + functional.logsigmoid(self.odds).sum(dim=1)


class Tagger(nn.Module):
    names: Tensor
    """G x E: the transformer's reading of each symbol's name, so that `cancel` starts close to `DELETE`."""

    def __init__(self, size: int, hidden: int, symbols: Symbols) -> None:
        super().__init__()
        self.symbols = symbols
        self.register_buffer("names", torch.zeros(len(symbols), size))
        self.by_name = nn.Parameter(torch.ones(3, 1))
        self.by_state = nn.Linear(hidden, 3 * len(symbols))
        self.outside = nn.Linear(hidden, 1)

    def forward(self, words: Tensor, states: Tensor, padding: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Computes the `scores`, `tags` and `present` of a `Read` from the transformer's vectors and the states."""
        named = self.by_name * (words @ self.names.T).unsqueeze(2)
        first, further, own = (self.by_state(states).unflatten(2, (3, -1)) + named).float().unbind(dim=2)
        inside = torch.cat([first, further], dim=2).masked_fill(~self.symbols.is_label.repeat(2), NEVER)
        tags = torch.cat([self.outside(states).float() + OUTSIDE, inside], dim=2).log_softmax(dim=2)
        present = own.masked_fill(padding.unsqueeze(2), NEVER).logsumexp(dim=1) - ABSENT
        return torch.where(self.symbols.is_label, torch.logaddexp(first, own), own), tags, present

    def log_prob(self, read: Read, rows: list[int], targets: Sequence[Sequence[int]]) -> Tensor:
        """Scores each target's tags and symbols, given the sentence in its row and the slots of its functions."""
        return self._judged(read, rows, targets).log_prob()

    def doubt(self, read: Read, targets: Sequence[Sequence[int]]) -> Tensor:
        """For each row, the most nats by which it prefers another tag for a word, or to add or drop a symbol."""
        own, best, odds = self._judged(read, list(range(len(targets))), targets)
        return torch.cat([best - own, -odds], dim=1).amax(dim=1)

    def _judged(self, read: Read, rows: list[int], targets: Sequence[Sequence[int]]) -> Judged:
        symbols, sources = self.symbols, read.sources()
        ids = padded([[0, *target] for target in targets], 1).to(read.copy_ids)
        wanted = padded([symbols.table.tags(sources[row], target) for row, target in zip(rows, targets, strict=True)])
        prior = symbols.prior_after(ids, ids.size(1))
        return self.judge(read.tags[rows], read.present[rows], read.is_word[rows], ids, wanted.to(ids), prior)

    def judge(
        self, tags: Tensor, present: Tensor, is_word: Tensor, ids: Tensor, wanted: Tensor, prior: Tensor
    ) -> Judged:
        """Takes three parts of a `Read`; the B x T targets; their B x S tags; and their B x T x G priors."""
        prior = prior.amax(dim=1, keepdim=True)
        given = (tags + torch.cat([prior[..., :1] * 0, prior, prior], dim=2)).log_softmax(dim=2)
        scores = given.gather(2, wanted.unsqueeze(2)).squeeze(2)
        has = torch.zeros_like(present).scatter_(1, self.symbols.of(ids), 1)
        odds = (present + prior[:, 0]) * (2 * has - 1)
        return Judged(scores * is_word, given.amax(dim=2) * is_word, odds[:, self.symbols.special :])
