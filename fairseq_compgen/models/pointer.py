"""A recurrent decoder with attention and copying (See et al., 2017), for any encoder that returns an `Encoded`.

Shapes: B sentences, S source and T target positions, V target words, H units of the encoder, E of its embeddings.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn

TINY = 1e-12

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

    def reordered(self, order: Tensor) -> Encoded:
        return reordered(self, order)


def reordered(encoded: Any, order: Tensor) -> Any:
    """A named tuple such as `Encoded`, with the rows of its tensors in this order."""
    # Most steps of a beam search only exchange copies of one sentence.
    if encoded.sentences is not None and encoded.sentences[order].equal(encoded.sentences):
        return encoded
    return encoded._make(part.index_select(0, order) if isinstance(part, Tensor) else part for part in encoded)


class Sizes(NamedTuple):
    embed: int
    hidden: int
    encoded: int  # H
    lexical: int | None = None  # E, to predict also from the embeddings of the attended words
    layers: int = 1  # of the LSTM
    dropout: float = 0.0
    spread: float | None = None  # see `embedding`


def embedding(dictionary: Dictionary, size: int, spread: float | None) -> nn.Embedding:
    """With a spread, <unk> stays at zero and all words start near it, so a rare word is read like an unseen one."""
    table = nn.Embedding(len(dictionary), size, dictionary.pad() if spread is None else dictionary.unk())
    table.weight.data *= 1 if spread is None else spread
    return table


class PointerDecoder(FairseqIncrementalDecoder):
    """Attention does not feed back into the LSTM, so training runs all target positions in one call."""

    def __init__(self, sizes: Sizes, target: Dictionary) -> None:
        super().__init__(target)
        hidden, encoded = sizes.hidden, sizes.encoded
        self.embed = embedding(target, sizes.embed, sizes.spread)
        self._add_recurrence(sizes)
        self.query = nn.Linear(hidden, encoded, bias=False)
        self.combine = nn.Linear(hidden + encoded, hidden)
        self.words = nn.Linear(hidden, len(target))
        self.lexicon = nn.Linear(sizes.lexical, len(target), bias=False) if sizes.lexical else None
        self.gate = nn.Linear(hidden, 1)
        self.dropout = nn.Dropout(sizes.dropout)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: dict[str, Any] | None = None
    ) -> tuple[Tensor, ...]:
        """Log probabilities, B x T x (V + spare ids), and attention, B x T x S."""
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
        return self._outputs(features, attention, encoder_out)

    def _outputs(self, features: Tensor, attention: Tensor, encoded: Encoded) -> tuple[Tensor, ...]:
        logits = self.words(features).float()
        if self.lexicon is not None:
            logits = logits + self.lexicon(attention.type_as(features) @ encoded.words).float()
        return self._mixed(logits, features, attention, encoded), attention

    def _mixed(self, logits: Tensor, features: Tensor, attention: Tensor, encoded: Encoded) -> Tensor:
        """The log probability of each output, whether it is generated or copied."""
        # Updated in place where possible: copies of these dictionary-wide tensors would take a fifth of a step.
        if encoded.hidden_words is not None:
            logits = logits + torch.where(encoded.hidden_words, -torch.inf, 0.0).unsqueeze(1)
        copying = self.gate(features).float().sigmoid()
        probs = (1 - copying) * logits.softmax(dim=2)
        if encoded.spare_ids:
            probs = torch.cat([probs, probs.new_zeros(*probs.shape[:2], encoded.spare_ids)], dim=2)
        probs.scatter_add_(2, encoded.copy_ids.unsqueeze(1).expand_as(attention), copying * attention)
        return probs.add_(TINY).log()

    def _attend(
        self, history: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Tensor, Memory]:
        """The states at the last positions of `history`, which are `embedded`, and their attention scores."""
        states, memory = self._recur(history[:, -embedded.size(1) :], embedded, encoded, memory)
        return states, self.query(states) @ encoded.states.transpose(1, 2), memory

    def _add_recurrence(self, sizes: Sizes) -> None:
        hidden, layers = sizes.hidden, sizes.layers
        self.start = nn.Linear(sizes.encoded, 2 * layers * hidden)
        between_layers = sizes.dropout if layers > 1 else 0
        self.lstm = nn.LSTM(sizes.embed, hidden, layers, batch_first=True, dropout=between_layers)

    def _recur(
        self, tokens: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        if not memory:
            shape = (-1, 2, self.lstm.num_layers, self.lstm.hidden_size)
            hidden, cell = self.start(encoded.summary).view(shape).permute(1, 2, 0, 3).contiguous()
            memory = hidden.tanh(), cell
        return self.lstm(embedded, memory)

    def reorder_incremental_state(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        if memory := self.get_incremental_state(incremental_state, "memory"):
            memory = tuple(part.index_select(1, new_order) for part in memory)
            self.set_incremental_state(incremental_state, "memory", memory)


class GruPointerDecoder(PointerDecoder):
    """The same over a GRU, for LASP.

    It also reads the state of what it has just copied (Gu et al., 2016): a placeholder or a new name has no embedding.
    """

    def _add_recurrence(self, sizes: Sizes) -> None:
        self.start = nn.Linear(sizes.encoded, sizes.hidden)
        self.read = nn.Linear(sizes.encoded, sizes.embed, bias=False)
        self.gru = nn.GRU(sizes.embed, sizes.hidden, batch_first=True)

    def _recur(
        self, tokens: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        copied = tokens.unsqueeze(2).eq(encoded.copy_ids.unsqueeze(1)).type_as(embedded)
        inputs = embedded + self.read(copied / copied.sum(dim=2, keepdim=True).clamp(min=1) @ encoded.states)
        states, last = self.gru(inputs, memory[0] if memory else self.start(encoded.summary).tanh().unsqueeze(0))
        return states, (last,)
