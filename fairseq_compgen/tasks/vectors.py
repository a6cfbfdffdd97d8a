"""Takes each sentence's vector, for the doubt, from the pass that a pre-trained encoder makes in any case."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.models.encoder.reader import Reader
from fairseq_compgen.runtime.pieces import pieces_of


@contextmanager
def sentence_vectors(reader: Reader | None) -> Iterator[list[np.ndarray]]:
    """Yields a list that gets a vector for each sentence that the reader reads meanwhile.

    It is the mean of the pieces in the middle layer. Training pulls the top layer towards the known functions, so a
    strange sentence stands out less there. A sentence that takes several rows has the vector of its first.
    """
    vectors: list[np.ndarray] = []
    sentences: list[Words] = []

    def note(_: Any, arguments: Any) -> None:
        sentences[:] = arguments[0]

    def ask(_: Any, arguments: Any, keywords: Any) -> Any:
        return arguments, keywords | {"output_hidden_states": True}

    def keep(transformer: Any, _: Any, keywords: Any, output: Any) -> None:
        states = output.hidden_states[transformer.config.num_hidden_layers // 2].float()
        is_real = keywords["attention_mask"].unsqueeze(2)
        means = ((states[:, : is_real.size(1)] * is_real).sum(dim=1) / is_real.sum(dim=1)).cpu().numpy()
        if reader and len(means) > len(sentences):
            rows = (len(pieces_of(reader.tokenizer, one, getattr(reader, "prefix", ""))) for one in sentences[:-1])
            means = means[list(accumulate(rows, initial=0))]
        vectors.extend(map(np.copy, means))

    if reader is None:
        yield vectors
        return
    with (
        reader.register_forward_pre_hook(note),
        reader.transformer.register_forward_pre_hook(ask, with_kwargs=True),
        reader.transformer.register_forward_hook(keep, with_kwargs=True),
    ):
        yield vectors
