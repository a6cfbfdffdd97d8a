"""A decoder that writes each symbol at a word of the sentence, and copies a value from where its label was written.

A few hundred pairs are too few for a decoder to learn where to look, where a value ends, or whether one is still
missing. So the tagger tells it all three, and it has only to learn the order. Shapes are as in `tagger.py`.
"""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import torch
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.encoder.symbols import Symbols
from fairseq_compgen.models.encoder.tagger import NEVER, Read
from fairseq_compgen.models.encoder.values import positions
from fairseq_compgen.models.pointer import TINY

LOOKS = 3
"""The kinds of evidence about a word that `_looks` gives."""

FIRST_WEIGHTS = (1.0, -3.0, -1.0, 4.0, -3.0, 0.0, 1.0)
"""Of the looks for a symbol, of the looks for a copy, and of the label's word for a copy."""

SURE = 12.0
"""The most nats that the tagger's opinion of one word counts for."""


class Hints(NamedTuple):
    """What the decoder needs of the tagger at every step, worked out once."""

    symbols: Tensor  # B x G x S, each symbol's score at each word
    goes_on: Tensor  # B x G x S, the log odds that a word is further in a value with each label
    missing: Tensor  # B x S x 1, the nats against leaving a word out
    inside: Tensor  # B x 1 x S, the probability that a word is in a value
    top: Tensor  # B x 1 x G, each symbol's best score
    below_top: Tensor  # B x S x G, the exponential of a score less that

    @classmethod
    def of(cls, read: Read, is_label: Tensor) -> Hints:
        outside, (first, further) = read.tags[..., :1], read.tags[..., 1:].chunk(2, dim=2)
        is_word = read.is_word.unsqueeze(2)
        stops = torch.logaddexp(outside, first.logsumexp(dim=2, keepdim=True))
        goes_on = (further - stops).clamp(-SURE, SURE).where(is_word, -SURE) * is_label
        outside, top = outside.detach().where(is_word, 0), read.scores.amax(dim=1, keepdim=True).detach()
        by_word = (read.scores.mT, goes_on.mT, (-outside).clamp(max=SURE), (1 - outside.exp()).mT)
        return cls(*by_word, top, (read.scores - top).exp())


class Memory(NamedTuple):
    """What one step of a search hands to the next."""

    hidden: Tensor  # B x H
    cell: Tensor  # B x H
    covered: Tensor  # B x S, 1 for each word that has been copied
    at_symbol: Tensor  # B x S, the log probability of writing a symbol at each word
    copying: Tensor  # B x S, the probability of copying each word
    label: Tensor  # B, the last symbol that was not copied


