"""These have moved to `runtime/copied.py`."""

from fairseq_compgen.runtime.copied import find_values, positions

__all__ = ["find_values", "positions"]
