"""The encoder model's decoder attends to a word as it writes a label, and starts to copy the label's value there.

A few hundred pairs are too few for a decoder to learn where to look, where a value ends, or whether one is still
missing. The tagger's scores supply all three, so it has only to learn the order. Shapes are as in `tagger.py`.
"""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.models.copy_head import TINY, CopyDecoder, Output
from fairseq_compgen.models.encoder.symbols import Symbols
from fairseq_compgen.models.encoder.tagger import NEVER, Read
from fairseq_compgen.runtime.copied import positions

FEATURES = 3
"""How many features of each word `_features` gives."""

FIRST_WEIGHTS = (1.0, -3.0, -1.0, 4.0, -3.0, 0.0, 1.0)
"""Initial weights: of the features in attending for a symbol, of those for a copy, and of the label's position."""

MAX_NATS = 12.0
"""The tagger's log odds for one word are clamped to this."""


class Hints(NamedTuple):
    """Holds the tagger's scores in the forms that the decoder needs. A search computes them once, not at each step."""

    symbols: Tensor  # B x G x S, each symbol's score at each word
    goes_on: Tensor  # B x G x S, the log odds that a word continues a value with each label
    missing: Tensor  # B x S x 1, the penalty in nats for ending before a word is copied
    inside: Tensor  # B x 1 x S, the probability that a word is in a value
    top: Tensor  # B x 1 x G, each symbol's best score
    below_top: Tensor  # B x S x G, exp(score - top)

    @classmethod
    def of(cls, read: Read, is_label: Tensor) -> Hints:
        outside, (first, further) = read.tags[..., :1], read.tags[..., 1:].chunk(2, dim=2)
        is_word = read.is_word.unsqueeze(2)
        stops = torch.logaddexp(outside, first.logsumexp(dim=2, keepdim=True))
        goes_on = (further - stops).clamp(-MAX_NATS, MAX_NATS).where(is_word, -MAX_NATS) * is_label
        outside, top = outside.detach().where(is_word, 0), read.scores.amax(dim=1, keepdim=True).detach()
        by_word = (read.scores.mT, goes_on.mT, (-outside).clamp(max=MAX_NATS), (1 - outside.exp()).mT)
        return cls(*by_word, top, (read.scores - top).exp())


class Memory(NamedTuple):
    """Holds the state that one step of a search hands to the next."""

    hidden: Tensor  # B x H
    cell: Tensor  # B x H
    covered: Tensor  # B x S, 1 for each word that has been copied
    at_symbol: Tensor  # B x S, the log probability of writing a symbol at each word
    copying: Tensor  # B x S, the probability of copying each word
    label: Tensor  # B x 1, the last symbol that was not copied