class SpanDecoder(FairseqIncrementalDecoder):
    def __init__(self, target: Dictionary, symbols: Symbols, hidden: int, dropout: float) -> None:
        super().__init__(target)
        self.symbols = symbols
        self.embed = nn.Embedding(len(symbols), hidden // 2)
        self.embed.weight.data *= 0.3
        self.read = nn.Linear(2 * hidden, hidden // 2, bias=False)
        self.start = nn.Linear(hidden, 2 * hidden)
        self.lstm = nn.LSTM(hidden // 2, hidden, batch_first=True)
        self.queries = nn.Linear(hidden, 2 * hidden, bias=False)
        self.weights = nn.Linear(hidden, len(FIRST_WEIGHTS))
        self.weights.weight.data *= 0.1
        self.weights.bias.data = torch.tensor(FIRST_WEIGHTS)
        self.combine = nn.Linear(3 * hidden, hidden)
        self.next_symbol = nn.Linear(hidden, len(symbols))
        self.gate = nn.Linear(hidden, 1)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Read, incremental_state: dict[str, Any] | None = None
    ) -> tuple[Tensor, ...]:
        """Log probabilities, B x T x outputs, and where each token would be copied from, B x T x S."""
        read, length = encoder_out, prev_output_tokens.size(1) if incremental_state is None else 1
        tokens = prev_output_tokens[:, -length:]
        symbols = self.symbols.of(tokens)
        before: Memory = self.get_incremental_state(incremental_state, "memory") or self._begin(read)
        hints = self._hints(read, incremental_state)
        here = self._aligned(tokens, read) if incremental_state is None else self._chosen(tokens, read, before)
        following, was_copied = functional.pad(here, (1, -1)), here.sum(dim=2, keepdim=True)
        covered = (before.covered.unsqueeze(1) + here.cumsum(dim=1)).clamp(max=1)
        beside = torch.cat([where.type_as(read.states) @ read.states for where in (here, following)], dim=2)
        inputs = self.dropout(self.embed(symbols) + self.read(beside))
        states, hidden, cell = self._recur(inputs, before)

        weights = self.weights(states).float()
        by_content = self.queries(states).unflatten(2, (2, -1)).flatten(1, 2) @ read.states.transpose(1, 2)
        by_history = weights[..., :-1].unflatten(2, (2, LOOKS)) @ _looks(hints, following, covered)
        both = by_content.unflatten(1, (-1, 2)).float() / read.states.size(2) ** 0.25 + by_history
        at_symbol, at_copy = both.masked_fill(read.padding[:, None, None], NEVER).unbind(dim=2)
        at_symbol = at_symbol.log_softmax(dim=2)
        earlier = torch.cat([before.at_symbol.unsqueeze(1), at_symbol[:, :-1]], dim=1)
        anchor = (earlier + _by_symbol(hints.symbols, symbols)).softmax(dim=2) * (1 - was_copied)
        copying = (at_copy + weights[..., -1:] * (anchor + 1e-4).log()).softmax(dim=2)

        contexts = [where.type_as(states) @ read.states for where in (at_symbol.exp(), anchor)]
        features = self.dropout(self.combine(torch.cat([states, *contexts], dim=2)).tanh())
        prior = self.symbols.prior[self.symbols.owners(prev_output_tokens, length)]
        scores = self.next_symbol(features).float() + _anywhere(at_symbol, hints) + prior
        scores[..., self.dictionary.eos()] -= ((1 - covered) @ hints.missing).squeeze(2)
        labels = _carried(symbols, was_copied.squeeze(2).bool(), before.label)
        goes_on = (following * _by_symbol(hints.goes_on, labels)).sum(dim=2, keepdim=True)
        gate = (self.gate(features).float() + goes_on).sigmoid()

        memory = Memory(hidden, cell, *(part[:, -1] for part in (covered, at_symbol, copying, labels)))
        self.set_incremental_state(incremental_state, "memory", memory)
        return self._mixed((1 - gate) * scores.softmax(dim=2), gate * copying, read), copying

    def training_outputs(self, target: Tensor, read: Read) -> Tensor:
        """B x T ids as the outputs of training: a symbol's place among the G, or else G and the word's position."""
        symbols, position = self.symbols.of(target), self._positions(target, read)
        return torch.where(symbols.eq(self.dictionary.unk()) & (position >= 0), len(self.symbols) + position, symbols)

    def _begin(self, read: Read) -> Memory:
        hidden, cell = self.start(read.states[~read.padding & ~read.is_word]).chunk(2, dim=1)
        nothing, label = torch.zeros_like(read.padding, dtype=torch.float), torch.zeros_like(read.sentences)
        return Memory(hidden.tanh().contiguous(), cell.contiguous(), nothing, read.padding * NEVER, nothing, label)

    def _hints(self, read: Read, incremental_state: dict[str, Any] | None) -> Hints:
        """A search hands in the same `read` until a sentence is finished."""
        known, hints = self.get_incremental_state(incremental_state, "hints") or (None, None)
        if known is not read:
            hints = Hints.of(read, self.symbols.is_label)
            self.set_incremental_state(incremental_state, "hints", (read, hints))
        return cast(Hints, hints)

    def _recur(self, inputs: Tensor, before: Memory) -> tuple[Tensor, Tensor, Tensor]:
        """The states, and the last hidden state and cell. For one step the bare cell is several times faster."""
        if inputs.size(1) == 1:
            hidden, cell = torch.lstm_cell(inputs[:, 0], before[:2], *self.lstm.all_weights[0])
            return hidden.unsqueeze(1), hidden, cell
        states, (hidden, cell) = self.lstm(inputs, (before.hidden.unsqueeze(0), before.cell.unsqueeze(0)))
        return states, hidden[0], cell[0]

    def _positions(self, target: Tensor, read: Read) -> Tensor:
        return target.new_tensor(list(map(positions, read.sources(), target.tolist())))

    def _aligned(self, history: Tensor, read: Read) -> Tensor:
        """B x T x S: 1 where each token of a whole target was copied from."""
        places = torch.arange(read.copy_ids.size(1), device=history.device)
        return self._positions(history, read).unsqueeze(2).eq(places).float()

    def _chosen(self, token: Tensor, read: Read, before: Memory) -> Tensor:
        """The same for the last token of a search. Of two `the`, it is the one that was likelier to be copied."""
        matches = token.eq(read.copy_ids) & read.is_word
        best = torch.where(matches, before.copying, -1).argmax(dim=1)
        return (functional.one_hot(best, matches.size(1)) * matches).unsqueeze(1).float()

    def _mixed(self, generating: Tensor, copying: Tensor, read: Read) -> Tensor:
        """In training the outputs are the G symbols and the S positions, which is far fewer than the dictionary has."""
        if read.spare_ids:
            probs = generating.new_zeros(*generating.shape[:2], len(self.symbols.places) + read.spare_ids)
            probs.index_copy_(2, self.symbols.ids, generating)
            outputs = read.copy_ids
        else:
            probs, symbols = torch.cat([generating, torch.zeros_like(copying)], dim=2), self.symbols.of(read.copy_ids)
            places = len(self.symbols) + torch.arange(copying.size(2), device=copying.device)
            outputs = torch.where(symbols.eq(self.dictionary.unk()), places, symbols)
        copying = copying * read.is_word.unsqueeze(1)
        return probs.scatter_add_(2, outputs.unsqueeze(1).expand_as(copying), copying).add_(TINY).log()

    def reorder_incremental_state(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        if memory := self.get_incremental_state(incremental_state, "memory"):
            memory = Memory._make(part.index_select(0, new_order) for part in memory)
            self.set_incremental_state(incremental_state, "memory", memory)

    def get_normalized_probs(self, net_output: Any, log_probs: bool, sample: Any = None) -> Tensor:
        normalized: Tensor = net_output[0]
        return normalized if log_probs else normalized.exp()


def _by_symbol(scores: Tensor, symbols: Tensor) -> Tensor:
    """From B x G x S and B x T, the B x T x S scores of each token's symbol."""
    return scores.gather(1, symbols.unsqueeze(2).expand(-1, -1, scores.size(2)))


def _anywhere(at_symbol: Tensor, hints: Hints) -> Tensor:
    """B x T x G: each symbol's score, summed as a probability over the words that it may be written at."""
    with torch.autocast(at_symbol.device.type, enabled=False):  # the products are too small for half precision
        return (at_symbol.exp() @ hints.below_top + TINY).log() + hints.top


def _carried(symbols: Tensor, is_copied: Tensor, first: Tensor) -> Tensor:
    """B x T: at each token, the last symbol that was not copied."""
    numbers = torch.arange(1, symbols.size(1) + 1, device=symbols.device)
    return torch.cat([first.unsqueeze(1), symbols], dim=1).gather(1, (numbers * ~is_copied).cummax(dim=1).values)


def _looks(hints: Hints, following: Tensor, covered: Tensor) -> Tensor:
    """B x T x LOOKS x S: whether a word follows the last copy, whether it is copied already, and how many words before
    it are in values that are still to be copied."""
    waiting = (1 - covered) * hints.inside
    return torch.stack([following, covered, (waiting.cumsum(dim=2) - waiting).clamp(max=3)], dim=2)
