"""The recurrent layers that LASP's two modules are made of."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence

import numpy as np
import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_compgen.models.bilstm import BiLstm
from fairseq_compgen.models.lasp.tags import TAG_SIZE, TAGS
from fairseq_compgen.models.lasp.trajectory import Span, Word
from fairseq_compgen.models.lstm_copy import Decoder, Encoded, Memory, embedding


def padded(rows: Sequence[Sequence[int]], padding: int, device: torch.device) -> Tensor:
    width = max(map(len, rows))
    filled = [[*row, *[padding] * (width - len(row))] for row in rows]
    return torch.from_numpy(np.array(filled, dtype=np.int64)).to(device)


class WordEncoder(nn.Module):
    """A BiGRU over embeddings of words, and of their tags."""

    def __init__(self, args: Namespace, source: Dictionary, size: int, hidden: int) -> None:
        super().__init__()
        self.embed = embedding(source, size, args.embed_spread)
        self.tags = nn.Embedding(len(TAGS) + 1, TAG_SIZE) if args.pos_tags else None
        self.gru = BiLstm(size + TAG_SIZE * args.pos_tags, hidden, layers=1, dropout=0, kind=nn.GRU)
        self.dropout = nn.Dropout(args.dropout)

    def forward(
        self, rows: Sequence[Sequence[Word | Span]], stand_ins: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Embeddings, B x S x E; states, B x S x 2H; and a summary, B x 2H. `stand_ins` embed the spans, in order."""
        device = self.embed.weight.device
        ids = padded([[item.id if isinstance(item, Word) else -1 for item in row] for row in rows], 0, device)
        words = self.embed(ids.clamp(min=0))
        if stand_ins is not None:
            words = words.masked_scatter(ids.lt(0).unsqueeze(2), stand_ins)
        inputs = words = self.dropout(words)
        if self.tags is not None:
            tags = padded([[item.tag if isinstance(item, Word) else 0 for item in row] for row in rows], 0, device)
            inputs = torch.cat([words, self.dropout(self.tags(tags))], dim=2)
        states, summary = self.gru(inputs, ids.new_tensor([len(row) for row in rows]))
        return words, self.dropout(states), summary


class GruDecoder(Decoder):
    """`lstm_copy`'s attention and copying, over a GRU.

    It also reads the state of what it has just copied (Gu et al., 2016): a placeholder or a new name has no embedding.
    """

    def _add_recurrence(self, args: Namespace) -> None:
        self.start = nn.Linear(2 * args.encoder_hidden_size, args.decoder_hidden_size)
        self.read = nn.Linear(2 * args.encoder_hidden_size, args.decoder_embed_dim, bias=False)
        self.gru = nn.GRU(args.decoder_embed_dim, args.decoder_hidden_size, batch_first=True)

    def _recur(
        self, tokens: Tensor, embedded: Tensor, encoded: Encoded, memory: Memory | None
    ) -> tuple[Tensor, Memory]:
        copied = tokens.unsqueeze(2).eq(encoded.copy_ids.unsqueeze(1)).type_as(embedded)
        inputs = embedded + self.read(copied / copied.sum(dim=2, keepdim=True).clamp(min=1) @ encoded.states)
        states, last = self.gru(inputs, memory[0] if memory else self.start(encoded.summary).tanh().unsqueeze(0))
        return states, (last,)
