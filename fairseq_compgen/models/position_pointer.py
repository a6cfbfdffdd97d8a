"""The pointer decoder of `--position-tokens`, for targets that name words by number: `p3` is the fourth word.

Shapes are as in `pointer.py`, and P is the number of position tokens.
"""

from __future__ import annotations

import itertools
from argparse import Namespace

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.copy_head import TINY
from fairseq_compgen.models.pointer import Encoded, Memory, PointerDecoder

ANCHORS = 2
"""Attention is biased by the distance from each of the last ANCHORS positions that were written."""

NEAR = 4
"""Each distance up to this has its own bias. Beyond it the bias is linear, so a sentence may have any length."""

SLOPE = 0.2


class PositionPointerDecoder(PointerDecoder):
    """The decoder writes a position token by attending to that word, and reads one as that word, so it never counts."""

    generated: Tensor
    tokens: Tensor
    """P: the ids of the position tokens, in order."""
    numbers: Tensor
    """V + 1: the position that each id names, or -1. The last is for every id beyond V."""

    def __init__(self, args: Namespace, target: Dictionary, prefix: str) -> None:
        super().__init__(args, target, narrows=True)
        names = (f"{prefix}{number}" for number in itertools.count())
        tokens = [target.index(name) for name in itertools.takewhile(target.indices.__contains__, names)]
        later = [word for word in target.symbols if word.removeprefix(prefix).isdecimal() and word.startswith(prefix)]
        if not tokens or len(later) > len(tokens):
            raise CompgenError(
                f"--position-tokens {prefix}: the target dictionary lacks {prefix}{len(tokens)}."
                " It needs one for each position, from 0 to the last that a target may name"
            )
        numbers = torch.full((len(target) + 1,), -1)
        numbers[tokens] = torch.arange(len(tokens))
        self.register_buffer("tokens", torch.tensor(tokens), persistent=False)
        self.register_buffer("numbers", numbers, persistent=False)
        self.only_copy(tokens)
        self.read = nn.Linear(2 * args.encoder_hidden_size, args.decoder_embed_dim)
        self.by_distance = nn.Linear(args.decoder_hidden_size, ANCHORS * (2 * NEAR + 3))
        self.points = nn.Linear(args.decoder_hidden_size, 1)

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        length, width = embedded.size(1), encoded.padding.size(1)
        named = self.numbers[history.clamp(max=self.width)]
        anchors = _last_named(named)[:, -length:] + _left_padding(encoded).unsqueeze(2)
        there = anchors[..., :1].clamp(0, width - 1).expand_as(embedded)
        inputs = torch.where(named[:, -length:, None] >= 0, self.read(encoded.states).gather(1, there), embedded)
        states, scores, memory = super()._attend(history, inputs, encoded, memory)

        distances = torch.arange(width, device=anchors.device) - anchors.unsqueeze(3)  # B x T x ANCHORS x S
        near, left, right = self.by_distance(states).unflatten(2, (ANCHORS, -1)).split([2 * NEAR + 1, 1, 1], dim=3)
        slopes = torch.where(distances < 0, left, right)
        bias = near.gather(3, distances.clamp(-NEAR, NEAR) + NEAR) + slopes * (SLOPE * distances)
        return states, scores + bias.sum(dim=2), memory

    def _log_probs(self, features: Tensor, attention: Tensor, encoded: Encoded) -> Tensor:
        """Shares the probability between words and position tokens, whose outputs in training follow the G + S."""
        choice, width = self.points(features).float(), attention.size(2)
        tokens = self.tokens[:width]
        places = (torch.arange(tokens.size(0), device=tokens.device) + _left_padding(encoded)).unsqueeze(1)
        attended = attention.gather(2, places.clamp(max=width - 1).expand(-1, attention.size(1), -1)) * (places < width)
        pointed = functional.logsigmoid(choice) + (attended + TINY).log()
        words = super()._log_probs(features, attention, encoded) + functional.logsigmoid(-choice)
        return torch.cat([words, pointed], dim=2) if self.is_narrow(encoded) else words.index_copy_(2, tokens, pointed)

    def narrow_targets(self, target: Tensor, source: Encoded) -> Tensor:
        named, width = self.numbers[target], source.padding.size(1)
        first = self.generated.sum() + width
        return torch.where((named >= 0) & (named < width), first + named, super().narrow_targets(target, source))


def _left_padding(encoded: Encoded) -> Tensor:
    """Counts the padding before each sentence, B x 1."""
    return (~encoded.padding).int().argmax(dim=1, keepdim=True)


def _last_named(named: Tensor) -> Tensor:
    """Lists the last ANCHORS positions written up to each step, the latest first. Other tokens are -1 in `named`.

    `-1 3 -1 5` gives `(-1, -1) (3, -1) (3, -1) (5, 3)`. A history starts with </s>, so its first entry is -1.
    """
    steps = torch.arange(named.size(1), device=named.device)
    found = [latest := (steps * (named >= 0)).cummax(dim=1).values]
    for _ in range(ANCHORS - 1):
        found.append(latest.gather(1, (found[-1] - 1).clamp(min=0)))
    return torch.stack([named.gather(1, step) for step in found], dim=2)
