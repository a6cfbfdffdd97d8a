"""A benchmark's description: its files, recipe, forms and gold annotation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_compgen.core.pairs import Pair, Splits
from fairseq_compgen.domains import Aligner, LearnClasses
from fairseq_compgen.notations.forms import Form, Forms
from fairseq_compgen.recipe import Recipe
from fairseq_compgen.spans.derivation import Node
from fairseq_compgen.stored.known import GOLD


@dataclass(frozen=True)
class Gold:
    """The aligner that uses a benchmark's annotation."""

    read: Callable[[Path | None], Aligner]
    own_classes: Mapping[str, LearnClasses] = field(default_factory=dict)
    classes: str = "contexts"
    derive: Callable[[Pair], Node] | None = None
    name: str = GOLD


@dataclass(frozen=True)
class Paper:
    """The settings of SpanSub's paper for a benchmark, from its appendix B. None is the benchmark's own."""

    depth: int
    count: int
    aligner: str
    classes: str | None = None
    form: str | None = None
    method: str = "spansub+l2s2"
    warmup: float = 5 / 150
    """The share of training before φ starts."""
    training: Mapping[str, Any] = field(default_factory=dict)
    """The fields of the small LSTM's recipe that differ, since the paper's draws take longer to learn from."""


@dataclass(frozen=True)
class Benchmark:
    read: Callable[[Path | None], Splits]
    """Reads the splits from the folder given with --from, or else from the download cache."""
    recipe: Callable[[Recipe, str, str], Recipe] | None = None
    """Given the general recipe, the model's name and the size, returns the recipe for this benchmark.

    A benchmark without one is only read, and from then on is treated as a user's files are.
    """
    gold: Gold | None = None
    forms: Sequence[type[Form]] = (Form,)
    """The forms that a model can be given, the default first."""
    tree_form: type[Form] = Form
    sampler: str = "balanced"
    fragment: int | None = None
    """The most words in a GECA fragment, if GECA's author changes the default for this benchmark."""
    paper: Paper | None = None
    form_recipes: Mapping[str, Callable[[Recipe, str, str], Recipe]] = field(default_factory=dict)
    """By a form's name, what replaces `recipe` when the model has that form."""

    def learn_forms(self, train: Sequence[Pair], wanted: str | None = None) -> Forms:
        trees, kind = self.tree_form.learn(train), next(kind for kind in self.forms if wanted in (None, kind.name))
        return Forms(trees, trees if kind is self.tree_form else kind.learn(train))
