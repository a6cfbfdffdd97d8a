"""Registers `encoder`. Shapes are as in `tagger.py`."""

from __future__ import annotations

import functools
import json
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn
from torch.nn import functional

from fairseq_compgen.augment.online.layers import BiLstm, padded
from fairseq_compgen.augment.online.stand_ins import STAND_INS
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.models import require_at_least, set_defaults
from fairseq_compgen.models.copy_head import CopyEncoder, CopyModel, Output
from fairseq_compgen.models.encoder.decoder import SpanDecoder
from fairseq_compgen.models.encoder.reader import Reader
from fairseq_compgen.models.encoder.symbols import Symbols, learn_symbols, name_words
from fairseq_compgen.models.encoder.tagger import Read, Tagger
from fairseq_compgen.pretrained.encoders import DEFAULT_ENCODER
from fairseq_compgen.runtime.lexicon import SHAPES, shape_of

SHAPE_SIZE = 16

TAGGER_WEIGHT = 0.5
"""The tagger's weight in ranking whole targets. It is below the decoder's 1, as that already uses the tagger."""


@register_model("encoder")
class EncoderModel(CopyModel):
    reads_any_word = narrows = True

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--encoder", metavar="NAME_OR_FOLDER", help=f"a pre-trained encoder (default: {DEFAULT_ENCODER})")
        add("--encoder-layers", type=int, metavar="N", help="use only its lowest N layers (default: 8 of 12)")
        add("--frozen-layers", type=int, metavar="N", help="its lowest N layers learn nothing (default: 2 of 8)")
        add("--decoder-hidden-size", type=int, metavar="N", help="units of the layers above it")
        add("--dropout", type=float, metavar="P", help="dropout probability in the layers above it")

    @classmethod
    @exit_on_error()
    def build_model(cls, args: Namespace, task: Any) -> EncoderModel:
        """Stores in `args.learned` what a checkpoint needs to load without the pre-trained files or the data."""
        defaults(args)
        require_at_least(args, encoder_layers=1, frozen_layers=0, decoder_hidden_size=2)
        if task.subwords:
            raise CompgenError("--arch encoder has its own tokenizer, so it needs a data folder of whole words")
        source, target, form = task.source_dictionary, task.target_dictionary, task.forms.model
        if is_new := not args.learned:
            reader = Reader.pretrained(args.encoder, args.encoder_layers)
            symbols = learn_symbols(task.training_pairs(), target, form)
            args.learned = json.dumps({"config": reader.config, "symbols": symbols})
        learned, hidden = json.loads(args.learned), args.decoder_hidden_size // 2 * 2
        reader = reader if is_new else Reader.blank(learned["config"])
        reader.freeze(args.frozen_layers)
        tagger = Tagger(reader.size, hidden, Symbols(target, form, **learned["symbols"]))
        if is_new:
            tagger.names = _read_names(reader, [target[index] for index in symbols["ids"]], form.descriptions)
        decoder = SpanDecoder(target, tagger.symbols, hidden, args.dropout)
        return cls(Encoder(args, source, target, reader, tagger), decoder)

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, prev_output_tokens: Tensor, copy_ids: Tensor | None = None
    ) -> Output:
        log_probs, attention, read = self.decoder(prev_output_tokens, self.encoder(src_tokens, src_lengths, copy_ids))
        if read.spare_ids:
            return log_probs, attention, read
        # The tags' log probability is added to the first token's, so any criterion trains the tagger and L2S2 sees it.
        tags = self.encoder.tagger.log_prob(read, list(range(len(src_tokens))), prev_output_tokens[:, 1:].tolist())
        return log_probs + functional.pad(tags[:, None, None], (0, 0, 0, log_probs.size(1) - 1)), attention, read

    def rescore(self, rows: list[int], targets: Sequence[Sequence[int]]) -> Tensor:
        """Returns the tagger's share of the score of the last search's hypotheses, which are for these rows."""
        scores: Tensor = self.encoder.tagger.log_prob(self.encoder.searched, rows, targets)
        return TAGGER_WEIGHT * scores


