"""The pointer decoder of `--copy-runs`, for targets whose values are stretches of the sentence. Shapes are as there."""

from __future__ import annotations

from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.pointer import Encoded, Memory, PointerDecoder, Sizes


class RunPointerDecoder(PointerDecoder):
    """It knows where in the sentence it has just copied from, and so can copy a value of any length.

    It reads the states of that word and the next, to decide whether the value goes on, and attends more to the next.
    It cannot generate a word that training always copies. That leaves G words, which are far fewer than V.
    """

    generated: Tensor

    def __init__(self, sizes: Sizes, target: Dictionary) -> None:
        super().__init__(sizes, target)
        self.read = nn.Linear(2 * sizes.encoded, sizes.embed, bias=False)
        self.follow = nn.Linear(sizes.hidden, 1)
        nn.init.constant_(self.follow.bias, 4)
        self.register_buffer("generated", torch.ones(len(target), dtype=torch.bool))

    def only_copy(self, words: list[int]) -> None:
        self.generated[words] = False

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        length = embedded.size(1)
        copied = history[:, -length - 2 :].unsqueeze(2).eq(encoded.copy_ids.unsqueeze(1))
        copied[history[:, -length - 2 :] == self.dictionary.eos()] = False
        # Of two `the` in the sentence, the one just copied is that which follows the two tokens written before it.
        weights = copied.type_as(embedded)
        for _ in range(2):
            weights = copied * (1 + 20 * functional.pad(weights, (1, -1, 1, -1)))
        here = (weights / weights.sum(dim=2, keepdim=True).clamp(min=1))[:, -length:].type_as(embedded)
        following = functional.pad(here, (1, -1))
        read = self.read(torch.cat([here @ encoded.states, following @ encoded.states], dim=2))
        states, scores, memory = super()._attend(history, embedded + read, encoded, memory)
        return states, scores + self.follow(states) * following, memory

    def _outputs(self, features: Tensor, attention: Tensor, encoded: Encoded) -> tuple[Tensor, ...]:
        """In training the outputs are the G words and then the S positions, which is several times faster than V.

        Then a third result, B x V, gives the output of each word.
        """
        kept = self.generated.nonzero().flatten()
        logits = functional.linear(features, self.words.weight[kept], self.words.bias[kept]).float()
        if self.lexicon is not None:
            logits = logits + functional.linear(attention.type_as(features) @ encoded.words, self.lexicon.weight[kept])
        if encoded.spare_ids:  # decoding
            wide = logits.new_full((*logits.shape[:2], len(self.generated)), -torch.inf).index_copy_(2, kept, logits)
            return self._mixed(wide, features, attention, encoded), attention
        copy_ids, rows = encoded.copy_ids, len(logits)
        first = copy_ids.unsqueeze(2).eq(copy_ids.unsqueeze(1)).int().argmax(dim=2)
        output_of = copy_ids.new_full((rows, len(self.generated)), self.dictionary.unk())
        output_of.scatter_(1, copy_ids, len(kept) + first)
        output_of[:, kept] = torch.arange(len(kept), device=kept.device)
        hidden = None if encoded.hidden_words is None else encoded.hidden_words[:, kept]
        narrow = encoded._replace(copy_ids=output_of.gather(1, copy_ids), spare_ids=first.size(1), hidden_words=hidden)
        return self._mixed(logits, features, attention, narrow), attention, output_of

    def get_normalized_probs(self, net_output: Any, log_probs: bool, sample: Any = None) -> Tensor:
        normalized: Tensor = net_output[0]
        return normalized if log_probs else normalized.exp()
