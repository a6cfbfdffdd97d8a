"""The pointer decoder of `--copy-runs`, for targets whose values are stretches of the sentence."""

from __future__ import annotations

from argparse import Namespace

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.pointer import Encoded, Memory, PointerDecoder


class RunPointerDecoder(PointerDecoder):
    """The decoder tracks the source word that it has just copied, and so can copy a value of any length.

    It reads the states of that word and the next to decide whether the value goes on, and attends more to the next.
    """

    def __init__(self, args: Namespace, target: Dictionary) -> None:
        super().__init__(args, target, narrows=True)
        self.read = nn.Linear(4 * args.encoder_hidden_size, args.decoder_embed_dim, bias=False)
        self.follow = nn.Linear(args.decoder_hidden_size, 1)
        nn.init.constant_(self.follow.bias, 4)

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        length = embedded.size(1)
        recent = history[:, -length - 2 :].unsqueeze(2)
        copied = recent.eq(encoded.copy_ids.unsqueeze(1)) & recent.ne(self.dictionary.eos())
        # If the sentence has a word twice, favour the one that follows the two tokens written before it.
        weights = copied.type_as(embedded)
        for _ in range(2):
            weights = copied * (1 + 20 * functional.pad(weights, (1, -1, 1, -1)))
        here = (weights / weights.sum(dim=2, keepdim=True).clamp(min=1))[:, -length:].type_as(embedded)
        following = functional.pad(here, (1, -1))
        read = self.read(torch.cat([here @ encoded.states, following @ encoded.states], dim=2))
        states, scores, memory = super()._attend(history, embedded + read, encoded, memory)
        return states, scores + self.follow(states) * following, memory
