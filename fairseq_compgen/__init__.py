"""Compositional data augmentation for fairseq. Importing this package loads neither torch nor fairseq."""

from fairseq_compgen.api import predict, spansub
from fairseq_compgen.errors import CompgenError, NothingToSubstituteError

__version__ = "0.1.0"
__all__ = ["CompgenError", "NothingToSubstituteError", "__version__", "predict", "spansub"]
