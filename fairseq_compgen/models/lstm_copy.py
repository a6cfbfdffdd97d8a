"""An LSTM encoder-decoder with attention and copying (See et al., 2017).

Shapes: B sentences, S source and T target positions, V target words, H hidden units.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any, NamedTuple

import torch
from fairseq.data import Dictionary
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
    register_model_architecture,
)
from torch import Tensor, nn

from fairseq_compgen.models.bilstm import BiLstm

TINY = 1e-12

Memory = tuple[Tensor, ...]
"""Of a recurrent layer. Each part is layers x B x H."""


class Encoded(NamedTuple):
    states: Tensor  # B x S x H
    words: Tensor  # B x S x E, the embeddings that the states were made from
    padding: Tensor  # B x S, true at padding
    summary: Tensor  # B x H, from which the decoder starts
    copy_ids: Tensor  # B x S, the output that copying each position gives
    spare_ids: int  # how many outputs there are beyond V
    hidden_words: Tensor | None  # B x V, true for the words that can only be had by copying
    sentences: Tensor | None = None  # B, the sentence that each row is a copy of

    def reordered(self, order: Tensor) -> Encoded:
        # Most steps of a beam search only exchange copies of one sentence.
        if self.sentences is not None and self.sentences[order].equal(self.sentences):
            return self
        return Encoded._make(part.index_select(0, order) if isinstance(part, Tensor) else part for part in self)


@register_model("lstm_copy")
class LstmCopyModel(FairseqEncoderDecoderModel):
    accepts_copy_ids = True
    stem_backoff = False

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        for side in ("encoder", "decoder"):
            parser.add_argument(f"--{side}-embed-dim", type=int, metavar="N", help=f"{side} embedding size")
            parser.add_argument(f"--{side}-hidden-size", type=int, metavar="N", help=f"{side} units in each direction")
            parser.add_argument(f"--{side}-layers", type=int, metavar="N", help=f"{side} layers")
        parser.add_argument("--dropout", type=float, metavar="P", help="dropout probability")
        parser.add_argument(
            "--copy-dropout",
            type=float,
            metavar="P",
            help="how often a word of both source and target is treated as never seen, which teaches copying",
        )
        parser.add_argument(
            "--rare-dropout",
            type=float,
            metavar="A",
            help="treat a source word that training has n times as never seen with probability A / (A + n)",
        )
        parser.add_argument(
            "--embed-spread",
            type=float,
            metavar="S",
            help="start each word this far from an unseen word, so that a rare one is read much like it",
        )
        parser.add_argument(
            "--lexical", action="store_true", help="also predict from the attended words alone, out of their context"
        )
        parser.add_argument(
            "--stem-backoff", action="store_true", help="read an unseen word as a training word with the same stem"
        )

    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> LstmCopyModel:
        small(args)
        source, target = task.source_dictionary, task.target_dictionary
        model = cls(Encoder(args, source, target), Decoder(args, target))
        model.stem_backoff = args.stem_backoff
        return model

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, prev_output_tokens: Tensor, copy_ids: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        encoded = self.encoder(src_tokens, src_lengths, copy_ids, targets=prev_output_tokens)
        return self.decoder(prev_output_tokens, encoded)


def embedding(dictionary: Dictionary, size: int, spread: float | None) -> nn.Embedding:
    """With a spread, <unk> stays at zero. Otherwise a rare word stays much the random vector that it began as."""
    table = nn.Embedding(len(dictionary), size, dictionary.pad() if spread is None else dictionary.unk())
    table.weight.data *= 1 if spread is None else spread
    return table


class Encoder(FairseqEncoder):
    def __init__(self, args: Namespace, source: Dictionary, target: Dictionary) -> None:
        super().__init__(source)
        self.embed = embedding(source, args.encoder_embed_dim, args.embed_spread)
        self.lstm = BiLstm(args.encoder_embed_dim, args.encoder_hidden_size, args.encoder_layers, args.dropout)
        self.dropout = nn.Dropout(args.dropout)
        self.copy_dropout = args.copy_dropout
        self.target_size = len(target)
        as_target = torch.tensor([target.index(word) for word in source.symbols])
        self.register_buffer("as_target", as_target, persistent=False)
        self.rare_dropout = args.rare_dropout
        rarity = args.rare_dropout / (args.rare_dropout + torch.tensor(source.count))
        rarity[: source.nspecial] = 0
        self.register_buffer("rarity", rarity, persistent=False)

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, copy_ids: Tensor | None = None, targets: Tensor | None = None
    ) -> Encoded:
        """`copy_ids` may use V + position for a word that the target dictionary lacks. Without them it is <unk>."""
        spare_ids = 0 if copy_ids is None else src_tokens.size(1)
        if copy_ids is None:
            copy_ids = self.as_target[src_tokens]
        # The LSTM wants the padding on the right, and attention must be reported for the batch as it came.
        padding = src_tokens.eq(self.dictionary.pad())
        order = padding.int().argsort(dim=1, stable=True)
        hidden_words = None
        if self.training and targets is not None and not spare_ids:
            src_tokens, hidden_words = self._hide_words(src_tokens, copy_ids, targets)

        embedded = self.dropout(self.embed(src_tokens.gather(1, order)))
        states, summary = self.lstm(embedded, src_lengths)
        back = order.argsort(dim=1).unsqueeze(2)
        states, words = (part.gather(1, back.expand_as(part)) for part in (states, embedded))
        sentences = torch.arange(len(states), device=states.device)
        return Encoded(self.dropout(states), words, padding, summary, copy_ids, spare_ids, hidden_words, sentences)

    def _hide_words(self, src_tokens: Tensor, copy_ids: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The source with some words as <unk>, and those of them that the target has, which must now be copied."""
        nothing = torch.zeros(len(targets), self.target_size, dtype=torch.bool, device=targets.device)
        shared = nothing.scatter(1, copy_ids, True) & nothing.scatter(1, targets, True)
        shared[:, : self.dictionary.nspecial] = False
        chosen = torch.rand(shared.shape, device=shared.device) < self.copy_dropout
        if self.rare_dropout:
            # One draw a row, so that the words of a rare name go together.
            rare = torch.rand(len(src_tokens), 1, device=shared.device) < self.rarity[src_tokens]
            src_tokens = src_tokens.masked_fill(rare, self.dictionary.unk())
            chosen |= nothing.scatter(1, copy_ids.masked_fill(~rare, self.dictionary.unk()), True)
        hidden_words = shared & chosen
        return src_tokens.masked_fill(hidden_words.gather(1, copy_ids), self.dictionary.unk()), hidden_words

    def reorder_encoder_out(self, encoder_out: Encoded, new_order: Tensor) -> Encoded:
        return encoder_out.reordered(new_order)