class SpanDecoder(CopyDecoder):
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
    ) -> Output:
        read, length = encoder_out, prev_output_tokens.size(1) if incremental_state is None else 1
        tokens = prev_output_tokens[:, -length:]
        before = Memory(*self.get_incremental_state(incremental_state, "memory") or self.begin(read))
        hints = self._hints(read, incremental_state)
        here = self._aligned(tokens, read) if incremental_state is None else self.chosen(tokens, read, before)
        prior = self.symbols.prior_after(prev_output_tokens, length)
        log_probs, copying, memory = self.step(tokens, here, prior, read, hints, before)
        self.set_incremental_state(incremental_state, "memory", memory)
        return log_probs, copying, read

    def step(
        self, tokens: Tensor, here: Tensor, prior: Tensor, read: Read, hints: Hints, before: Memory
    ) -> tuple[Tensor, Tensor, Memory]:
        """Reads B x T tokens, which were copied from `here`. Returns the log probabilities, attention and memory."""
        symbols = self.symbols.of(tokens)
        following, was_copied = functional.pad(here, (1, -1)), here.sum(dim=2, keepdim=True)
        covered = (before.covered.unsqueeze(1) + here.cumsum(dim=1)).clamp(max=1)
        beside = torch.cat([where.type_as(read.states) @ read.states for where in (here, following)], dim=2)
        inputs = self.dropout(self.embed(symbols) + self.read(beside))
        states, hidden, cell = self._recur(inputs, before)

        weights = self.weights(states).float()
        by_content = self.queries(states).unflatten(2, (2, -1)).flatten(1, 2) @ read.states.transpose(1, 2)
        by_history = weights[..., :-1].unflatten(2, (2, FEATURES)) @ _features(hints, following, covered)
        both = by_content.unflatten(1, (-1, 2)).float() / read.states.size(2) ** 0.25 + by_history
        at_symbol, at_copy = both.masked_fill(read.padding[:, None, None], NEVER).unbind(dim=2)
        at_symbol = at_symbol.log_softmax(dim=2)
        earlier = torch.cat([before.at_symbol.unsqueeze(1), at_symbol[:, :-1]], dim=1)
        anchor = (earlier + _by_symbol(hints.symbols, symbols)).softmax(dim=2) * (1 - was_copied)
        copying = (at_copy + weights[..., -1:] * (anchor + 1e-4).log()).softmax(dim=2)

        contexts = [where.type_as(states) @ read.states for where in (at_symbol.exp(), anchor)]
        features = self.dropout(self.combine(torch.cat([states, *contexts], dim=2)).tanh())
        scores = self.next_symbol(features).float() + _anywhere(at_symbol, hints) + prior
        scores = scores - ((1 - covered) @ hints.missing) * self.symbols.ids.eq(self.dictionary.eos())
        labels = _carried(symbols, was_copied.squeeze(2).bool(), before.label)
        goes_on = (following * _by_symbol(hints.goes_on, labels)).sum(dim=2, keepdim=True)
        gate = self.gate(features).float() + goes_on

        memory = Memory(hidden, cell, covered[:, -1], at_symbol[:, -1], copying[:, -1], labels[:, -1:])
        return self.mix(scores, gate, copying * read.is_word.unsqueeze(1), read), copying, memory

    def generated_ids(self) -> Tensor:
        return self.symbols.ids

    def positions(self, ids: Tensor, source: Read) -> Tensor:
        """Places a repeated word where the rest of its value is, as the tagger's training does."""
        return ids.new_tensor(list(map(positions, source.sources(), ids.tolist())))

    def copy_positions(self, source: Read) -> Tensor:
        return torch.arange(source.padding.size(1), device=source.padding.device)

    def begin(self, read: Read) -> Memory:
        hidden, cell = self.start(read.states[~read.padding & ~read.is_word]).chunk(2, dim=1)
        nothing, label = torch.zeros_like(read.padding, dtype=torch.float), torch.zeros_like(read.copy_ids[:, :1])
        return Memory(hidden.tanh().contiguous(), cell.contiguous(), nothing, read.padding * NEVER, nothing, label)

    def _hints(self, read: Read, incremental_state: dict[str, Any] | None) -> Hints:
        """Caches the hints. A search passes the same `read` until one of its sentences ends."""
        known, hints = self.get_incremental_state(incremental_state, "hints") or (None, None)
        if known is not read:
            hints = Hints.of(read, self.symbols.is_label)
            self.set_incremental_state(incremental_state, "hints", (read, hints))
        return cast(Hints, hints)

    def _recur(self, inputs: Tensor, before: Memory) -> tuple[Tensor, Tensor, Tensor]:
        """Returns the states, and the last hidden state and cell. For one step `lstm_cell` is several times faster."""
        if inputs.size(1) == 1:
            hidden, cell = torch.lstm_cell(inputs[:, 0], before[:2], *self.lstm.all_weights[0])
            return hidden.unsqueeze(1), hidden, cell
        states, (hidden, cell) = self.lstm(inputs, (before.hidden.unsqueeze(0), before.cell.unsqueeze(0)))
        return states, hidden[0], cell[0]

    def _aligned(self, history: Tensor, read: Read) -> Tensor:
        """Marks the source position that each token of a whole target was copied from, B x T x S."""
        return self.positions(history, read).unsqueeze(2).eq(self.copy_positions(read)).float()

    def chosen(self, token: Tensor, read: Read, before: Memory) -> Tensor:
        """Marks the position that a search's last token was copied from. For a repeated word it takes the likelier."""
        matches = token.eq(read.copy_ids) & read.is_word
        best = torch.where(matches, before.copying, -1).argmax(dim=1, keepdim=True)
        return (best.eq(self.copy_positions(read)) & matches).unsqueeze(1).float()


def _by_symbol(scores: Tensor, symbols: Tensor) -> Tensor:
    """Picks from B x G x S scores those of each of the B x T symbols, which gives B x T x S."""
    return scores.gather(1, symbols.unsqueeze(2).expand(-1, -1, scores.size(2)))


def _anywhere(at_symbol: Tensor, hints: Hints) -> Tensor:
    """Returns the log of each symbol's exp(score), averaged over the attended words, B x T x G."""
    with torch.autocast(at_symbol.device.type, enabled=False):  # the products are too small for half precision
        return (at_symbol.exp() @ hints.below_top + TINY).log() + hints.top


def _carried(symbols: Tensor, is_copied: Tensor, first: Tensor) -> Tensor:
    """Returns for each of B x T tokens the last symbol that was not copied, which is the label of a copied word."""
    if symbols.size(1) == 1:
        return torch.where(is_copied, first, symbols)
    numbers = torch.arange(1, symbols.size(1) + 1, device=symbols.device)
    return torch.cat([first, symbols], dim=1).gather(1, (numbers * ~is_copied).cummax(dim=1).values)


def _features(hints: Hints, following: Tensor, covered: Tensor) -> Tensor:
    """Describes each source word at each step, B x T x FEATURES x S.

    The features: it follows the last copied word; it has been copied; how many value words before it have not been.
    """
    waiting = (1 - covered) * hints.inside
    return torch.stack([following, covered, (waiting.cumsum(dim=2) - waiting).clamp(max=3)], dim=2)
