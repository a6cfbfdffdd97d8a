"""What a parser needs of a model. One backend wraps fairseq for a run, and another ONNX Runtime for an export."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fairseq_compgen.core.pairs import Words
from fairseq_compgen.evaluation.splits import Shown


class Hypothesis(NamedTuple):
    tokens: Words
    """A target in the model's form, in whole words and without </s>. It ends in CUT_OFF if the length limit stopped it,
    and starts with ILL_FORMED if its subwords do not join."""
    score: float
    """The log probability of the whole target, in nats."""
    length: int = 1
    """What the score is divided by for ranking: the number of steps, or 1 in a search that does not normalise."""
    spans: Sequence[Shown] = ()
    """How LASP split the sentence. Other models have no spans."""


class Found(NamedTuple):
    hypotheses: Sequence[Hypothesis] = ()
    """The best first."""
    vector: np.ndarray | None = None
    """The sentence as the model's pre-trained encoder reads it, or None for a model without one."""


class Backend(Protocol):
    def search(self, sources: Sequence[Words], beam: int = 0) -> list[Found]:
        """Searches under the form's grammar, for sentences in the model's form. None of them is empty.

        A `beam` replaces the run's own, and also keeps the hypotheses that are far behind. Several threads may call
        this at once, and what it finds for a sentence must not depend on the others.
        """