class Decoder(FairseqIncrementalDecoder):
    """Attention does not feed back into the LSTM, so training runs all target positions in one call."""

    def __init__(self, args: Namespace, target: Dictionary) -> None:
        super().__init__(target)
        hidden, encoded = args.decoder_hidden_size, 2 * args.encoder_hidden_size
        self.embed = embedding(target, args.decoder_embed_dim, args.embed_spread)
        self._add_recurrence(args)
        self.query = nn.Linear(hidden, encoded, bias=False)
        self.combine = nn.Linear(hidden + encoded, hidden)
        self.words = nn.Linear(hidden, len(target))
        self.lexicon = nn.Linear(args.encoder_embed_dim, len(target), bias=False) if args.lexical else None
        self.gate = nn.Linear(hidden, 1)
        self.dropout = nn.Dropout(args.dropout)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Encoded, incremental_state: dict[str, Any] | None = None
    ) -> tuple[Tensor, Tensor]:
        """Log probabilities, B x T x (V + spare ids), and attention, B x T x S."""
        hidden_words = encoder_out.hidden_words
        tokens = prev_output_tokens if incremental_state is None else prev_output_tokens[:, -1:]
        unseen = tokens >= self.embed.num_embeddings if hidden_words is None else hidden_words.gather(1, tokens)
        embedded = self.dropout(self.embed(tokens.masked_fill(unseen, self.dictionary.unk())))
        memory = self.get_incremental_state(incremental_state, "memory")
        states, memory = self._recur(tokens, embedded, encoder_out, memory)
        self.set_incremental_state(incremental_state, "memory", memory)

        scores = self.query(states) @ encoder_out.states.transpose(1, 2)
        attention = scores.float().masked_fill(encoder_out.padding.unsqueeze(1), -torch.inf).softmax(dim=2)
        context = attention.type_as(states) @ encoder_out.states
        features = self.dropout(self.combine(torch.cat([states, context], dim=2)).tanh())

        # These tensors are as wide as the dictionary, and copying them would take a fifth of a step.
        logits = self.words(features).float()
        if self.lexicon is not None:
            logits = logits + self.lexicon(attention.type_as(states) @ encoder_out.words).float()
        if hidden_words is not None:
            logits = logits + torch.where(hidden_words, -torch.inf, 0.0).unsqueeze(1)
        copying = self.gate(features).float().sigmoid()
        probs = (1 - copying) * logits.softmax(dim=2)
        if encoder_out.spare_ids:
            probs = torch.cat([probs, probs.new_zeros(*tokens.shape, encoder_out.spare_ids)], dim=2)
        probs.scatter_add_(2, encoder_out.copy_ids.unsqueeze(1).expand_as(attention), copying * attention)
        return probs.add_(TINY).log(), attention

    def _add_recurrence(self, args: Namespace) -> None:
        hidden, layers = args.decoder_hidden_size, args.decoder_layers
        self.start = nn.Linear(2 * args.encoder_hidden_size, 2 * layers * hidden)
        between_layers = args.dropout if layers > 1 else 0
        self.lstm = nn.LSTM(args.decoder_embed_dim, hidden, layers, batch_first=True, dropout=between_layers)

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


def _set_sizes(args: Namespace, embed: int, hidden: int, layers: int, dropout: float) -> None:
    defaults = {
        "encoder_embed_dim": embed,
        "decoder_embed_dim": embed,
        "encoder_hidden_size": hidden // 2,
        "decoder_hidden_size": hidden,
        "encoder_layers": layers,
        "decoder_layers": layers,
        "dropout": dropout,
        "copy_dropout": 0.1,
        "rare_dropout": 0.0,
        "embed_spread": None,
        "lexical": False,
        "stem_backoff": False,
    }
    for name, value in defaults.items():
        setattr(args, name, getattr(args, name, value))


@register_model_architecture("lstm_copy", "lstm_copy")
def small(args: Namespace) -> None:
    _set_sizes(args, embed=32, hidden=128, layers=1, dropout=0.0)


@register_model_architecture("lstm_copy", "lstm_copy_1x512")
def paper_one_layer(args: Namespace) -> None:
    """LSTM₁ of appendix D.3."""
    _set_sizes(args, embed=64, hidden=512, layers=1, dropout=0.5)


@register_model_architecture("lstm_copy", "lstm_copy_2x512")
def paper_two_layers(args: Namespace) -> None:
    """LSTM₂ of appendix D.3."""
    _set_sizes(args, embed=512, hidden=512, layers=2, dropout=0.4)
