"""`lstm_copy`: a bidirectional LSTM encoder with the pointer decoder. V is the number of target words."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_compgen.augment.online.layers import BiLstm
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.models import both_sides, set_defaults
from fairseq_compgen.models.copy_head import CopyEncoder, CopyModel, Output
from fairseq_compgen.models.pointer import Encoded, PointerDecoder, embedding
from fairseq_compgen.models.position_pointer import PositionPointerDecoder
from fairseq_compgen.models.run_pointer import RunPointerDecoder
from fairseq_compgen.models.shapes import WordShapes
from fairseq_compgen.models.word_vectors import HELP, VectorLayer, WordVectors

FLOAT_FLAGS = {
    "--dropout": ("P", "dropout probability"),
    "--copy-dropout": ("P", "how often a word of both source and target is treated as never seen, to teach copying"),
    "--rare-dropout": ("A", "treat a source word that training has n times as never seen with probability A / (A + n)"),
    "--embed-spread": ("S", "start each word this far from an unseen word, so that a rare one is read much like it"),
}


@register_model("lstm_copy")
class LstmCopyModel(CopyModel):
    stem_backoff = word_shapes = word_vectors = narrows = False

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        for side in ("encoder", "decoder"):
            parser.add_argument(f"--{side}-embed-dim", type=int, metavar="N", help=f"{side} embedding size")
            parser.add_argument(f"--{side}-hidden-size", type=int, metavar="N", help=f"{side} units in each direction")
            parser.add_argument(f"--{side}-layers", type=int, metavar="N", help=f"{side} layers")
        for flag, (metavar, text) in FLOAT_FLAGS.items():
            parser.add_argument(flag, type=float, metavar=metavar, help=text)
        parser.add_argument(
            "--lexical", action="store_true", help="also predict from the attended words alone, out of their context"
        )
        parser.add_argument(
            "--stem-backoff", action="store_true", help="read an unseen word as a training word with the same stem"
        )
        parser.add_argument("--word-shapes", action="store_true", help="read a word as its lower case and its shape")
        parser.add_argument("--copy-runs", action="store_true", help="favour the word after the one just copied")
        parser.add_argument(
            "--copy-stems", action="store_true", help="copy `baked` as `bake`, if targets have only that"
        )
        parser.add_argument(
            "--position-tokens", metavar="PREFIX", help="write PREFIX0, PREFIX1... by pointing at that source word"
        )
        parser.add_argument("--word-vectors", metavar="NAME_OR_FOLDER", help=HELP)

    @classmethod
    @exit_on_error()
    def build_model(cls, args: Namespace, task: Any) -> LstmCopyModel:
        small(args)
        source, target = task.source_dictionary, task.target_dictionary
        model = cls(Encoder(args, source, target), _decoder(args, target))
        model.stem_backoff, model.word_shapes = args.stem_backoff, args.word_shapes
        model.word_vectors = bool(args.word_vectors)
        model.narrows = model.decoder.generated is not None
        return model

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        prev_output_tokens: Tensor,
        copy_ids: Tensor | None = None,
        shapes: Tensor | None = None,
        open_ids: Tensor | None = None,
    ) -> Output:
        encoded = self.encoder(src_tokens, src_lengths, copy_ids, shapes, prev_output_tokens, open_ids)
        return self.decoder(prev_output_tokens, encoded)


def _decoder(args: Namespace, target: Dictionary) -> PointerDecoder:
    if not args.position_tokens:
        return (RunPointerDecoder if args.copy_runs else PointerDecoder)(args, target)
    if args.copy_runs:
        raise CompgenError("--position-tokens and --copy-runs do not go together")
    return PositionPointerDecoder(args, target, args.position_tokens)


class Encoder(CopyEncoder):
    def __init__(self, args: Namespace, source: Dictionary, target: Dictionary) -> None:
        super().__init__(source, target.stem_of if args.copy_stems else target.index)
        self.embed = embedding(source, args.encoder_embed_dim, args.embed_spread)
        self.lstm = BiLstm(args.encoder_embed_dim, args.encoder_hidden_size, args.encoder_layers, args.dropout)
        self.dropout = nn.Dropout(args.dropout)
        self.copy_dropout = args.copy_dropout
        self.target_size = len(target)
        self.copy_stems = args.copy_stems
        self.rare_dropout = args.rare_dropout
        self.shapes = WordShapes(source, args.encoder_embed_dim, args.embed_spread) if args.word_shapes else None
        rarity = args.rare_dropout / (
            args.rare_dropout + torch.tensor(self.shapes.counts if self.shapes else source.count)
        )
        rarity[: source.nspecial] = 0
        self.register_buffer("rarity", rarity, persistent=False)
        vectors = WordVectors.build(args, source)
        self.vectors = VectorLayer(vectors, args.encoder_embed_dim) if vectors else None

    def forward(
        self,
        src_tokens: Tensor,
        src_lengths: Tensor,
        copy_ids: Tensor | None = None,
        shapes: Tensor | None = None,
        targets: Tensor | None = None,
        open_ids: Tensor | None = None,
    ) -> Encoded:
        """Encodes a batch. Decoding passes `copy_ids`, in which V + s is a word that the target dictionary lacks.

        Without them such a word is copied as <unk>. `open_ids` are `src_tokens` with an id for each unseen word.
        """
        spare_ids = 0 if copy_ids is None else src_tokens.size(1)
        copy_ids = self.as_target[src_tokens] if copy_ids is None else self.copied_as(src_tokens, copy_ids)
        # The LSTM wants the padding on the right, and attention must be reported for the batch as it came.
        padding = src_tokens.eq(self.dictionary.pad())
        order = padding.int().argsort(dim=1, stable=True)
        hidden_words, words = None, src_tokens
        if self.training and targets is not None and not spare_ids:
            src_tokens, hidden_words = self._hide_words(src_tokens, copy_ids, targets)

        if self.shapes:  # a hidden word keeps its shape, as an unseen one has
            shapes = (self.shapes.of_word[words] if shapes is None else shapes).gather(1, order)
        embedded = self.embedded(src_tokens.gather(1, order), shapes)
        if self.vectors:
            ids = words if open_ids is None else open_ids
            embedded = embedded + self.vectors(ids.gather(1, order), src_tokens.ne(words).gather(1, order))
        embedded = self.dropout(embedded)
        states, summary = self.lstm(embedded, src_lengths)
        back = order.argsort(dim=1).unsqueeze(2)
        states, words = (part.gather(1, back.expand_as(part)) for part in (states, embedded))
        sentences = torch.arange(len(states), device=states.device)
        return Encoded(self.dropout(states), words, padding, summary, copy_ids, spare_ids, hidden_words, sentences)

    def copied_as(self, src_tokens: Tensor, copy_ids: Tensor) -> Tensor:
        """With --copy-stems, a word that the target dictionary lacks is copied as its stem, if it has that."""
        if not self.copy_stems:
            return copy_ids
        stems = self.as_target[src_tokens]
        return torch.where(copy_ids.ge(self.target_size) & stems.ne(self.dictionary.unk()), stems, copy_ids)

    def embedded(self, ids: Tensor, shapes: Tensor | None) -> Tensor:
        embedded: Tensor = self.embed(self.shapes.folded[ids] if self.shapes else ids)
        return embedded + self.shapes.embed(shapes) if self.shapes else embedded

    def _hide_words(self, src_tokens: Tensor, copy_ids: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """Turns some source words into <unk>. Also returns a B x V mask of the target words that must now be copied."""
        nothing = torch.zeros(len(targets), self.target_size, dtype=torch.bool, device=targets.device)
        shared = nothing.scatter(1, copy_ids, True) & nothing.scatter(1, targets, True)
        shared[:, : self.dictionary.nspecial] = False
        chosen = torch.rand(shared.shape, device=shared.device) < self.copy_dropout
        if self.rare_dropout:
            # One draw a row, so that the words of a rare name are hidden together.
            rare = torch.rand(len(src_tokens), 1, device=shared.device) < self.rarity[src_tokens]
            src_tokens = src_tokens.masked_fill(rare, self.dictionary.unk())
            chosen |= nothing.scatter(1, copy_ids.masked_fill(~rare, self.dictionary.unk()), True)
        hidden_words = shared & chosen
        return src_tokens.masked_fill(hidden_words.gather(1, copy_ids), self.dictionary.unk()), hidden_words


def _set_sizes(args: Namespace, embed: int, hidden: int, layers: int, dropout: float) -> None:
    set_defaults(args, encoder_hidden_size=hidden // 2, decoder_hidden_size=hidden, dropout=dropout)
    set_defaults(args, **both_sides(embed_dim=embed, layers=layers))
    set_defaults(args, copy_dropout=0.1, rare_dropout=0.0, embed_spread=None, lexical=False, stem_backoff=False)
    set_defaults(args, word_shapes=False, copy_runs=False, copy_stems=False, position_tokens=None, word_vectors=None)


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
