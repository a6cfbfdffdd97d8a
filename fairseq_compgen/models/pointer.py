"""A recurrent decoder with attention and a copy head, for any encoder that returns an `Encoded`.

Shapes are as in `copy_head.py`. The encoder has H units, and embeddings of size E.
"""

from __future__ import annotations

from argparse import Namespace
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.copy_head import CopyDecoder, Output

Memory = tuple[Tensor, ...]
"""A recurrent layer's state. Each part is layers x B x its hidden size."""


class Encoded(NamedTuple):
    states: Tensor  # B x S x H
    words: Tensor  # B x S x E, the embeddings that the states were made from
    padding: Tensor  # B x S, true at padding
    summary: Tensor  # B x H, from which the decoder starts
    copy_ids: Tensor  # B x S, the output that copying each position gives
    spare_ids: int  # how many outputs there are beyond V
    hidden_words: Tensor | None = None  # B x V, true for words that the model may copy but not generate
    sentences: Tensor | None = None  # B, the sentence that each row is a copy of


def embedding(dictionary: Dictionary, size: int, spread: float | None) -> nn.Embedding:
    """Builds embeddings. With a spread, <unk> stays zero and words start near it, so rare words resemble it."""
    table = nn.Embedding(len(dictionary), size, dictionary.pad() if spread is None else dictionary.unk())
    table.weight.data *= 1 if spread is None else spread
    return table


class PointerDecoder(CopyDecoder):
    """Attention does not feed back into the LSTM, so training runs all target positions in one call."""

    generated: Tensor | None
    """V, false for the words that a decoder which `narrows` can only copy. Any other decoder has None."""

    def __init__(self, args: Namespace, target: Dictionary, narrows: bool = False) -> None:
        """Reads its sizes from the flags that `lstm_copy` and LASP share."""
        super().__init__(target)
        hidden, encoded = args.decoder_hidden_size, 2 * args.encoder_hidden_size
        self.embed = embedding(target, args.decoder_embed_dim, args.embed_spread)
        self._add_recurrence(args, encoded, hidden)
        self.query = nn.Linear(hidden, encoded, bias=False)
        self.combine = nn.Linear(hidden + encoded, hidden)
        self.words = nn.Linear(hidden, len(target))
        self.lexicon = nn.Linear(args.encoder_embed_dim, len(target), bias=False) if args.lexical else None
        self.gate = nn.Linear(hidden, 1)
        self.dropout = nn.Dropout(args.dropout)
        self.register_buffer("generated", torch.ones(len(target), dtype=torch.bool) if narrows else None)

    def only_copy(self, words: list[int]) -> None:
        if self.generated is not None:
            self.generated[words] = False

    def generated_ids(self) -> Tensor | None:
        return None if self.generated is None else self.generated.nonzero().flatten()

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: dict[str, Any] | None = None
    ) -> Output:
        hidden_words = encoder_out.hidden_words
        tokens = prev_output_tokens if incremental_state is None else prev_output_tokens[:, -1:]
        unseen = tokens >= self.embed.num_embeddings if hidden_words is None else hidden_words.gather(1, tokens)
        embedded = self.dropout(self.embed(tokens.masked_fill(unseen, self.dictionary.unk())))
        memory = self.get_incremental_state(incremental_state, "memory")
        states, scores, memory = self._attend(prev_output_tokens, embedded, encoder_out, memory)
        self.set_incremental_state(incremental_state, "memory", memory)
        attention = scores.float().masked_fill(encoder_out.padding.unsqueeze(1), -torch.inf).softmax(dim=2)
        context = attention.type_as(states) @ encoder_out.states
        features = self.dropout(self.combine(torch.cat([states, context], dim=2)).tanh())
        return self._log_probs(features, attention, encoder_out), attention, encoder_out

    def _log_probs(self, features: Tensor, attention: Tensor, encoded: Encoded) -> Tensor:
        kept = slice(None) if (ids := self.generated_ids()) is None else ids
        logits = functional.linear(features, self.words.weight[kept], self.words.bias[kept]).float()
        if self.lexicon is not None:
            logits = logits + functional.linear(attention.type_as(features) @ encoded.words, self.lexicon.weight[kept])
        if encoded.hidden_words is not None:
            logits = logits + torch.where(encoded.hidden_words[:, kept], -torch.inf, 0.0).unsqueeze(1)
        return self.mix(logits, self.gate(features).float(), attention, encoded)

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        """Returns states, attention scores and memory for the last tokens of `history`, which are `embedded`."""
        states, memory = self._recur(history[:, -embedded.size(1) :], embedded, encoded, memory)
        return states, self.query(states) @ encoded.states.transpose(1, 2), memory

    def _add_recurrence(self, args: Namespace, encoded: int, hidden: int) -> None:
        layers = args.decoder_layers
        self.start = nn.Linear(encoded, 2 * layers * hidden)
        between_layers = args.dropout if layers > 1 else 0
        self.lstm = nn.LSTM(args.decoder_embed_dim, hidden, layers, batch_first=True, dropout=between_layers)

    def _recur(
        self, tokens: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        return self.lstm(embedded, memory or self.begin(encoded.summary))

    def begin(self, summary: Tensor) -> Memory:
        shape = (-1, 2, self.lstm.num_layers, self.lstm.hidden_size)
        hidden, cell = self.start(summary).view(shape).permute(1, 2, 0, 3).contiguous()
        return hidden.tanh(), cell


class GruPointerDecoder(PointerDecoder):
    """LASP's decoder uses a GRU.

    It also reads the state of what it has just copied (Gu et al., 2016): a placeholder or a new name has no embedding.
    """

    def _add_recurrence(self, args: Namespace, encoded: int, hidden: int) -> None:
        self.start = nn.Linear(encoded, hidden)
        self.read = nn.Linear(encoded, args.decoder_embed_dim, bias=False)
        self.gru = nn.GRU(args.decoder_embed_dim, hidden, batch_first=True)

    def _recur(
        self, tokens: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        copied = tokens.unsqueeze(2).eq(encoded.copy_ids.unsqueeze(1)).type_as(embedded)
        inputs = embedded + self.read(copied / copied.sum(dim=2, keepdim=True).clamp(min=1) @ encoded.states)
        states, last = self.gru(inputs, memory[0] if memory else self.start(encoded.summary).tanh().unsqueeze(0))
        return states, (last,)
