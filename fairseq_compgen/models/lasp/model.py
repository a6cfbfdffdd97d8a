"""The architectures `lasp` and `lasp_base`."""

from __future__ import annotations

import random
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from typing import Any

import torch
from fairseq.distributed import LegacyDistributedDataParallel
from fairseq.distributed import utils as distributed_utils
from fairseq.models import BaseFairseqModel, register_model, register_model_architecture
from torch import Tensor

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.models import require_at_least, set_defaults
from fairseq_compgen.models.lasp.base_parser import BaseParser, Vectors
from fairseq_compgen.models.lasp.composition import composition_named, find_composition, unsplit_composition
from fairseq_compgen.models.lasp.encoder import tagger, tags_of
from fairseq_compgen.models.lasp.splitter import SpanVectors, Splitter
from fairseq_compgen.models.lasp.trajectory import Question, Span, Word
from fairseq_compgen.models.word_vectors import HELP, WordVectors

SIZES = {
    "encoder_embed_dim": "the parser's word embeddings",
    "encoder_hidden_size": "the parser's encoder, in each direction",
    "decoder_embed_dim": "the parser's target embeddings",
    "decoder_hidden_size": "the parser's decoder",
    "splitter_embed_dim": "the splitter's word embeddings",
    "splitter_hidden_size": "the splitter's stack GRU, and both directions of its encoder together",
    "max_span": "K, the most words and inner spans that a REDUCE takes",
}

UNSPLIT_WEIGHT = 0.3
"""How much the parser's score for the unsplit question counts in ranking nested forms. A checkpoint may have none."""


@register_model("lasp")
class LaspModel(BaseFairseqModel):
    """LASP reads words and not batches of ids, so it has no `forward`. Its criterion and its generator run it."""

    def __init__(self, args: Namespace, task: Any) -> None:
        super().__init__()
        self._source, self._args = task.source_dictionary, args
        self.composition = composition_named(args.composition, task.forms.model)
        self.unsplit_weight: float = getattr(args, "unsplit_weight", 0)
        vectors = WordVectors.build(args, self._source)
        self.parser = BaseParser(args, self._source, task.target_dictionary, vectors)
        self.splitter = Splitter(args, self._source, vectors) if args.splits else None

    @staticmethod
    def add_args(parser: ArgumentParser) -> None:
        for name, text in SIZES.items():
            parser.add_argument(f"--{name.replace('_', '-')}", type=int, metavar="N", help=text)
        parser.add_argument("--dropout", type=float, metavar="P", help="dropout probability")
        parser.add_argument("--vector-dropout", type=float, metavar="P", help="how often a span's vector is withheld")
        parser.add_argument("--rare-dropout", type=float, metavar="A", help="as for lstm_copy")
        parser.add_argument("--embed-spread", type=float, metavar="S", help="as for lstm_copy")
        parser.add_argument("--lexical", action=BooleanOptionalAction, help="as for lstm_copy")
        parser.add_argument("--pos-tags", action="store_true", help="also embed each word's English part of speech")
        parser.add_argument("--word-vectors", metavar="NAME_OR_FOLDER", help=HELP)

    @classmethod
    @exit_on_error()
    def build_model(cls, args: Namespace, task: Any) -> LaspModel:
        """Stores in `args`, so that a checkpoint has them: the composition, the longest target, and a weight."""
        small(args)
        if not hasattr(task, "training_targets"):
            raise CompgenError("LASP's architectures need --task lasp")
        require_at_least(args, **dict.fromkeys(SIZES, 1) | {"splitter_hidden_size": 2})
        if args.pos_tags:
            tagger()
        if not hasattr(args, "composition"):
            targets = task.training_targets()
            args.longest_target, args.unsplit_weight = max(map(len, targets)), UNSPLIT_WEIGHT
            find = find_composition if args.splits else unsplit_composition
            args.composition = find(targets, task.forms.model).name
        return cls(args, task)

    def max_positions(self) -> None:
        return None

    def all_reduce_grads(self) -> None:
        """Averages the workers' gradients. fairseq calls this, and torch's DDP does nothing without a `forward`."""
        if distributed_utils.get_data_parallel_world_size() > 1:
            LegacyDistributedDataParallel(self, distributed_utils.get_data_parallel_group()).all_reduce_grads()

    def question(self, words: Words) -> Question:
        """Looks the words up. An unseen word is read as a training word with its stem, if there is one."""
        ids = self._source.ids(words)
        if max(ids) >= len(self._source):
            ids = self._source.by_stem(torch.tensor(ids)).tolist()
        tags = tags_of(words) if self._args.pos_tags else [0] * len(words)
        return tuple(map(Word, (*words, self._source.eos_word), ids, (*tags, 0)))

    def with_rare_words_hidden(self, question: Question, rng: random.Random) -> Question:
        """Applies --rare-dropout with one draw a question, so that the words of a rare name are hidden together."""
        draw, rarity, source = rng.random(), self._args.rare_dropout, self._source
        return tuple(
            word._replace(id=source.unk())
            if word.id >= source.nspecial and draw * (rarity + source.count[word.id]) < rarity
            else word
            for word in question
        )

    def span_vectors(self, known: Vectors) -> SpanVectors:
        """Gives the parser's span vectors without gradients, so that the splitter's loss does not train it."""

        @torch.no_grad()
        def vectors(spans: list[Span]) -> Tensor:
            self.parser.add_vectors(spans, known)
            return torch.stack([known[span] for span in spans])

        return vectors


def _set_sizes(args: Namespace, sizes: tuple[int, ...], **others: Any) -> None:
    set_defaults(args, **dict(zip(SIZES, sizes, strict=True)), **others, rare_dropout=0.5, pos_tags=False, splits=True)
    set_defaults(args, word_vectors=None)


@register_model_architecture("lasp", "lasp")
def small(args: Namespace) -> None:
    _set_sizes(args, (64, 64, 64, 128, 50, 128, 10), dropout=0.3, vector_dropout=0.3, embed_spread=0.1, lexical=True)


@register_model_architecture("lasp", "lasp_base")
def base(args: Namespace) -> None:
    """The base parser alone."""
    args.splits = False
    small(args)


@register_model_architecture("lasp", "lasp_512")
def paper(args: Namespace) -> None:
    """Section 4.2 gives the parser's hidden size. The others are from the ranges that it searched."""
    sizes = (300, 256, 300, 512, 100, 256, 10)
    _set_sizes(args, sizes, dropout=0.5, vector_dropout=0.0, embed_spread=None, lexical=False)


@register_model_architecture("lasp", "lasp_base_512")
def paper_base(args: Namespace) -> None:
    args.splits = False
    paper(args)
