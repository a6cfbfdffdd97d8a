"""A pointer decoder that never generates a word that training always copies. Shapes are as in `pointer.py`."""

from __future__ import annotations

from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor
from torch.nn import functional

from fairseq_compgen.models.pointer import Encoded, PointerDecoder, Sizes


class NarrowPointerDecoder(PointerDecoder):
    """It generates G words, which are far fewer than V."""

    generated: Tensor

    def __init__(self, sizes: Sizes, target: Dictionary) -> None:
        super().__init__(sizes, target)
        self.register_buffer("generated", torch.ones(len(target), dtype=torch.bool))

    def only_copy(self, words: list[int]) -> None:
        self.generated[words] = False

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
