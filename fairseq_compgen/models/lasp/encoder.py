"""The word encoder of LASP's two modules. Its parts of speech (section 4.2) come from TextBlob's Brill tagger."""

from __future__ import annotations

import functools
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_compgen.augment.online.layers import BiLstm, padded
from fairseq_compgen.core.pairs import Words
from fairseq_compgen.errors import CompgenError
from fairseq_compgen.models.lasp.trajectory import Span, Word
from fairseq_compgen.models.pointer import embedding
from fairseq_compgen.models.word_vectors import VectorLayer, WordVectors

TAG_SIZE = 30

TAGS = """
    CC CD DT EX FW IN JJ JJR JJS LS MD NN NNS NNP NNPS PDT POS PRP PRP$ RB RBR RBS RP SYM TO UH VB VBD VBG VBN VBP VBZ
    WDT WP WP$ WRB . , : ( ) "
""".split()  # noqa: SIM905
"""The Penn Treebank's tags. They are numbered from 1, and any other tag is 0."""

_NUMBERS = {tag: number for number, tag in enumerate(TAGS, 1)}


@functools.cache
def tagger() -> Any:
    try:
        from textblob.en import parser
    except ImportError:
        raise CompgenError("--pos-tags needs TextBlob: pip install textblob") from None
    return parser


@functools.lru_cache(50_000)
def tags_of(words: Words) -> list[int]:
    return [_NUMBERS.get(tag, 0) for _, tag in tagger().find_tags(list(words))]


class WordEncoder(nn.Module):
    """A BiGRU over embeddings of words, and of their tags."""

    def __init__(
        self, args: Namespace, source: Any, size: int, hidden: int, vectors: WordVectors | None = None
    ) -> None:
        super().__init__()
        self._source = source
        self.embed = embedding(source, size, args.embed_spread)
        self.tags = nn.Embedding(len(TAGS) + 1, TAG_SIZE) if args.pos_tags else None
        self.gru = BiLstm(size + TAG_SIZE * args.pos_tags, hidden, layers=1, dropout=0, kind=nn.GRU)
        self.dropout = nn.Dropout(args.dropout)
        self.vectors = VectorLayer(vectors, size) if vectors else None

    def forward(
        self, rows: Sequence[Sequence[Word | Span]], stand_ins: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Returns embeddings, B x S x E; states, B x S x 2H; and a summary, B x 2H. `stand_ins` embed inner spans."""
        device = self.embed.weight.device
        ids = padded([[item.id if isinstance(item, Word) else -1 for item in row] for row in rows]).to(device)
        words = self.embed(ids.clamp(min=0))
        if self.vectors:
            index = self._source.open_index
            own = padded([[index(item.text) if isinstance(item, Word) else 0 for item in row] for row in rows])
            words = words + self.vectors(own.to(device), ids.eq(self._source.unk()))
        if stand_ins is not None:
            words = words.masked_scatter(ids.lt(0).unsqueeze(2), stand_ins.type_as(words))
        inputs = words = self.dropout(words)
        if self.tags is not None:
            tags = padded([[item.tag if isinstance(item, Word) else 0 for item in row] for row in rows]).to(device)
            inputs = torch.cat([words, self.dropout(self.tags(tags))], dim=2)
        states, summary = self.gru(inputs, ids.new_tensor([len(row) for row in rows]))
        return words, self.dropout(states), summary
