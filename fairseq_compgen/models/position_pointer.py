"""The pointer decoder of `--position-tokens`, for targets that name words by their place, as `x_3` does the fourth.

Shapes are as in `pointer.py`, and P is the number of position tokens.
"""

from __future__ import annotations

import itertools

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.narrow_pointer import NarrowPointerDecoder
from fairseq_compgen.models.pointer import TINY, Encoded, Memory, Sizes

ANCHORS = 2
"""Attention is placed relative to this many of the positions last written."""

NEAR = 4
"""Distances up to this have a score each. Beyond it the score changes in proportion, so any length can be read."""

SLOPE = 0.2


class PositionPointerDecoder(NarrowPointerDecoder):
    """It writes a position by attending to it, and reads one as the word that is there. So it never has to count."""

    tokens: Tensor
    """P: the ids of the position tokens, in order."""
    positions: Tensor
    """V + 1: the position that each id names, or -1. The last is for every id beyond V."""

    def __init__(self, sizes: Sizes, target: Dictionary, prefix: str) -> None:
        super().__init__(sizes, target)
        names = (f"{prefix}{number}" for number in itertools.count())
        tokens = [target.index(name) for name in itertools.takewhile(target.indices.__contains__, names)]
        later = [word for word in target.symbols if word.removeprefix(prefix).isdecimal() and word.startswith(prefix)]
        if not tokens or len(later) > len(tokens):
            raise CompgenError(
                f"--position-tokens {prefix}: the target dictionary lacks {prefix}{len(tokens)}."
                " It needs one for each position, from 0 to the last that a target may name"
            )
        positions = torch.full((len(target) + 1,), -1)
        positions[tokens] = torch.arange(len(tokens))
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self.register_buffer("positions", positions, persistent=False)
        self.only_copy(tokens)
        self.read = nn.Linear(sizes.encoded, sizes.embed)
        self.by_distance = nn.Linear(sizes.hidden, ANCHORS * (2 * NEAR + 3))
        self.points = nn.Linear(sizes.hidden, 1)

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        length, width = embedded.size(1), encoded.padding.size(1)
        named = self.positions[history.clamp(max=len(self.positions) - 1)]
        anchors = _last_named(named)[:, -length:] + _left_padding(encoded).unsqueeze(2)
        there = anchors[..., :1].clamp(0, width - 1).expand_as(embedded)
        inputs = torch.where(named[:, -length:, None] >= 0, self.read(encoded.states).gather(1, there), embedded)
        states, scores, memory = super()._attend(history, inputs, encoded, memory)

        distances = torch.arange(width, device=anchors.device) - anchors.unsqueeze(3)  # B x T x ANCHORS x S
        near, left, right = self.by_distance(states).unflatten(2, (ANCHORS, -1)).split([2 * NEAR + 1, 1, 1], dim=3)
        slopes = torch.where(distances < 0, left, right)
        bias = near.gather(3, distances.clamp(-NEAR, NEAR) + NEAR) + slopes * (SLOPE * distances)
        return states, scores + bias.sum(dim=2), memory

    def _outputs(self, features: Tensor, attention: Tensor, encoded: Encoded) -> tuple[Tensor, ...]:
        words, _, *narrowed = super()._outputs(features, attention, encoded)
        choice, width = self.points(features).float(), attention.size(2)
        tokens = self.tokens[:width]
        places = (torch.arange(len(tokens), device=tokens.device) + _left_padding(encoded)).unsqueeze(1)
        attended = attention.gather(2, places.clamp(max=width - 1).expand(-1, attention.size(1), -1)) * (places < width)
        pointed = functional.logsigmoid(choice) + (attended + TINY).log()
        words = words + functional.logsigmoid(-choice)
        if not narrowed:
            return words.index_copy_(2, tokens, pointed), attention
        output_of = narrowed[0].clone()
        output_of[:, tokens] = words.size(2) + torch.arange(len(tokens), device=tokens.device)
        return torch.cat([words, pointed], dim=2), attention, output_of


def _left_padding(encoded: Encoded) -> Tensor:
    """B x 1."""
    return (~encoded.padding).int().argmax(dim=1, keepdim=True)


def _last_named(named: Tensor) -> Tensor:
    """From B x T positions, -1 for other tokens: B x T x ANCHORS, those named up to each step, the latest first.

    `-1 3 -1 5` gives `(-1, -1) (3, -1) (3, -1) (5, 3)`. A history starts with </s>, so its first entry is -1.
    """
    steps = torch.arange(named.size(1), device=named.device)
    found = [latest := (steps * (named >= 0)).cummax(dim=1).values]
    for _ in range(ANCHORS - 1):
        found.append(latest.gather(1, (found[-1] - 1).clamp(min=0)))
    return torch.stack([named.gather(1, step) for step in found], dim=2)
