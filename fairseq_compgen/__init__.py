"""Compositional data augmentation for fairseq. Importing this package loads neither torch nor fairseq."""

from typing import TYPE_CHECKING

import fairseq_compgen_compat
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError

if TYPE_CHECKING:
    from fairseq_compgen.api import load, predict, read_pairs, spansub, train, write_pairs

fairseq_compgen_compat.install()  # a notebook that has just installed this package has not read its .pth file

__version__ = "0.8.0"
__all__ = [
    "CompgenError",
    "NothingToSubstituteError",
    "__version__",
    "load",
    "predict",
    "read_pairs",
    "spansub",
    "train",
    "write_pairs",
]


def __getattr__(name: str) -> object:
    """The functions are loaded when they are asked for, which spares `fairseq-compgen --help` the aligners."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fairseq_compgen import api

    return getattr(api, name)