class Encoder(CopyEncoder):
    searched: Read | None = None
    """The last batch that was read for decoding."""

    def __init__(self, args: Namespace, source: Any, target: Any, reader: Reader, tagger: Tagger) -> None:
        super().__init__(source, target.index)
        hidden = args.decoder_hidden_size
        self.reader, self.tagger = reader, tagger
        self.norm = nn.LayerNorm(reader.size)
        self.shapes = nn.Embedding(len(SHAPES), SHAPE_SIZE)
        self.lstm = BiLstm(reader.size + SHAPE_SIZE, hidden // 2, 1, 0)
        self.direct = nn.Linear(reader.size, hidden)
        self.dropout = nn.Dropout(args.dropout)

    def forward(self, src_tokens: Tensor, src_lengths: Tensor, copy_ids: Tensor | None = None) -> Read:
        """Encodes and tags a batch. With `copy_ids`, `src_tokens` may have ids of words that training never saw."""
        spare_ids = 0 if copy_ids is None else src_tokens.size(1)
        copy_ids = self.as_target[src_tokens] if copy_ids is None else copy_ids
        sentences = [self.dictionary.decode(row) for row in src_tokens.tolist()]
        words = self.reader([self._varied(sentence) for sentence in sentences] if self.training else sentences)
        shapes = padded([[*map(shape_of, sentence), 0] for sentence in sentences]).to(src_tokens)
        states = self.states(words, shapes, src_lengths)
        # Attention must be reported for the batch as it came, which may be padded on the left.
        padding = src_tokens.eq(self.dictionary.pad())
        is_word = ~padding & src_tokens.ne(self.dictionary.eos())
        places = ((~padding).cumsum(dim=1) - 1).clamp(min=0).unsqueeze(2)
        words, states = (part.take_along_dim(places, dim=1) for part in (words, states))
        states = self.dropout(states)
        rows = torch.arange(len(states), device=states.device)
        scores, tags, present = self.tagger(words, states, padding)
        read = Read(states, scores, tags, present, padding, is_word, copy_ids, spare_ids, rows)
        self.searched = read if spare_ids else None
        return read

    def states(self, words: Tensor, shapes: Tensor, lengths: Tensor) -> Tensor:
        """Turns the reader's vectors and the words' shapes, both padded on the right, into B x S x H states."""
        normed = self.dropout(self.norm(words))
        in_order, _ = self.lstm(torch.cat([normed, self.shapes(shapes).type_as(normed)], dim=2), lengths)
        states: Tensor = in_order + self.direct(normed)
        return states

    def _varied(self, sentence: Words) -> Words:
        """Replaces each stand-in by a random word of the tokenizer, which would cut the stand-in into many pieces."""
        words = self._plain_words
        return tuple(words[int(torch.randint(len(words), ()))] if word in STAND_INS else word for word in sentence)

    @functools.cached_property
    def _plain_words(self) -> list[str]:
        pieces = (piece.lstrip("▁Ġ") for piece in self.reader.tokenizer.get_vocab())
        return sorted({piece for piece in pieces if piece.isalpha() and len(piece) > 2}) or ["?"]


@torch.no_grad()
def _read_names(reader: Reader, symbols: Sequence[str], descriptions: Mapping[str, str]) -> Tensor:
    """Embeds the symbols' names, G x E, centred and of length 1. A symbol without a name, as `(`, gets zeros."""
    names = [(*name_words(symbol), *descriptions.get(symbol.rstrip('="'), "").split()) for symbol in symbols]
    batches = [names[start : start + 256] for start in range(0, len(names), 256)]
    reader.eval()
    read = torch.cat([reader(batch)[range(len(batch)), list(map(len, batch))] for batch in batches])
    has_name = torch.tensor([bool(name) for name in names]).unsqueeze(1)
    return functional.normalize(read - read.mean(dim=0), dim=1) * has_name


@register_model_architecture("encoder", "encoder")
def defaults(args: Namespace) -> None:
    set_defaults(
        args, encoder=DEFAULT_ENCODER, learned="", encoder_layers=None, frozen_layers=None, decoder_hidden_size=192
    )
    set_defaults(args, dropout=0.2)
