"""Learns the G symbols that the decoder can generate, and which occur inside which. Other words are only copied."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_compgen.augment.online.layers import padded
from fairseq_compgen.core.pairs import Pair
from fairseq_compgen.notations.forms import Form
from fairseq_compgen.runtime.copied import find_values
from fairseq_compgen.runtime.symbols import SymbolTable

_NAME_PART = re.compile(r"[^\W\d_]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def learn_symbols(train: Sequence[Pair], target: Any, form: Form) -> dict[str, list[Any]]:
    """Returns the arguments of `Symbols`, as ids of the target dictionary."""
    copied = {word for word, count in zip(target.symbols, target.count, strict=True) if not count}  # as a stand-in
    generated, labels = set(target.symbols[: target.nspecial]), set()
    inside = set(form.declared)
    for source, words in train:
        copied |= set(words) & set(source)
        functions = (word for word, after in pairwise(words) if after == "(")
        generated |= set(words).difference(source).union(functions)  # a sentence need not name its function
        labels |= {words[value.label] for value in find_values(source, words)}
        inside |= set(zip(form.owners(words), (*words, target.eos_word), strict=False))
    kept = {word: index for index, word in enumerate(target.symbols) if word in generated or word not in copied}
    known = kept | {"": target.pad()}
    return {
        "ids": list(kept.values()),
        "labels": sorted(kept[word] for word in labels & kept.keys()),
        "usual": sorted((known[owner], kept[word]) for owner, word in inside if owner in known and word in kept),
    }


class Symbols(nn.Module):
    """Holds a `SymbolTable` as tensors."""

    ids: Tensor
    """G: the symbols' ids in the target dictionary, sorted, so its special symbols come first."""
    places: Tensor
    """V + 1: the place of each target id among the G. The last is for every id beyond V."""
    is_label: Tensor
    prior: Tensor

    def __init__(self, target: Any, form: Form, ids: list[int], labels: list[int], usual: list[list[int]]) -> None:
        super().__init__()
        self.learned = {"ids": ids, "labels": labels, "usual": usual}
        self.table, self.special = SymbolTable(target.symbols, form, ids, labels, usual), target.nspecial
        self._width = len(target)
        places = list(map(self.table.place, range(len(target) + 1)))
        for name, value in {"ids": ids, "places": places, "is_label": self.table.is_label}.items():
            self.register_buffer(name, torch.tensor(value), persistent=False)
        self.register_buffer("prior", torch.from_numpy(self.table.prior), persistent=False)

    def __len__(self) -> int:
        return len(self.table.is_label)

    def of(self, ids: Tensor) -> Tensor:
        """Turns target ids into places among the G. Any other word gets the place of <unk>."""
        return self.places[ids.clamp(max=self._width)]

    def prior_after(self, history: Tensor, last: int) -> Tensor:
        """Returns the row of `prior` that applies after each of the `last` tokens. `history` begins with </s>."""
        return self.prior[padded([self.table.owners(row, last) for row in history[:, 1:].tolist()]).to(history)]


def name_words(symbol: str) -> tuple[str, ...]:
    """Splits a symbol into words: `SendMail` gives `send mail`, and `SL:START_DAY="` gives `start day`."""
    own = symbol.rpartition(":")[2] if _NAME_PART.search(symbol.rpartition(":")[2]) else symbol
    return tuple(_NAME_PART.findall(_HUMP.sub(" ", own).lower()))
